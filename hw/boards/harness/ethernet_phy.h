// A gigabit PHY on RGMII, and the cable behind it. A frame here is all that is on the cable: preamble to check sequence.
#pragma once

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>

class EthernetPhy {
public:
    std::deque<std::string> to_board, from_board;

    // One edge of the 125 MHz clock. A byte's low half goes with the rising edge.
    template <class Top> void edge(Top &top, bool listens) {
        const bool rises = !top.rx_clock_i;
        if (rises) next_byte();
        top.rx_ctl_i = sending_, top.rx_data_i = rises ? byte_ & 15 : byte_ >> 4;
        top.rx_clock_i = rises;
        top.eval();
        if (!listens) return;
        if (top.tx_clock_o != rises) throw std::runtime_error("Ethernet: the transmit clock has stopped");
        if (rises) low_half_ = top.tx_data_o;
        else receive(top.tx_ctl_o, low_half_ | top.tx_data_o << 4);
    }

    // A reset cuts short the frame that the board is sending.
    void forget_frame() { frame_.clear(), quiet_ = kGapBytes; }

private:
    static constexpr size_t kGapBytes = 12;

    void next_byte() {
        if (!to_board.empty() && sent_ == to_board.front().size() + kGapBytes) to_board.pop_front(), sent_ = 0;
        sending_ = !to_board.empty() && sent_ < to_board.front().size();
        byte_ = sending_ ? to_board.front()[sent_] : 0;
        sent_ += !to_board.empty();
    }

    void receive(bool valid, uint8_t byte) {
        if (valid && frame_.empty() && quiet_ < kGapBytes) throw std::runtime_error("Ethernet: a gap is too short");
        if (valid) frame_ += char(byte);
        else if (!frame_.empty()) from_board.push_back(frame_), frame_.clear();
        quiet_ = valid ? 0 : quiet_ + 1;
    }

    std::string frame_;
    size_t sent_ = 0, quiet_ = kGapBytes;
    uint8_t byte_ = 0, low_half_ = 0;
    bool sending_ = false;
};
