"""A SoC's description comes in, and its RTL, a simulator or a bitstream goes out.

Read `soc.py` first: everything is made from its `Soc`. `rtl/` has the SystemVerilog, `simulation/` runs it, `boards/`
describes what surrounds it, and `synthesis/` maps it to an FPGA. `litex/` makes it a core of a LiteX SoC.
"""
