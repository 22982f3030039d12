"""LiteDRAM's models of chips, and Verilog from LiteX designs that hold them."""

from importlib.metadata import version
from pathlib import Path

from oclfpga.hw import litex
from oclfpga.support.cache import cached, key_of

MHZ = 50

# Each has its class in LiteDRAM, its data pins and the bits of its native port.
CHIPS = {
    "sdr-8": ("IS42S16160", 8, 8),
    "sdr-16": ("IS42S16160", 16, 16),
    "sdr-32": ("M12L64322A", 32, 32),
    "ddr-16": ("MT46V32M16", 16, 64),
    "ecp5-ddr3-16": ("MT41K256M16", 16, 128),  # as the example sets it up
    "ecp5-ddr3-16-stock": ("MT41K256M16", 16, 128),  # as LiteX's own file for that board does
    "ddr3-16": ("MT41K128M16", 16, 128),
    "ddr3-32": ("MT41K128M16", 32, 256),
    "ddr3-64": ("MT41K128M16", 64, 512),
    "ddr3-128": ("MT41K128M16", 128, 1024),
}


def model(chip):
    """Gives a chip with its real times and 2,048 rows, and the PHY that models it."""
    from litedram import modules
    from litedram.common import PhySettings
    from litedram.phy.model import SDRAMPHYModel, sdram_module_nphases

    name, pins, _ = CHIPS[chip]
    kind = type(name, (getattr(modules, name),), {"nrows": 2048})
    if not chip.startswith("ecp5"):
        module = kind(MHZ * 1e6, f"1:{sdram_module_nphases[kind.memtype]}")
        return module, SDRAMPHYModel(module, data_width=pins, clk_freq=MHZ * 1e6)
    module = kind(MHZ * 1e6, "1:2", speedgrade=None if chip.endswith("stock") else "800")
    # The model's own settings are those of AMD's PHY. These are what ECP5DDRPHY has at this clock.
    times = {"rdphase": 0, "wrphase": 1, "cl": 6, "cwl": 5, "read_latency": 13, "write_latency": 3}
    settings = PhySettings("SDRAMPHYModel", "DDR3", databits=pins, dfi_databits=4 * pins, nphases=2, **times)
    return module, SDRAMPHYModel(module, settings)


def generated(name, make):
    """Caches the text that `make` gives, since Migen takes many seconds."""
    sources = sorted([*Path(__file__).parent.glob("*.py"), *Path(litex.__file__).parent.glob("*.py")])
    key = key_of(name, *map(version, ["litex", "litedram", "liteeth", "migen"]), *map(Path.read_bytes, sources))
    return cached(key, lambda: undated(make()).encode()).decode()


def undated(verilog):
    """LiteX's comments have the date, which would make every simulator a new one."""
    return "".join(line for line in verilog.splitlines(keepends=True) if not line.startswith("//"))
