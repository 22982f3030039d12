// An IS25LP128F SPI NOR flash in mode 0, edge by edge. It reads, erases and programs, and takes the longest time that
// its datasheet allows for each. It throws on any other command, and on whatever the chip would ignore or misread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

class FlashChip {
public:
    struct Pins {
        bool selected = false, clock = false, input = false, held = false;
    };

    // All times are in nanoseconds.
    FlashChip(uint8_t *memory, uint32_t size, double highest_mhz)
        : memory_(memory), size_(size), shortest_period_(1000 / highest_mhz) {}

    // The pins take these levels `delay` after their last ones.
    void drive(double delay, Pins pins) {
        now_ += delay;
        if (busy_ && now_ >= work_.began + work_.duration) finish_work();
        const Pins before = pins_;
        pins_ = pins;
        if (pins.input != before.input) change_input(before.selected);
        if (pins.selected != before.selected) pins.selected ? select() : release();
        if (pins.selected && pins.clock != before.clock) pins.clock ? rise() : fall();
    }

    // The output `delay` from now. It is wrong until it has had time to settle.
    bool output(double delay) const { return now_ + delay - fell_ >= kOutputValid ? output_ : !output_; }

    // Copies a part of the memory as a power cut would leave it now: each bit that is on its way may have changed.
    void copy_after_cut(uint32_t start, uint32_t size, uint8_t *copy) const {
        std::copy_n(memory_ + start, size, copy);
        if (!busy_) return;
        std::mt19937 noise;
        std::bernoulli_distribution has_changed((now_ - work_.began) / work_.duration);
        for (uint32_t index = 0; index < work_.result.size(); index++) {
            const uint32_t place = work_.start + index - start;
            if (place >= size) continue;
            for (int bit = 1; bit < 256; bit <<= 1)
                if ((copy[place] ^ work_.result[index]) & bit && has_changed(noise)) copy[place] ^= bit;
        }
    }

private:
    enum Command : uint8_t {
        kProgram = 0x02,
        kRead = 0x03,
        kWriteDisable = 0x04,
        kReadStatus = 0x05,
        kWriteEnable = 0x06,
        kErase4K = 0x20,
        kReadFunctions = 0x48,
        kErase32K = 0x52,
        kResetEnable = 0x66,
        kReset = 0x99,
        kReadIdentity = 0x9f,
        kWake = 0xab,
        kErase64K = 0xd8,
        kModeReset = 0xff,
    };

    static constexpr double kSelectSetUp = 6, kSelectHold = 6, kReleased = 7;  // tCS, tCH and tCEH
    static constexpr double kInputSetUp = 2, kInputHold = 2, kOutputValid = 8;  // tDS, tDH and tV
    static constexpr double kShortestPhase = 0.45;                              // of the shortest period
    static constexpr double kMillisecond = 1e6;
    static constexpr uint32_t kPageBytes = 256, kHeaderBytes = 4;  // the header is a command and its address
    static constexpr uint8_t kIdentity[] = {0x9d, 0x60, 0x18};

    struct Work {
        uint32_t start;
        std::vector<uint8_t> result;
        double began, duration;
    };

    static void require(bool rule, const char *what) {
        if (!rule) throw std::runtime_error(std::string("flash: ") + what);
    }

    // Pins

    void change_input(bool was_selected) {
        require(!was_selected || now_ - rose_ >= kInputHold, "the input changes too soon after the clock rises (tDH)");
        input_changed_ = now_;
    }

    void select() {
        require(!pins_.clock, "the chip is selected while its clock is high");
        require(now_ - select_changed_ >= kReleased, "the chip is selected too soon after its release (tCEH)");
        select_changed_ = now_;
        bits_ = address_ = 0;
    }

    void release() {
        require(now_ - rose_ >= kSelectHold, "the chip is released too soon after the clock rises (tCH)");
        select_changed_ = now_;
        output_ = true;
        if (bits_ >= 8) carry_out();
    }

    void rise() {
        require(!pins_.held, "HOLD# is low");
        require(now_ - select_changed_ >= kSelectSetUp, "the clock rises too soon after the chip is selected (tCS)");
        require(now_ - input_changed_ >= kInputSetUp, "the clock rises too soon after the input changes (tDS)");
        require(now_ - rose_ >= shortest_period_ - kRounding, "the clock is faster than flash_mhz");
        require(now_ - fell_ >= kShortestPhase * shortest_period_, "the clock is low too briefly (tCKL)");
        rose_ = now_;
        incoming_ = incoming_ << 1 | pins_.input;
        if (++bits_ % 8 == 0) take_byte(bits_ / 8 - 1);
    }

    void fall() {
        require(now_ - rose_ >= kShortestPhase * shortest_period_, "the clock is high too briefly (tCKH)");
        fell_ = now_;
        if (bits_ % 8 == 0) outgoing_ = bits_ ? answer(bits_ / 8) : 0xff;
        output_ = bits_ < 8 || outgoing_ >> (7 - bits_ % 8) & 1;
    }

    // Commands. `index` counts the bytes since the chip was selected.

    void take_byte(uint32_t index) {
        if (index == 0) begin(Command(incoming_));
        else if (index < kHeaderBytes) address_ = (address_ << 8 | incoming_) % size_;
        else if (command_ == kProgram) page_[(address_ + index - kHeaderBytes) % kPageBytes] = incoming_;
    }

    void begin(Command command) {
        require(!busy_ || command == kReadStatus, "a command during an erase or a program");
        command_ = command;
        switch (command) {
        case kProgram: case kErase4K: case kErase32K: case kErase64K:
            require(is_write_enabled_, "an erase or a program with no write enable");
            page_.assign(kPageBytes, 0xff);
            return;
        case kRead: case kReadStatus: case kReadFunctions: case kReadIdentity: case kWriteEnable: case kWriteDisable:
        case kResetEnable: case kReset: case kWake: case kModeReset:
            return;
        }
        require(false, "an unknown command");
    }

    uint8_t answer(uint32_t index) const {
        switch (command_) {
        case kRead: return index < kHeaderBytes ? 0xff : memory_[(address_ + index - kHeaderBytes) % size_];
        case kReadStatus: return busy_ | is_write_enabled_ << 1;
        case kReadFunctions: return 0;
        case kReadIdentity: return kIdentity[(index - 1) % sizeof kIdentity];
        default: return 0xff;
        }
    }

    void carry_out() {
        switch (command_) {
        case kWriteEnable: case kWriteDisable: case kReset:
            require(bits_ == 8, "a command of one byte is longer");
            is_write_enabled_ = command_ == kWriteEnable;
            return;
        case kProgram: return program(0.8 * kMillisecond);
        case kErase4K: return erase(4 << 10, 300 * kMillisecond);
        case kErase32K: return erase(32 << 10, 500 * kMillisecond);
        case kErase64K: return erase(64 << 10, 1000 * kMillisecond);
        default: return;
        }
    }

    // Programming can only clear bits.
    void program(double duration) {
        require(bits_ % 8 == 0 && bits_ / 8 > kHeaderBytes, "a program does not end with a whole byte of data");
        const uint32_t start = address_ - address_ % kPageBytes;
        for (uint32_t index = 0; index < kPageBytes; index++) page_[index] &= memory_[start + index];
        work_ = {start, page_, now_, duration};
        busy_ = true;
    }

    void erase(uint32_t size, double duration) {
        require(bits_ == 8 * kHeaderBytes, "an erase does not end with its address");
        work_ = {address_ - address_ % size, std::vector<uint8_t>(size, 0xff), now_, duration};
        busy_ = true;
    }

    void finish_work() {
        std::copy(work_.result.begin(), work_.result.end(), memory_ + work_.start);
        busy_ = is_write_enabled_ = false;
    }

    static constexpr double kLongAgo = -1e9, kRounding = 0.01;

    uint8_t *memory_;
    uint32_t size_;
    double shortest_period_;

    Pins pins_;
    bool output_ = true;
    double now_ = 0, rose_ = kLongAgo, fell_ = kLongAgo, input_changed_ = kLongAgo, select_changed_ = kLongAgo;

    Command command_ = kModeReset;
    uint64_t bits_ = 0;
    uint32_t address_ = 0;
    uint8_t incoming_ = 0, outgoing_ = 0;
    std::vector<uint8_t> page_;

    bool is_write_enabled_ = false, busy_ = false;
    Work work_;
};
