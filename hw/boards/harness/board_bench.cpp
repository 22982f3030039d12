// The board between a PC and its memory chips, behind the C interface that hw/simulation/board.py loads.
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "Vboard_bench.h"
#include "context.h"
#include "ethernet_phy.h"
#include "flash_chip.h"
#include "sdram_timing.h"

namespace {

// An allowance, in nanoseconds, for the way from the FPGA's clock out to the flash, and that of its data back.
constexpr double kFlashRoundTrip = 15;

struct Bench {
    std::unique_ptr<VerilatedContext> context = random_context(1);
    Vboard_bench top{context.get()};
    uint8_t *memory;
    SdramChip chip;
    std::optional<FlashChip> flash;
    double period = 0;  // of the SoC's clock
    EthernetPhy phy;
    double bit_cycles;
    double phy_edges = 0, phy_edges_due = 0;  // of Ethernet's clock, in a cycle of the SDRAM's
    std::deque<uint8_t> to_board;
    std::string from_board, failure;
    double sending = -1, receiving = -1;  // cycles into a byte, or negative
    int received_bits = 0;
    unsigned received = 0;

    Bench(uint8_t *memory, double bit_cycles) : memory(memory), chip(kDatasheet, memory), bit_cycles(bit_cycles) {
        top.uart_i = 1;
        top.clk_i = top.fast_clk_i = top.locked_i = top.button_i = top.rx_clock_i = top.rx_ctl_i = 0;
        top.eval();
        restart(top.locked_i, 0);
    }

    // The controller sets the chip up again after a reset, so the chip's checks start again too.
    void restart(uint8_t &pin, bool active) {
        pin = active;
        for (int cycle = 0; cycle < 16; cycle++) clock(false);
        pin = !active;
        chip = SdramChip(kDatasheet, memory);
        phy.forget_frame();
    }

    void clock(bool with_chip) {
        for (bool slow : {true, false}) {
            top.clk_i = slow, top.fast_clk_i = 1;
            top.eval();
            const bool was_low = !top.sdram_clk_o;
            top.dq_i = chip.dq, top.fast_clk_i = 0;
            top.eval();
            if (with_chip && was_low && top.sdram_clk_o) chip.clock(top);
            for (phy_edges_due += phy_edges; phy_edges_due >= 1; phy_edges_due--) phy.edge(top, with_chip);
        }
        if (!flash) return;
        flash->drive(period, {!top.flash_cs_n_o, bool(top.flash_clk_o), bool(top.flash_data_o), !top.flash_hold_n_o});
        top.flash_data_i = flash->output(period - kFlashRoundTrip);
    }

    void send() {
        if (sending >= 10 * bit_cycles) {
            to_board.pop_front();
            sending = to_board.empty() ? -1 : sending - 10 * bit_cycles;
        }
        if (sending < 0 && !to_board.empty()) sending = 0;
        top.uart_i = sending < 0 || (0x200 | to_board.front() << 1) >> int(sending++ / bit_cycles) & 1;
    }

    void receive() {
        if (receiving < 0 && !top.uart_o) receiving = 0, received_bits = received = 0;
        if (receiving < 0 || ++receiving < (received_bits + 0.5) * bit_cycles) return;
        received |= top.uart_o << received_bits++;
        if (received_bits < 10) return;
        if (top.uart_o) from_board += char(received >> 1);
        receiving = -1;
    }
};

}  // namespace

EXPORT Bench *bench_open(uint8_t *memory, double bit_cycles) { return new Bench(memory, bit_cycles); }

EXPORT void bench_close(Bench *bench) {
    finish(*bench->context);
    delete bench;
}

EXPORT void bench_press_reset(Bench *bench) {
    try {
        bench->restart(bench->top.button_i, 1);
    } catch (const std::exception &error) {
        bench->failure = error.what();
    }
}

EXPORT void bench_fit_flash(Bench *bench, uint8_t *memory, uint32_t size, double highest_mhz, double period) {
    bench->flash.emplace(memory, size, highest_mhz);
    bench->period = period;
}

EXPORT void bench_send(Bench *bench, const uint8_t *bytes, int size) {
    bench->to_board.insert(bench->to_board.end(), bytes, bytes + size);
}

EXPORT int bench_unsent(Bench *bench) { return bench->to_board.size() + bench->phy.to_board.size(); }

EXPORT void bench_start_ethernet(Bench *bench, uint64_t key, double edges) {
    bench->top.key_i = key;
    bench->phy_edges = edges;
}

EXPORT void bench_send_frame(Bench *bench, const char *bytes, int size) { bench->phy.to_board.emplace_back(bytes, size); }

EXPORT int bench_take_frame(Bench *bench, char *bytes, int room) {
    if (bench->phy.from_board.empty()) return 0;
    const int size = bench->phy.from_board.front().copy(bytes, room);
    bench->phy.from_board.pop_front();
    return size;
}

EXPORT int bench_leds(Bench *bench) { return bench->top.leds_o; }

// Gives what a chip objected to, or null.
EXPORT const char *bench_run(Bench *bench, int cycles) {
    try {
        while (cycles--) bench->send(), bench->clock(true), bench->receive();
    } catch (const std::exception &error) {
        bench->failure = error.what();
    }
    return bench->failure.empty() ? nullptr : bench->failure.c_str();
}

EXPORT int bench_take(Bench *bench, char *bytes, int room) {
    const int size = bench->from_board.copy(bytes, room);
    bench->from_board.erase(0, size);
    return size;
}
