// Drives a board's memory as the SoC's AXI master may, and checks every byte against a plain array.
#include <context.h>
#include <memory_model.h>

#include <cstring>
#include <deque>
#include <random>
#include <vector>

namespace {

struct Master {
    uint32_t m_axi_araddr = 0, m_axi_awaddr = 0;
    uint64_t m_axi_wdata = 0, m_axi_rdata = 0;
    uint8_t m_axi_arlen = 0, m_axi_awlen = 0, m_axi_wstrb = 0;
    bool m_axi_arvalid = false, m_axi_awvalid = false, m_axi_wvalid = false;
    bool m_axi_arready, m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_rvalid, m_axi_rlast;
};

struct Beat {
    uint64_t data;
    uint8_t strobes;
    bool last;
};

constexpr uint32_t kWhole = 2;  // a write of all its bytes, where 1 is a write of some

struct Burst {
    uint32_t address, beats, write;
};

uint64_t run(const Burst *bursts, int count, int stall_percent, const SdramChip::Datasheet &datasheet) {
    std::mt19937_64 random(1);
    std::vector<uint64_t> memory(size_t(datasheet.word_bytes) << (datasheet.row_bits + datasheet.column_bits - 1));
    for (size_t index = 0; index < memory.size(); index++) memory[index] = index * 0x9e3779b97f4a7c15;
    std::vector<uint64_t> expected = memory;
    const auto context = random_context(1);
    MemoryModel model(reinterpret_cast<uint8_t *>(memory.data()), datasheet);
    Master master;
    std::deque<Beat> to_write, to_read;
    int next = 0, unacknowledged = 0;
    uint64_t cycle = 0;
    const auto goes = [&] { return int(random() % 100) >= stall_percent; };

    for (; next < count || !to_read.empty() || unacknowledged; cycle++) {
        if (cycle > 1000 * uint64_t(count)) throw std::runtime_error("the memory hangs");
        model.drive(master, cycle);
        const Burst &burst = bursts[std::min(next, count - 1)];
        const bool offers = next < count && (master.m_axi_arvalid || master.m_axi_awvalid || goes());
        master.m_axi_araddr = master.m_axi_awaddr = burst.address;
        master.m_axi_arlen = master.m_axi_awlen = burst.beats - 1;
        master.m_axi_arvalid = offers && !burst.write, master.m_axi_awvalid = offers && burst.write;
        master.m_axi_wvalid = !to_write.empty() && (master.m_axi_wvalid || goes());
        if (master.m_axi_wvalid) master.m_axi_wdata = to_write[0].data, master.m_axi_wstrb = to_write[0].strobes;
        model.sample(master, cycle);

        unacknowledged -= master.m_axi_bvalid;
        if (master.m_axi_wvalid && master.m_axi_wready) to_write.pop_front(), master.m_axi_wvalid = false;
        if (master.m_axi_rvalid) {
            if (to_read.empty() || to_read[0].data != master.m_axi_rdata || to_read[0].last != master.m_axi_rlast)
                throw std::runtime_error("a wrong beat was read");
            to_read.pop_front();
        }
        if (!offers || !(burst.write ? master.m_axi_awready : master.m_axi_arready)) continue;
        for (uint32_t index = 0; index < burst.beats; index++) {
            uint64_t &word = expected[burst.address / 8 + index];
            const uint8_t strobes[] = {0xff, 0, uint8_t(random()), uint8_t(random())};
            const Beat beat = {burst.write ? random() : word, strobes[burst.write == kWhole ? 0 : random() % 4],
                               index + 1 == burst.beats};
            (burst.write ? to_write : to_read).push_back(beat);
            for (int lane = 0; lane < 8; lane++)
                if (beat.strobes >> lane & 1) word ^= (word ^ beat.data) & uint64_t(0xff) << 8 * lane;
        }
        unacknowledged += burst.write != 0, next++;
        master.m_axi_arvalid = master.m_axi_awvalid = false;
    }
    for (int idle = 0; idle < 4000; idle++) model.sample(master, cycle);
    if (memory != expected) throw std::runtime_error("the chip holds a wrong byte");
    finish(*context);
    return cycle;
}

}  // namespace

// The chip's times are the board file's, each multiplied by a factor. Gives the cycles, or 0 and a `failure`.
EXPORT uint64_t run_traffic(const Burst *bursts, int count, int stall_percent, const double *factors, char *failure) {
    SdramChip::Datasheet sheet = kDatasheet;
    for (double *time : {&sheet.power_up, &sheet.refresh_interval, &sheet.t_ras, &sheet.t_rc, &sheet.t_rcd,
                         &sheet.t_rfc, &sheet.t_rp, &sheet.t_rrd, &sheet.t_wr})
        *time *= *factors++;
    try {
        return run(bursts, count, stall_percent, sheet);
    } catch (const std::exception &error) {
        std::strcpy(failure, error.what());
        return 0;
    }
}
