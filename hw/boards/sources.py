"""The SystemVerilog round the SoC, with its parameter package made from a board's file."""

from math import ceil, floor
from pathlib import Path

from oclfpga.hw import user_ports
from oclfpga.hw.boards import datagrams, ecp5, flash, protocol, udp_core
from oclfpga.hw.boards.description import SDRAM_CLOCK_RATIO, Board, Sdram
from oclfpga.hw.boards.extras import NO_EXTRAS, USER_MODULE, Extras
from oclfpga.hw.registers import BEAT_BYTES
from oclfpga.hw.soc import MIB, Soc
from oclfpga.hw.sources import BOARD_RTL_DIRECTORY, rtl_files, write_template

TOP_MODULE = "oclfpga_ecp5_top"
SYSTEM_MODULE = "oclfpga_board_system"  # all that is inside it but vendor primitives
MEMORY_MODULE = "oclfpga_memory_top"
BENCH_MODULE = "board_bench"  # round the top level, in simulation
HARNESS_DIRECTORY = Path(__file__).resolve().parent / "harness"

_BAUD_BITS = 24


def board_files(board: Board, soc: Soc, directory: Path, image: bytes = b"", extras: Extras = NO_EXTRAS) -> list[Path]:
    """Lists the whole design's files, in an order that compiles. An `image` is loaded and started after each reset."""
    sdram = board.sdram_for(soc)
    top = write_template(
        BOARD_RTL_DIRECTORY / f"{TOP_MODULE}.v.j2",
        directory,
        pins=board.pins,
        pulled_up=board.pulled_up,
        sdram=sdram,
        pll=ecp5.pll_for(board, soc.clock_mhz, sdram.clock_lead_ns),
        soc=soc,
        extras=extras,
        user_inputs=board.count_user_pins(extras.user.inputs),
        user_outputs=board.count_user_pins(extras.user.outputs),
        flash_high=[name for name in ("wp_n", "hold_n") if board.flash and getattr(board.flash.pins, name)],
        ethernet=board.ethernet,
        udp_core=udp_core.verilog(board.ethernet, soc.clock_mhz) if board.ethernet else "",
    )
    return [*system_files(board, soc, directory, image, extras), top]


def system_files(board: Board, soc: Soc, directory: Path, image: bytes = b"", extras: Extras = NO_EXTRAS) -> list[Path]:
    """Lists the files of all that is inside the top level, which has no vendor primitives."""
    entry_bits, entries = start_up(board, image)
    constants = _sdram_constants(board.sdram_for(soc), soc.clock_mhz) | {
        "BaudBits": _BAUD_BITS,
        "BaudStep": round(board.baud / (soc.clock_mhz * 1e6) * 2**_BAUD_BITS),
        "QueueBytes": protocol.QUEUE_BYTES,
        "HasEthernet": int(board.ethernet is not None),
        "DatagramBeats": datagrams.CHUNK_BYTES // BEAT_BYTES,
        "DatagramQueueBeats": datagrams.QUEUE_BEATS,
        "StartUpBits": entry_bits,
        "UserInputs": max(board.count_user_pins(extras.user.inputs), 1),
        "UserOutputs": max(board.count_user_pins(extras.user.outputs), 1),
        "FlashOffset": board.flash_for(soc).program_at_mib * MIB if extras.starts_from_flash else 0,
        "FlashMagic": flash.MAGIC,
        "FlashVersion": flash.VERSION,
        "FlashRegister": flash.REGISTER,
    }
    package = write_template(
        BOARD_RTL_DIRECTORY / "oclfpga_board_pkg.sv.j2",
        directory,
        constants=constants,
        protocol=protocol,
        description=protocol.description(soc, bool(image) or extras.starts_from_flash),
        flash_statuses=flash.Status,
        extras=extras,
        start_up=entries,
    )
    files = [*rtl_files(soc, directory), package, *sorted(BOARD_RTL_DIRECTORY.glob("*.sv"))]
    if soc.user_ports:
        values = {"board": board, "user": extras.user, "user_ports": user_ports, "module": USER_MODULE}
        files += [
            write_template(BOARD_RTL_DIRECTORY / "oclfpga_user_glue.sv.j2", directory, **values),
            *extras.user.files,
        ]
    return files


def start_up(board: Board, image: bytes) -> tuple[int, list[int]]:
    """The width in bits, and the entries, of the ROM from which the board's bridge loads and starts `image`."""
    data_bits, entries = (64, datagrams.start_up_entries) if board.ethernet else (8, protocol.start_up_entries)
    return data_bits + 1, entries(image) if image else []


def chip_model_files(board: Board, soc: Soc, directory: Path) -> list[Path]:
    """The C++ model of the SDRAM chip. It is given the board file's times, and not the cycles made from them."""
    timing = write_template(
        HARNESS_DIRECTORY / "sdram_timing.h.j2",
        directory,
        sdram=board.sdram_for(soc),
        period=1000 / (SDRAM_CLOCK_RATIO * soc.clock_mhz),
    )
    return [HARNESS_DIRECTORY / "sdram_chip.h", timing]


def bench_files(board: Board, soc: Soc, directory: Path, extras: Extras = NO_EXTRAS) -> list[Path]:
    """What simulates all that is round the top level, and its vendor primitives."""
    values = {"board": board, "soc": soc, "sdram": board.sdram_for(soc), "extras": extras}
    names = ("primitives.sv.j2", f"{BENCH_MODULE}.sv.j2")
    written = [write_template(HARNESS_DIRECTORY / name, directory, **values) for name in names]
    return [
        *chip_model_files(board, soc, directory),
        *written,
        *(HARNESS_DIRECTORY / name for name in ("ethernet_phy.h", "flash_chip.h", f"{BENCH_MODULE}.cpp")),
    ]


def memory_model_files(board: Board, soc: Soc, directory: Path) -> list[Path]:
    """The SoC, and a `MemoryModel` for its simulator that is the board's controller and chip."""
    return [
        *system_files(board, soc, directory),
        *chip_model_files(board, soc, directory),
        HARNESS_DIRECTORY / f"{MEMORY_MODULE}.sv",
        HARNESS_DIRECTORY / "memory_model.h",
    ]


def _sdram_constants(sdram: Sdram, mhz: int) -> dict[str, int]:
    def cycles(nanoseconds: float) -> int:
        return ceil(nanoseconds * mhz / 1000)

    precharge, beat_words = cycles(sdram.t_rp_ns), BEAT_BYTES // sdram.word_bytes
    # With a column command in every cycle, a row is opened in the second half of one.
    rcd = cycles(sdram.t_rcd_ns + (500 / mhz if beat_words == SDRAM_CLOCK_RATIO else 0))
    # In the chip's cycles: a write's words follow its command, and the last needs at least two to settle.
    write_recovery = beat_words - 1 + max(2, cycles(SDRAM_CLOCK_RATIO * sdram.t_wr_ns))
    waits = {
        "PrechargeCycles": precharge,
        "RcdCycles": rcd,
        "RfcCycles": max(2, cycles(sdram.t_rfc_ns)),  # a refresh is counted a cycle late
        "ActivateCycles": max(rcd, cycles(sdram.t_rrd_ns)),
        "OpenCycles": max(cycles(sdram.t_ras_ns), cycles(sdram.t_rc_ns) - precharge),
        "WriteToCloseCycles": ceil(write_recovery / SDRAM_CLOCK_RATIO),
    }
    return waits | {
        "LongestWait": max(4, *waits.values()),
        "PowerUpCycles": cycles(sdram.power_up_ns),
        "RefreshCycles": floor(sdram.refresh_interval_ns * mhz / 1000),
        "RowBits": sdram.row_bits,
        "ColumnBits": sdram.column_bits,
        "ChipBits": sdram.word_bits,
        "MaskPins": len(sdram.pins.dqm),
    }
