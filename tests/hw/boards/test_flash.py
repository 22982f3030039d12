"""Starting from flash, on a simulated board that also has the camera example's RTL."""

import random
from contextlib import closing
from dataclasses import replace

import pytest

from oclfpga.hw.boards import flash
from oclfpga.hw.boards.description import BoardError
from oclfpga.hw.boards.extras import Extras
from oclfpga.hw.boards.flash import Status, flash_image
from oclfpga.hw.boards.protocol import Operation, ReplyReader, Request, frame
from oclfpga.hw.registers import ControlRegister
from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.soc import MIB
from oclfpga.hw.synthesis.bitstream import write_program
from oclfpga.hw.synthesis.user_rtl import read_user_rtl
from oclfpga.runtime import on_chip
from testkit.board import camera, power_up, simulation, streams
from testkit.board.jtag import PowerCutError, plugged_in
from testkit.board.simulation import BOARD, SimulatedBoard, rtl_library
from testkit.command import oclfpga

SOC = replace(simulation.SOC, user_ports=True)
PROGRAM_AT = BOARD.flash.program_at_mib * MIB
SPIN = (0x6F).to_bytes(4, "little")  # `j .`


def program(seed, size=7):
    return SPIN + random.Random(seed).randbytes(size)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    rtl = camera.with_small_frames(tmp_path_factory.mktemp("camera")) / "oclfpga_user.sv"
    return rtl_library(soc=SOC, extras=Extras(starts_from_flash=True, user=read_user_rtl([rtl], BOARD)))


@pytest.fixture
def board(library):
    with closing(SimulatedBoard(library, soc=SOC)) as board:
        yield board


def ask(board, request, writes_before=0):
    board.send(frame(request.body(0, writes_before)))
    reader = ReplyReader()
    for _ in range(100):
        for reply in reader.feed(board.run(200)):
            return reply.data
    raise AssertionError("the board did not answer")


def register(board, offset, writes_before=0):
    return int.from_bytes(ask(board, Request(Operation.READ_REGISTER, offset, 4), writes_before), "little")


def start(board, image):
    board.write_flash(image)
    return restart(board)


def restart(board):
    """Gives the loader's verdict, which it is asked for all the while."""
    board.press_reset()
    while (status := register(board, flash.REGISTER)) == Status.LOADING:
        pass
    assert register(board, ControlRegister.RUN) == (status == Status.STARTED)
    return status


def test_the_checksum_is_the_standard_one():
    image = flash_image(BOARD, SOC, program(0))
    crc = 0xFFFFFFFF
    for bit in "".join(f"{byte:08b}" for byte in image[:-4]):
        crc = crc << 1 & 0xFFFFFFFF ^ 0x04C11DB7 * (crc >> 31 != int(bit))
    assert crc == int.from_bytes(image[-4:])


def test_a_program_is_copied_exactly_while_a_pc_reads(board):
    after = bytes(board.memory[3004:4096])
    assert start(board, flash_image(BOARD, SOC, program(1, 3000))) == Status.STARTED
    assert board.memory[:4096] == program(1, 3000) + after


def test_the_board_says_why_it_does_not_start(library):
    board = SimulatedBoard(library, soc=SOC)
    good = flash_image(BOARD, SOC, program(0))
    assert start(board, b"") == Status.NO_PROGRAM
    assert start(board, good[:4] + b"\2" + good[5:]) == Status.OTHER_VERSION
    assert start(board, good[:6] + b"\1" + good[7:]) == Status.OTHER_VERSION  # it needs a later revision of the SoC
    assert start(board, flash_image(BOARD, replace(SOC, cores=2), program(0))) == Status.OTHER_SOC
    assert start(board, good[:15] + b"\1" + good[16:]) == Status.DAMAGED
    assert start(board, good[:22] + bytes([good[22] ^ 1]) + good[23:]) == Status.DAMAGED
    with Terminal(board) as terminal:
        result = oclfpga("console", terminal.port)
    assert result.returncode == 1 and "damaged or half-written" in result.stderr


@pytest.mark.parametrize("step", [12, pytest.param(1, marks=pytest.mark.full)])
def test_the_power_may_go_at_any_point_of_a_write(board, tmp_path, step):
    """The real openFPGALoader erases and programs the chip's model, which says what a cut would leave."""
    old, new = (flash_image(BOARD, SOC, program(seed, 300)) for seed in (2, 3))
    board.flash[:PROGRAM_AT] = bitstream = random.Random(0).randbytes(PROGRAM_AT)
    board.write_flash(old)
    remains = {}  # in order, and each once
    with plugged_in(board.flash, tmp_path, lambda chip: remains.setdefault(chip.after_cut(PROGRAM_AT, len(new)))):
        write_program(BOARD, SOC, new)
    first, *damaged, last = remains
    assert (first, last) == (old, new) and len(damaged) > 24

    for image in damaged[::step]:
        assert start(board, image) in flash.WHY_NOT_STARTED
        with plugged_in(board.flash, tmp_path):
            write_program(BOARD, SOC, new)
        assert restart(board) == Status.STARTED
        assert board.memory.startswith(program(3, 300)) and board.flash.startswith(bitstream)


@pytest.mark.full
def test_the_command_recovers_a_board_whose_write_was_cut_short(library, tmp_path):
    command = (
        "flash",
        "--board",
        "ulx3s-85f",
        "--soc",
        tmp_path / "soc.toml",
        power_up.compile_squares(tmp_path / "chip"),
    )
    SOC.save(tmp_path / "soc.toml")

    def cut_in_the_fifth_page(chip):
        if chip.after_cut(PROGRAM_AT + 1024, 256) != b"\xff" * 256:
            raise PowerCutError

    board = SimulatedBoard(library, soc=SOC)
    with plugged_in(board.flash, tmp_path, cut_in_the_fifth_page):
        assert "could not write the flash" in oclfpga(*command).stderr
    assert restart(board) == Status.DAMAGED
    with plugged_in(board.flash, tmp_path):
        assert oclfpga(*command).returncode == 0
    assert restart(board) == Status.STARTED
    power_up.run_to_the_end(board)
    with Terminal(board) as terminal:
        result = oclfpga("console", terminal.port)
    assert (result.returncode, result.stdout) == (power_up.STATUS, power_up.OUTPUT)


def test_the_reset_button_may_interrupt_the_loading(board):
    board.write_flash(flash_image(BOARD, SOC, program(5)))
    for cycles in range(140):  # through the command, and each phase of a word
        board.press_reset()
        board.run(cycles)
    assert restart(board) == Status.STARTED


def test_a_write_from_a_pc_ends_the_loading(board):
    board.write_flash(flash_image(BOARD, SOC, program(4, 2000)))
    board.run(15_000)
    ask(board, Request(Operation.WRITE_MEMORY, 1900, data=b"mine"))
    board.run(40_000)
    assert (register(board, flash.REGISTER, 1), register(board, ControlRegister.RUN, 1)) == (Status.STOPPED, 0)
    assert board.memory[1900:1904] == b"mine"


def test_what_the_flash_cannot_do_is_refused():
    with pytest.raises(BoardError, match="starting from flash needs 25"):
        flash_image(replace(BOARD, flash_mhz=20), SOC, SPIN)
    with pytest.raises(BoardError, match="has 13 MiB for it"):
        flash_image(BOARD, SOC, bytes(13 * MIB))


@pytest.mark.full
def test_a_program_waits_for_the_interrupt_and_a_peripherals_error_stops_it(library, tmp_path):
    chip = streams.compiled(tmp_path, "--cores", "1")
    board = SimulatedBoard(library, soc=SOC)
    board.write_flash(flash_image(BOARD, SOC, on_chip.images(chip, SOC)[0].data))
    power_up.run_to_the_end(board)
    with Terminal(board) as terminal:
        result = oclfpga("console", terminal.port)
    assert result.stdout == "240 0 4\noclfpga: the read of peripheral address 0x000c got an error\n"
    assert result.returncode == 135


@pytest.mark.full
def test_a_program_with_megabytes_of_data_starts(library, tmp_path):
    (file := tmp_path / "weights").write_bytes(weights := random.Random(0).randbytes(4 * MIB))
    chip = power_up.compile_squares(tmp_path / "chip", "--data", file)
    board = SimulatedBoard(library, soc=SOC)
    board.write_flash(flash_image(BOARD, SOC, on_chip.images(chip, SOC)[0].data))
    while register(board, flash.REGISTER) == Status.LOADING:
        board.run(1_000_000)
    power_up.run_to_the_end(board)
    assert weights in board.memory
    with Terminal(board) as terminal:
        result = oclfpga("console", terminal.port)
    assert (result.returncode, result.stdout) == (power_up.STATUS, power_up.OUTPUT)
