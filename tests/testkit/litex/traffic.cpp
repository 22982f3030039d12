// Drives the LiteDRAM adapter as the SoC and the PC may, and checks each byte that is read against a plain map.
#include <Vtraffic_bench.h>
#include <context.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>
#include <unordered_map>

namespace {

enum Kind : uint32_t { kRead, kWrite, kPcRead, kPcWrite };
constexpr size_t kInFlight = 8;

struct Burst {
    Kind kind;
    uint32_t address, beats;
};

struct Beat {
    uint64_t data = 0;
    uint8_t bytes = 0;  // that a write changes, or that a read can be checked in
    bool last = false;
};

uint64_t bits_of(uint8_t bytes) {
    uint64_t bits = 0;
    for (int lane = 0; lane < 8; lane++) bits |= uint64_t(bytes >> lane & 1 ? 0xff : 0) << 8 * lane;
    return bits;
}

void check(std::deque<Beat> &awaited, uint64_t data, bool last) {
    if (awaited.empty() || (awaited[0].data ^ data) & bits_of(awaited[0].bytes) || awaited[0].last != last)
        throw std::runtime_error("a wrong beat was read");
    awaited.pop_front();
}

int run(const Burst *bursts, int count, int stall_percent) {
    const auto context = random_context(1);
    Vtraffic_bench top(context.get());
    std::mt19937_64 random(1);
    std::unordered_map<uint32_t, Beat> memory;
    std::deque<Beat> to_write, to_read, for_pc;
    std::deque<uint32_t> lines_read, lines_written;  // in flight
    const auto goes = [&] { return int(random() % 100) >= stall_percent; };
    const auto has = [](const auto &lines, uint32_t line) { return std::count(lines.begin(), lines.end(), line); };
    const auto set_clock = [&](bool level) { top.clk_i = level, top.eval(); };

    top.read_valid_i = top.write_valid_i = top.write_beat_valid_i = top.pc_valid_i = false;
    top.rst_i = true;
    for (int edge = 0; edge < 8; edge++) set_clock(edge % 2);
    top.rst_i = false;

    int next = 0, cycle = 0;
    uint32_t pc_line = 0;
    const auto pc_is_busy = [&] { return top.pc_valid_i || !for_pc.empty(); };
    for (; next < count || !lines_read.empty() || !lines_written.empty() || pc_is_busy(); cycle++) {
        if (cycle > 1000 * count) throw std::runtime_error("the memory hangs");

        // Nothing orders accesses of different kinds, so those to one line wait for each other.
        const Burst &burst = bursts[std::min(next, count - 1)];
        const uint32_t line = burst.address / 64;
        const bool writes = burst.kind == kWrite || burst.kind == kPcWrite, is_pc = burst.kind >= kPcRead;
        const bool conflicts = (burst.kind != kWrite && has(lines_written, line)) || (writes && has(lines_read, line))
                               || (pc_is_busy() && (is_pc || pc_line == line));
        const bool has_room = (writes ? lines_written : lines_read).size() < kInFlight;
        if (next < count && !top.read_valid_i && !top.write_valid_i && !conflicts && has_room && goes()) {
            for (uint32_t index = 0; index < burst.beats; index++) {
                Beat &held = memory[burst.address / 8 + index];
                Beat beat = writes ? Beat{random(), uint8_t(random())} : held;
                beat.last = index + 1 == burst.beats;
                held.data ^= (held.data ^ beat.data) & bits_of(beat.bytes), held.bytes |= beat.bytes;
                if (burst.kind == kPcWrite) top.pc_beat_i = beat.data, top.pc_bytes_i = beat.bytes;
                else (is_pc ? for_pc : writes ? to_write : to_read).push_back(beat);
            }
            if (is_pc) {
                top.pc_valid_i = true, top.pc_write_i = writes, top.pc_address_i = burst.address / 8, pc_line = line;
            } else {
                (writes ? top.write_valid_i : top.read_valid_i) = true;
                top.read_address_i = top.write_address_i = burst.address;
                top.read_line_i = top.write_line_i = burst.beats > 1;
                (writes ? lines_written : lines_read).push_back(line);
            }
            next++;
        }
        top.write_beat_valid_i = !to_write.empty() && (top.write_beat_valid_i || goes());
        top.write_beat_i = top.write_beat_valid_i ? to_write[0].data : random();
        top.write_bytes_i = top.write_beat_valid_i ? to_write[0].bytes : 0xff;

        set_clock(false);
        if (top.read_beat_valid_o) check(to_read, top.read_beat_o, top.read_beat_last_o);
        if (top.read_beat_valid_o && top.read_beat_last_o) lines_read.pop_front();
        if (top.pc_beat_valid_o) check(for_pc, top.read_beat_o, true);
        if (top.written_o && lines_written.empty()) throw std::runtime_error("no write awaits this answer");
        if (top.written_o) lines_written.pop_front();
        const bool read = top.read_ready_o, write = top.write_ready_o, pc = top.pc_ready_o;
        const bool beat = top.write_beat_valid_i && top.write_beat_ready_o;
        set_clock(true);
        top.read_valid_i &= !read, top.write_valid_i &= !write, top.pc_valid_i &= !pc;
        if (beat) to_write.pop_front(), top.write_beat_valid_i = false;
    }
    finish(*context);
    return cycle;
}

}  // namespace

// Gives the cycles, or 0 and a `failure`.
EXPORT int run_traffic(const Burst *bursts, int count, int stall_percent, char *failure) {
    try {
        return run(bursts, count, stall_percent);
    } catch (const std::exception &error) {
        std::strcpy(failure, error.what());
        return 0;
    }
}
