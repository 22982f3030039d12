// A LiteX SoC, with queues at its serial bridge and at its Ethernet PHY.
#include <Vlitex_bench.h>
#include <context.h>

#include <algorithm>
#include <deque>

namespace {

constexpr int kGap = -1;  // between frames
constexpr int kGapCycles = 24;  // a preamble, a checksum and the least pause

struct Bench {
    std::unique_ptr<VerilatedContext> context = random_context(1);
    Vlitex_bench top{context.get()};
    std::deque<int> to_serial, from_serial, to_ethernet, from_ethernet;
    bool sending_frame = false;

    void cycle() {
        top.serial_sink_valid = !to_serial.empty();
        top.serial_sink_data = to_serial.empty() ? 0 : to_serial[0];
        top.eth_sink_valid = !to_ethernet.empty() && to_ethernet[0] != kGap;
        top.eth_sink_data = to_ethernet.empty() ? 0 : to_ethernet[0];
        top.serial_source_ready = true;
        top.clk = false, top.eval();
        if (!top.rst) {
            if (top.serial_sink_valid && top.serial_sink_ready) to_serial.pop_front();
            if (top.serial_source_valid) from_serial.push_back(top.serial_source_data);
            if (!to_ethernet.empty()) to_ethernet.pop_front();
            if (top.eth_source_valid) from_ethernet.push_back(top.eth_source_data);
            if (sending_frame && !top.eth_source_valid) from_ethernet.push_back(kGap);
            sending_frame = top.eth_source_valid;
        }
        top.clk = true, top.eval();
    }
};

}  // namespace

EXPORT void bench_reset(Bench *bench) {
    bench->top.rst = true;
    for (int count = 0; count < 16; count++) bench->cycle();
    bench->top.rst = false;
}

EXPORT Bench *bench_open() {
    Bench *bench = new Bench;
    bench_reset(bench);
    return bench;
}

// Says whether anything is still waiting to go in.
EXPORT int bench_run(Bench *bench, int cycles) {
    while (cycles--) bench->cycle();
    return !bench->to_serial.empty() || !bench->to_ethernet.empty();
}

EXPORT void bench_send(Bench *bench, int is_frame, const uint8_t *data, int size) {
    auto &queue = is_frame ? bench->to_ethernet : bench->to_serial;
    queue.insert(queue.end(), data, data + size);
    if (is_frame) queue.insert(queue.end(), kGapCycles, kGap);
}

// Takes one whole frame, or all the serial bytes, and gives the size.
EXPORT int bench_take(Bench *bench, int is_frame, uint8_t *data) {
    auto &queue = is_frame ? bench->from_ethernet : bench->from_serial;
    const auto end = std::find(queue.begin(), queue.end(), kGap);
    if (is_frame && end == queue.end()) return 0;
    const int size = std::copy(queue.begin(), end, data) - data;
    queue.erase(queue.begin(), end + is_frame);
    return size;
}

EXPORT void bench_close(Bench *bench) {
    finish(*bench->context);
    delete bench;
}
