"""A cocotb test of oclfpga_user.sv alone, with small frames. Run it with Python."""

import itertools
import logging
import warnings
from pathlib import Path

import cocotb
import frames
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext import axi

from oclfpga.runtime.testbench import simulate

WIDTH, HEIGHT, FRAME_CYCLES, REPORT_FRAMES = 24, 10, 1000, 3
FRAMES, DROPPED, HASH = 0, 4, 8  # the registers
PATTERN = frames.pattern(REPORT_FRAMES, WIDTH, HEIGHT)

warnings.filterwarnings("ignore", category=DeprecationWarning)


async def start(dut):
    """Resets the module, and gives the SoC's ends of its camera, its display and its registers."""
    logging.getLogger("cocotb.oclfpga_user").setLevel(logging.WARNING)
    dut.rst_i.value = 1
    Clock(dut.clk_i, 20, "ns").start()
    await ClockCycles(dut.clk_i, 4)
    camera = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk_i, dut.rst_i)
    display = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk_i, dut.rst_i)
    registers = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk_i, dut.rst_i)
    await ClockCycles(dut.clk_i, 4)
    dut.rst_i.value = 0
    return camera, display, registers


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def the_camera_sends_the_pattern_and_drops_what_is_not_taken(dut):
    camera, _, registers = await start(dut)
    camera.set_pause_generator(itertools.cycle([0, 1, 0]))
    for frame in PATTERN:
        assert (await camera.recv()).tdata == frame.tobytes()
    assert await registers.read_dword(DROPPED) == 0

    camera.set_pause_generator(itertools.repeat(1))
    await ClockCycles(dut.clk_i, 3 * FRAME_CYCLES)  # the first of these frames waits
    assert await registers.read_dword(DROPPED) == 2


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def the_display_hashes_its_frames_and_interrupts(dut):
    _, display, registers = await start(dut)
    for frame in PATTERN:
        assert not dut.irq_o.value
        await display.send(frame.tobytes())
        await display.wait()
    assert await registers.read_dword(FRAMES) == REPORT_FRAMES
    assert await registers.read_dword(HASH) == frames.display_hash(PATTERN)
    assert dut.irq_o.value
    await registers.write_dword(FRAMES, 0)
    assert not dut.irq_o.value


if __name__ == "__main__":
    sizes = {"Width": WIDTH, "Height": HEIGHT, "FrameCycles": FRAME_CYCLES, "ReportFrames": REPORT_FRAMES}
    flags = [f"-G{name}={value}" for name, value in sizes.items()]
    simulate(
        Path(__file__), top="oclfpga_user", sources=[Path(__file__).with_name("oclfpga_user.sv")], verilator_flags=flags
    )
