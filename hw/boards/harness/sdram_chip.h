// A 16- or 32-bit SDR SDRAM of four banks, edge by edge. It throws on any command that its datasheet forbids.
// It has the one mode that the controller sets: CAS latency 3, and bursts of 64 bits that are never cut short.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

class SdramChip {
public:
    struct Datasheet {
        unsigned row_bits, column_bits, word_bytes;
        double period, power_up, refresh_interval, t_ras, t_rc, t_rcd, t_rfc, t_rp, t_rrd, t_wr;  // in nanoseconds
    };

    // What the chip drives from one edge to the next. Undriven pins read as noise.
    bool driving = false;
    uint32_t dq = 0;

    // `bytes` is in the order of the SoC's addresses.
    SdramChip(const Datasheet &datasheet, uint8_t *bytes) : sheet_(datasheet), bytes_(bytes) {}

    // A rising edge. `top` has the pins, and `dq_driven_o` for whether the FPGA drives the data.
    template <class Top> void clock(const Top &top) {
        edge_++;
        require(!(top.dq_driven_o && (driving || was_driving_)), "both ends drive the data pins");
        command(Command(top.command_o), top.ba_o, top.a_o);
        require(!mode_set_ || elapsed(mode_edge_) <= (refreshes_ + kLateRefreshes) * sheet_.refresh_interval,
                "refresh_interval");

        if (Transfer &write = writes_[edge_ % kAhead]; write.word) {
            require(top.dq_driven_o, "a write has no data");
            for (unsigned lane = 0; lane < sheet_.word_bytes; lane++)
                if (!(top.dqm_o >> lane & 1)) write.word[lane] = uint8_t(top.dq_o >> 8 * lane);
            write.word = nullptr;
        }
        Transfer &read = reads_[(edge_ + 1) % kAhead];
        was_driving_ = driving;
        driving = read.word && !masked_;
        dq = uint32_t(edge_ * 2654435761) >> (32 - 8 * sheet_.word_bytes);
        if (driving) std::memcpy(&dq, read.word, sheet_.word_bytes);
        read.word = nullptr;
        masked_ = top.dqm_o;  // a read's mask acts two edges later
    }

private:
    enum Command { kSetMode, kRefresh, kPrecharge, kActivate, kWrite, kRead, kStop, kNop };
    static constexpr int kLatency = 3, kAhead = 8, kAllBanks = 1 << 10;
    static constexpr int kPowerUpRefreshes = 8, kLateRefreshes = 2;
    static constexpr int64_t kNever = -1000000;

    struct Bank {
        bool open = true;  // unknown at power-up, so it must be precharged
        unsigned row = 0;
        int64_t activated = kNever, precharged = kNever, last_read = kNever, last_written = kNever;
    };

    struct Transfer {
        uint8_t *word = nullptr;
    };

    int burst() const { return 8 / sheet_.word_bytes; }

    double elapsed(int64_t since) const { return (edge_ - since) * sheet_.period + 1e-6; }

    void require(bool holds, const char *otherwise) const {
        if (!holds) throw std::runtime_error("SDRAM at edge " + std::to_string(edge_) + ": " + otherwise);
    }

    void command(Command command, unsigned bank, unsigned address) {
        if (command == kNop) return;
        require(elapsed(0) >= sheet_.power_up, "power_up");
        require(elapsed(refreshed_) >= sheet_.t_rfc, "t_rfc");
        require(edge_ - mode_edge_ >= 2, "t_mrd");
        switch (command) {
        case kSetMode:
            require_idle();
            require(refreshes_ >= kPowerUpRefreshes, "too few refreshes at power-up");
            require(address == (kLatency << 4 | __builtin_ctz(burst())) && bank == 0, "a mode that the model lacks");
            mode_set_ = true, mode_edge_ = edge_, refreshes_ = 0;
            break;
        case kRefresh:
            require_idle();
            refreshed_ = edge_, refreshes_++;
            break;
        case kPrecharge:
            for (unsigned each = 0; each < 4; each++)
                if (each == bank || address & kAllBanks) precharge(banks_[each]);
            break;
        case kActivate: activate(banks_[bank], address); break;
        case kWrite:
        case kRead: start_burst(command == kWrite, bank, address); break;
        default: require(false, "a command that the model lacks");
        }
    }

    void require_closed(const Bank &bank) const {
        require(!bank.open, "a bank is open");
        require(elapsed(bank.precharged) >= sheet_.t_rp, "t_rp");
        require(elapsed(bank.activated) >= sheet_.t_rc, "t_rc");
    }

    void require_idle() const {
        for (const Bank &bank : banks_) require_closed(bank);
    }

    void precharge(Bank &bank) {
        if (!bank.open) return;
        require(elapsed(bank.activated) >= sheet_.t_ras, "t_ras");
        require(elapsed(bank.last_written) >= sheet_.t_wr, "t_wr");
        require(edge_ > bank.last_read, "a precharge cuts a read short");
        bank.open = false, bank.precharged = edge_;
    }

    void activate(Bank &bank, unsigned row) {
        require(mode_set_, "no mode is set");
        require_closed(bank);
        require(elapsed(activated_) >= sheet_.t_rrd, "t_rrd");
        bank.open = true, bank.row = row, bank.activated = activated_ = edge_;
    }

    void start_burst(bool write, unsigned index, unsigned column) {
        Bank &bank = banks_[index];
        require(mode_set_ && bank.open, "no row is open");
        require(elapsed(bank.activated) >= sheet_.t_rcd, "t_rcd");
        require(column >> sheet_.column_bits == 0, "an automatic precharge, or no such column");
        require(edge_ - burst_edge_ >= burst(), "a burst is cut short");
        burst_edge_ = edge_;
        (write ? bank.last_written : bank.last_read) = edge_ + burst() - 1;

        for (unsigned rest = bank.row; rest; rest >>= 2) index ^= rest & 3;  // undoes the controller's fold
        uint8_t *row = bytes_ + ((size_t(bank.row) << 2 | index) << sheet_.column_bits) * sheet_.word_bytes;
        for (int word = 0; word < burst(); word++) {
            uint8_t *place = row + sheet_.word_bytes * (column / burst() * burst() + (column + word) % burst());
            (write ? writes_[(edge_ + word) % kAhead] : reads_[(edge_ + kLatency + word) % kAhead]).word = place;
        }
    }

    Datasheet sheet_;
    uint8_t *bytes_;
    Bank banks_[4];
    Transfer reads_[kAhead], writes_[kAhead];
    int64_t edge_ = 0, mode_edge_ = kNever, refreshed_ = kNever, activated_ = kNever, burst_edge_ = kNever;
    int64_t refreshes_ = 0;
    bool mode_set_ = false, was_driving_ = false, masked_ = true;
};
