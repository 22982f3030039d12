"""As much of an ECP5's JTAG port as openFPGALoader needs to write the flash, as a virtual cable on loopback."""

import os
import shlex
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest import mock

from oclfpga.hw.synthesis.bitstream import LOADER
from testkit import needs
from testkit.board.flash_chip import FlashChip

# IEEE 1149.1: each state's successors, with TMS low and high.
NEXT_STATES = {"reset": ("idle", "reset"), "idle": ("idle", "select DR")}
for kind, further in (("DR", "select IR"), ("IR", "reset")):
    NEXT_STATES |= {
        f"select {kind}": (f"capture {kind}", further),
        f"capture {kind}": (f"shift {kind}", f"exit1 {kind}"),
        f"shift {kind}": (f"shift {kind}", f"exit1 {kind}"),
        f"exit1 {kind}": (f"pause {kind}", f"update {kind}"),
        f"pause {kind}": (f"pause {kind}", f"exit2 {kind}"),
        f"exit2 {kind}": (f"shift {kind}", f"update {kind}"),
        f"update {kind}": ("idle", "select DR"),
    }

IDENTIFY, READ_STATUS, ENABLE, DISABLE, REFRESH, REACH_FLASH = 0xE0, 0x3C, 0xC6, 0x26, 0x79, 0x3A
LFE5U_85F, FLASH_KEY = 0x41113043, 0x68FE
STATUS_AFTER = {ENABLE: 1 << 9, DISABLE: 0, REFRESH: 1 << 8}
PERIOD = 1000 / 6  # nanoseconds, at openFPGALoader's usual rate
FIRST_PAUSE, PAUSE_GROWTH = 10_000, 1.5  # between messages. A long wait takes few polls, and its start is still seen


class PowerCutError(Exception):
    pass


class JtagPort:
    """Calls `watch` with the flash chip after each message that reaches the chip. That may raise `PowerCutError`."""

    def __init__(self, flash, watch):
        self.chip, self.watch = FlashChip(flash), watch
        self.state, self.instruction, self.status = "reset", IDENTIFY, 0
        self.register, self.register_bits = 0, 8
        self.reaches_flash = self.is_selected = False
        self.pause = FIRST_PAUSE

    def clock(self, mode, bit):
        output = 0
        if self.state == "shift DR" and self.reaches_flash:
            output, self.is_selected = self.chip.exchange_bit(bit, PERIOD), not mode
            if mode:
                self.chip.release(PERIOD / 2)
                self.pause = FIRST_PAUSE
        elif self.state.startswith("shift"):
            output, self.register = self.register & 1, self.register >> 1 | bit << self.register_bits - 1
        self.state = NEXT_STATES[self.state][mode]
        self.enter_state()
        return output

    def enter_state(self):
        match self.state:
            case "reset":
                self.instruction, self.reaches_flash = IDENTIFY, False
            case "capture IR":
                self.register, self.register_bits = 1, 8
            case "update IR":
                self.instruction, self.reaches_flash = self.register, False
                self.status = STATUS_AFTER.get(self.instruction, self.status)
            case "capture DR":
                self.register = {IDENTIFY: LFE5U_85F, READ_STATUS: self.status}.get(self.instruction, 0)
                self.register_bits = 16 if self.instruction == REACH_FLASH else 32
            case "update DR":
                self.reaches_flash |= (self.instruction, self.register) == (REACH_FLASH, FLASH_KEY)

    def shift(self, count, modes, bits):
        modes, bits = (int.from_bytes(vector, "little") for vector in (modes, bits))
        outputs = sum(self.clock(modes >> index & 1, bits >> index & 1) << index for index in range(count))
        if self.reaches_flash:
            self.chip.drive(self.pause, self.is_selected)
            self.pause *= PAUSE_GROWTH
            self.watch(self.chip)
        return outputs.to_bytes((count + 7) // 8, "little")

    def serve(self, listener):
        """Speaks Xilinx Virtual Cable 1.0 to one client."""
        with listener.accept()[0] as client:

            def take(size):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)  # or each message would take 40 ms
                return client.recv(size, socket.MSG_WAITALL)

            while start := take(6):
                if start == b"shift:":
                    count = int.from_bytes(take(4), "little")
                    client.sendall(self.shift(count, take((count + 7) // 8), take((count + 7) // 8)))
                elif start + take(1) == b"settck:":
                    client.sendall(take(4))
                else:
                    take(len(b"getinfo:") - 7)
                    client.sendall(b"xvcServer_v1.0:2048\n")


@contextmanager
def plugged_in(flash, folder, watch=lambda chip: None):
    """Meanwhile, one run of the real openFPGALoader has a cable to a board whose flash is the bytearray `flash`."""
    needs.debian("openfpgaloader", real := shutil.which(LOADER))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(120)
        cable = f"--cable xvc-client --ip 127.0.0.1 --port {listener.getsockname()[1]}"
        (folder / LOADER).write_text(f'#!/bin/sh\nexec {shlex.quote(real)} {cable} "$@"\n')
        (folder / LOADER).chmod(0o755)
        port = JtagPort(flash, watch)
        served = pool.submit(port.serve, listener)
        try:
            with mock.patch.dict(os.environ, PATH=f"{folder}{os.pathsep}{os.environ['PATH']}"):
                yield
        finally:
            with suppress(PowerCutError):
                served.result()
            flash[:] = port.chip.after_cut(0, len(flash))
