// The flash's model alone, for flash_chip.py.
#include "flash_chip.h"

static std::string failure;

extern "C" FlashChip *chip_open(uint8_t *memory, uint32_t size, double mhz) { return new FlashChip(memory, size, mhz); }

// Gives what the chip objected to, or null.
extern "C" const char *chip_drive(FlashChip *chip, double delay, bool selected, bool clock, bool input, bool held) {
    try {
        chip->drive(delay, {selected, clock, input, held});
        return nullptr;
    } catch (const std::exception &error) {
        return (failure = error.what()).c_str();
    }
}

extern "C" bool chip_output(FlashChip *chip, double delay) { return chip->output(delay); }

extern "C" void chip_copy_after_cut(FlashChip *chip, uint32_t start, uint32_t size, uint8_t *copy) {
    chip->copy_after_cut(start, size, copy);
}
