"""The core's SystemVerilog, and the one file of it that a LiteX toolchain is given."""

import tempfile
from pathlib import Path

from oclfpga.hw.boards import protocol
from oclfpga.hw.litex import window
from oclfpga.hw.soc import Soc
from oclfpga.hw.sources import rtl_files, write_template
from oclfpga.hw.synthesis import open_tools
from oclfpga.support.cache import cached, key_of

RTL_DIRECTORY = Path(__file__).resolve().parent / "rtl"
TOP_MODULE = "oclfpga_litex"


def core_files(soc: Soc, port_bits: int, offset: int, directory: Path) -> list[Path]:
    """Lists the core's files, in an order that compiles. Its memory starts `offset` bytes into the DRAM."""
    description = protocol.description(soc, starts_at_power_up=False)
    package = write_template(
        RTL_DIRECTORY / "oclfpga_litex_pkg.sv.j2",
        directory,
        window=window,
        port_bits=port_bits,
        first_port_word=offset * 8 // port_bits,
        description=description + bytes(-len(description) % window.WORD_BYTES),
    )
    return [*rtl_files(soc, directory), package, *sorted(RTL_DIRECTORY.glob("*.sv"))]


def write_source(soc: Soc, port_bits: int, offset: int, directory: Path, *, as_ecp5_netlist: bool) -> Path:
    """Writes the core as one file, which keeps its packages before their users whatever reads it.

    LiteX has Yosys read sources with a parser that lacks most of SystemVerilog, so that flow needs a netlist.
    """
    with tempfile.TemporaryDirectory(prefix="oclfpga-") as scratch:
        files = core_files(soc, port_bits, offset, Path(scratch))
        text = b"\n".join(map(Path.read_bytes, files))
        if as_ecp5_netlist:
            text = _netlist(open_tools.Design(files, TOP_MODULE, compact=bool(soc.lanes)), text, directory)
    directory.mkdir(parents=True, exist_ok=True)
    source = directory / f"{TOP_MODULE}.{'v' if as_ecp5_netlist else 'sv'}"
    source.write_bytes(text)
    return source


def _netlist(design: open_tools.Design, text: bytes, directory: Path) -> bytes:
    """Synthesises the core once, so that a change to the rest of a LiteX SoC does not wait for it again."""

    def make() -> bytes:
        print("oclfpga: synthesising the core, for this build and later ones. That takes a few minutes", flush=True)
        open_tools.synthesise(design, open_tools.Family.ECP5, directory / "work")
        return open_tools.netlist_as_verilog(directory / "work").read_bytes()

    flow = sorted(file for file in Path(open_tools.__file__).parent.iterdir() if file.is_file())
    return cached(key_of(text, *map(Path.read_bytes, flow)), make, slow=True)
