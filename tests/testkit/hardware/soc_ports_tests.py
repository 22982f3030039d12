"""The cocotb tests of the user ports on a whole SoC, which runs soc_ports.c. See tests/hw/rtl/test_user_ports.py."""

import logging
import os
import random
from itertools import count
from pathlib import Path

import cocotb
from cocotb.task import bridge
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext import axi

from oclfpga.hw.soc import MEMORY_BASE
from testkit.hardware.cocotb_tests import channels, connect

LINE, LINES = 64, 5
COUNT = 12  # the peripheral that is told how many bytes came
test = cocotb.test(timeout_time=40, timeout_unit="ms")


class Bench:
    @classmethod
    async def start(cls, dut, stalls):
        self = cls()
        self.dut, self.random = dut, random.Random(0)
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        for signal in (dut.user_irq_i, dut.s_axis_tvalid, dut.m_axil_bvalid, dut.m_axil_rvalid):
            signal.value = 0
        self.link = await connect(dut)
        user = (dut.clk_i, dut.user_rst_o)
        self.source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), *user)
        self.sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), *user)
        self.peripherals = axi.AxiLiteRam(axi.AxiLiteBus.from_prefix(dut, "m_axil"), *user, size=16)
        await self.boot()
        for channel in (self.source, self.sink, *channels(self.link.memory), *channels(self.peripherals)):
            channel.set_pause_generator(self.random.random() < stalls for _ in count())
        return self

    async def boot(self):
        await bridge(self.link.reset)()
        self.link.write(MEMORY_BASE, Path(os.environ["HOST_PROGRAM_IMAGE"]).read_bytes())
        await bridge(self.link.start)()

    async def begin(self, place, room, guard, packet):
        """Returns as the program starts to read."""
        self.peripherals.write_dwords(0, [place, room, guard, 0])
        self.dut.user_irq_i.value = 1
        await RisingEdge(self.dut.m_axil_arvalid)
        self.dut.user_irq_i.value = 0
        self.source.send_nowait(packet)
        await RisingEdge(self.dut.s_axis_tready)

    async def exchange(self, alignment, size, spare):
        guard, packet = self.random.randbytes(1), self.random.randbytes(size)
        await self.begin(LINE + alignment, size + spare, guard[0], packet)
        assert (await self.sink.recv()).tdata == packet
        assert (await self.sink.recv()).tdata == (guard * (LINE + alignment) + packet).ljust(LINE * LINES, guard)
        assert self.peripherals.read_dword(COUNT) == size


@test
async def every_alignment_each_with_its_own_length(dut):
    bench = await Bench.start(dut, 0.3)
    for alignment in range(LINE):
        await bench.exchange(alignment, alignment * 37 % LINE + 1 + LINE * (alignment % 8 == 0), alignment % 2 * 50)


@test
async def a_reset_or_a_stop_in_the_middle_of_a_transfer(dut):
    bench = await Bench.start(dut, 0.3)
    for is_sending in (False, True):
        for by_wire in (False, True):
            await bench.begin(LINE + 5, 180, 0, bytes(180))
            if is_sending:
                await RisingEdge(dut.m_axis_tvalid)
            await ClockCycles(dut.clk_i, bench.random.randrange(70, 130))
            if by_wire:
                dut.rst_i.value = 1
                await ClockCycles(dut.clk_i, 8)
                dut.rst_i.value = 0
            await bench.boot()
            await bench.exchange(9, 70, 3)
