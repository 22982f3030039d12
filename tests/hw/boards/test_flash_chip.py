"""The flash's model must itself behave as the chip does, and object to what its datasheet forbids."""

import pytest

from testkit.board.flash_chip import BrokenRuleError, FlashChip

PERIOD, MILLISECOND = 20, 1e6
ENABLE, STATUS = "06", "0500"


def send(chip, command):
    bits = (int(bit) for byte in bytes.fromhex(command) for bit in f"{byte:08b}")
    answer = "".join(f"{chip.exchange_bit(bit, PERIOD):b}" for bit in bits)
    chip.release(PERIOD / 2)
    return int(answer, 2).to_bytes(len(answer) // 8)


@pytest.fixture
def memory():
    return bytearray(b"\x5a" * (1 << 18))


@pytest.mark.parametrize(
    ("command", "size", "milliseconds"), [("20", 4096, 300), ("52", 1 << 15, 500), ("d8", 1 << 16, 1000)]
)
def test_an_erase_takes_its_time_and_its_whole_block(memory, command, size, milliseconds):
    chip = FlashChip(memory)
    send(chip, ENABLE)
    send(chip, f"{command} 010123")
    chip.drive((milliseconds - 1) * MILLISECOND, 0)
    assert send(chip, STATUS)[1] == 3
    chip.drive(MILLISECOND, 0)
    assert send(chip, STATUS)[1] == 0
    assert memory == (b"\x5a" * (1 << 16) + b"\xff" * size).ljust(len(memory), b"\x5a")


def test_a_program_only_clears_bits_and_wraps_in_its_page(memory):
    chip = FlashChip(memory)
    send(chip, ENABLE)
    send(chip, "02 0001ff 0f f0")
    chip.drive(MILLISECOND, 0)
    assert send(chip, "03 0000ff 000000")[4:] == b"\x5a\x50\x5a"
    assert send(chip, "03 0001ff 0000")[4:] == b"\x0a\x5a"


def test_a_cut_leaves_some_bits_changed(memory):
    chip = FlashChip(memory)
    send(chip, ENABLE)
    send(chip, "20 000000")
    chip.drive(150 * MILLISECOND, 0)
    left = chip.after_cut(0, 8192)
    assert set(left[:4096]) == {byte | 0x5A for byte in range(256)} and left[4096:] == memory[4096:8192]


@pytest.mark.parametrize(
    ("commands", "objection"),
    [
        (["0b 000000"], "unknown command"),
        (["20 000000"], "no write enable"),
        ([ENABLE, "04", "02 000000 00"], "no write enable"),
        (["06 00"], "is longer"),
        ([ENABLE, "20 0000"], "does not end with its address"),
        ([ENABLE, "02 000000"], "whole byte of data"),
        ([ENABLE, "02 000000 00", "03 000000"], "during an erase or a program"),
    ],
)
def test_a_wrong_command_is_refused(memory, commands, objection):
    chip = FlashChip(memory)
    for command in commands[:-1]:
        send(chip, command)
    with pytest.raises(BrokenRuleError, match=objection):
        send(chip, commands[-1])


# Each step is a delay, and then the select, the clock and the input. The last delay is the shortest that is allowed.
@pytest.mark.parametrize(
    ("rule", "steps"),
    [
        ("tCS", [(0, 1), (6, 1, 1)]),
        ("tCH", [(0, 1), (20, 1, 1), (6, 0, 1)]),
        ("tCEH", [(0, 1), (20, 0), (7, 1)]),
        ("tDS", [(0, 1), (20, 1, 0, 1), (2, 1, 1, 1)]),
        ("tDH", [(0, 1), (20, 1, 1), (2, 1, 1, 1)]),
        ("tCKH", [(0, 1), (20, 1, 1), (9, 1, 0)]),
        ("tCKL", [(0, 1), (20, 1, 1), (20, 1, 0), (9, 1, 1)]),
        ("flash_mhz", [(0, 1), (20, 1, 1), (10, 1, 0), (10, 1, 1)]),
    ],
)
def test_each_time_has_its_limit(memory, rule, steps):
    def drive(too_early):
        chip, (delay, *pins) = FlashChip(memory), steps[-1]
        for step in steps[:-1]:
            chip.drive(*step)
        chip.drive(delay - too_early, *pins)

    drive(0)
    with pytest.raises(BrokenRuleError, match=rule):
        drive(0.1)


def test_the_output_is_wrong_until_it_has_settled(memory):
    chip = FlashChip(memory)
    for bit in f"{0x03000000:032b}":
        chip.exchange_bit(int(bit), PERIOD)
    chip.drive(PERIOD / 2, 1)
    assert (chip.output(7.9), chip.output(8)) == (True, False)
