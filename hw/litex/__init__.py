"""A user's LiteX SoC and a `Soc` come in, and the LiteX SoC goes out with oclfpga in it.

Read `core.py` first, which is the only file that needs LiteX. `window.py` has what a PC sees of the core on the LiteX
bus, and `rtl/` joins the SoC to that bus and to LiteDRAM.
"""
