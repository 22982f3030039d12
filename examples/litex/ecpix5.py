"""LiteX's own SoC for the ECPIX-5, an ECP5 85F with 512 MiB of DDR3, with oclfpga added. See docs/litex.md."""

import argparse

from litedram.modules import MT41K256M16
from litex.soc.integration.builder import Builder
from litex_boards.targets.lambdaconcept_ecpix5 import BaseSoC

from oclfpga.hw.litex.core import add_oclfpga
from oclfpga.hw.soc import KIB, MIB, Soc


class Ecpix5(BaseSoC):
    def __init__(self):
        super().__init__(
            device="85F",
            sys_clk_freq=50e6,  # oclfpga's cores run on this clock
            cpu_variant="lite",  # the CPU only runs the BIOS, which starts and calibrates the DDR3
            integrated_rom_size=128 * KIB,
            uart_name="stub",  # the bridge has the serial port
        )
        self.add_uartbone(baudrate=2_000_000)
        add_oclfpga(self, Soc(cores=1, lanes=8, dcache_bytes=64 * KIB, stack_bytes=16 * KIB, memory_bytes=256 * MIB))

    def add_sdram(self, name, module, **options):
        # LiteDRAM counts a refresh in cycles of the chip's speed grade, so at this clock the slowest wastes the least.
        super().add_sdram(name, module=MT41K256M16(self.sys_clk_freq, "1:2", speedgrade="800"), **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-bitstream", action="store_true", help="stop before LiteX runs Yosys and nextpnr")
    parser.add_argument("--load", action="store_true", help="load the bitstream, with openFPGALoader")
    arguments = parser.parse_args()

    soc = Ecpix5()
    builder = Builder(soc, compile_gateware=not arguments.no_bitstream)
    builder.build(timingstrict=True)
    if arguments.load:
        soc.platform.create_programmer().load_bitstream(builder.get_bitstream_filename(mode="sram"))


if __name__ == "__main__":
    main()
