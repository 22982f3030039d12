"""Synthesis with Yosys, and place and route for the ECP5 with nextpnr, both from their YoWASP packages."""

import importlib.util
import json
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from oclfpga.hw.synthesis.carry_chains import absorb_luts
from oclfpga.hw.synthesis.floorplan import fix_blocks

NETLIST = "netlist.json"
ROUTED = "routed.config"  # what ecppack turns into a bitstream
LFE5U_85F = ("--85k", "--package", "CABGA381", "--speed", "6")


class SynthesisError(Exception):
    pass


class Family(StrEnum):
    ECP5 = "ecp5"
    XILINX = "xilinx"


@dataclass(frozen=True)
class Design:
    files: Sequence[Path]  # packages first
    top: str
    wrapper: str = ""  # a module round `top` with vendor primitives, in a plain Verilog file
    compact: bool = False  # trade a little speed for room on the ECP5, as a design with lanes must
    has_floorplan: bool = False  # it is the design that `floorplan` is for
    fast_clock: str = ""  # a port that clocks a little logic far faster than the rest


@dataclass(frozen=True)
class Usage:
    luts: int  # logic and LUT RAM: LUT4s on the ECP5, LUT6s on Xilinx parts
    lut_ram_luts: int
    flip_flops: int
    block_rams: int  # of 18 kbit
    dsps: int


@dataclass(frozen=True)
class CriticalPath:
    source: str  # the clock at each end
    sink: str
    nanoseconds: float
    nets: Sequence[tuple[float, str]]  # each with the time at which it arrives


@dataclass(frozen=True)
class Timing:
    mhz: Mapping[str, float]  # the highest rate of each clock
    paths: Sequence[CriticalPath]  # one for each pair of clocks that logic joins
    luts: int  # as placed, with those that only carry a signal


# What each cell takes of each resource.
_LOGIC = {f"LUT{inputs}": 1 for inputs in range(1, 7)} | {"CCU2C": 2}
_LUT_RAM = {
    "TRELLIS_DPR16X4": 6,
    **dict.fromkeys(["SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
    **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
}
_FLIP_FLOPS = dict.fromkeys(["TRELLIS_FF", "FDRE", "FDSE", "FDCE", "FDPE"], 1)
_BLOCK_RAM = {"DP16KD": 1, "PDPW16KD": 1, "RAMB18E1": 1, "RAMB36E1": 2}
_DSP = {"MULT18X18D": 1, "DSP48E1": 1}

# Two things would let the ECP5's paths grow deep. Yosys reckons 300 ps for a wire, and in a chip as full as ours one
# takes 1,200. And a tile that is mapped to LUTs with the rest of the SoC comes out three LUTs deeper than one alone.
_TO_GATES = "setattr -mod -set keep_hierarchy 1 oclfpga_tile$*; synth_ecp5 -run :map_luts"
_TO_CELLS = f"setattr -mod -unset keep_hierarchy; flatten; clean; synth_ecp5 -run map_cells: -json {NETLIST}"

_LANE = "oclfpga_lane"
_LANE_PICOSECONDS = 15_500  # less than a tile's paths take; a lane that is as fast as can be is 7% larger
_ABC_CHECK = "Gia_ManVerifyWithBoxes"
_BOXES = Path(__file__).with_name("ecp5_boxes.v")


def _to_gates(design: Design) -> str:
    """ABC lets a module's paths grow as slow as its slowest, so a fast clock's gates get a module of their own."""
    if not design.fast_clock:
        return _TO_GATES
    registers = f"{design.wrapper}/w:{design.fast_clock} %co1 t:TRELLIS_FF %i"
    gates = f"{registers} %ci1 %ci*:-TRELLIS_FF:-[DI,WAD,WRE,WCK] t:$_* %i"  # those ports are a LUT RAM's for writing
    return f"{_TO_GATES}; opt_clean; submod -name fast {gates}; setattr -mod -set keep_hierarchy 1 fast"


def _fast(design: Design) -> str:
    return f"{_to_gates(design)}; abc9 -W 1200; {_TO_CELLS}"


def _compact(design: Design, last_step: str = ";&mfs") -> str:
    """Gives the commands for a design with lanes. One lane is mapped alone, and stands for all."""

    def to_luts(options: str = "") -> str:
        # ABC's own script first rewrites the logic, which undoes what the RTL does to fit each bit in one LUT.
        once = f"&dch;&if,-W,1200{options}"
        return f"abc9 -maxlut 4 -script +{once};&mfs;&st;{once}{last_step}"

    return "; ".join(
        [
            f"design -stash whole; {_read(design, _LANE)}; synth_ecp5 -run :map_luts",
            f"{to_luts(f',-D,{_LANE_PICOSECONDS}')}; setattr -mod -unset top; design -stash lane",
            f"design -load whole; chtype -set {_LANE} t:{_LANE}$*; design -copy-from lane {_LANE}; blackbox {_LANE}",
            f"{_to_gates(design)}; read_verilog -lib -specify -DBOXES {_BOXES.name}",
            "muxcover -mux4=250 -mux8=450 -nodecode -nopartial; chtype -map $_MUX4_ mux4; chtype -map $_MUX8_ mux8",
            'setattr -set submod "rams" t:DP16KD; submod; iopadmap -bits -outpad late A:Y *_rams',
            "setattr -unset keep t:late; flatten; opt_clean",
            f"{to_luts()}; techmap -map {_BOXES.name}; delete ={_LANE}; design -copy-from lane {_LANE}; {_TO_CELLS}",
        ]
    )


def synthesise(design: Design, family: Family, directory: Path) -> Usage:
    """Map the design to the family's cells. For the ECP5, this leaves in `directory` the netlist that `route` takes."""
    top = design.wrapper or design.top
    if family is Family.XILINX:
        return _usage(_statistics(design, directory, "", "synth_xilinx -flatten -noiopad -noclkbuf")[top])
    directory.mkdir(parents=True, exist_ok=True)
    _bring(_BOXES, directory)
    try:
        _yosys(design, directory, "--keep-hierarchy", _compact(design) if design.compact else _fast(design))
    except SynthesisError:
        # Now and then `&mfs` leaves a netlist that crashes ABC's own check. It only saves a few LUTs.
        if not (design.compact and _ABC_CHECK in (directory / "yosys.log").read_text()):
            raise
        _yosys(design, directory, "--keep-hierarchy", _compact(design, last_step=""))
    netlist = json.loads((directory / NETLIST).read_text())
    module = netlist["modules"][top]
    absorb_luts(module)
    if design.has_floorplan:
        fix_blocks(module["cells"])
    (directory / NETLIST).write_text(json.dumps(netlist))
    return _usage(Counter(cell["type"] for cell in module["cells"].values()))


def netlist_as_verilog(directory: Path) -> Path:
    """Writes the ECP5 netlist that `synthesise` left in `directory` as a module of cells, for another flow to read."""
    _run("yosys", ["-p", f"read_json {NETLIST}; opt_clean -purge; write_verilog -noattr netlist.v"], directory)
    return directory / "netlist.v"


def usage_by_module(design: Design, directory: Path) -> dict[str, Usage]:
    """Counts each instance's own Xilinx cells. Nothing is optimised across them, so the sum exceeds the true total."""
    statistics = _statistics(design, directory, "--keep-hierarchy", "synth_xilinx -noiopad -noclkbuf")
    return {name.rpartition("$")[2]: _usage(cells) for name, cells in statistics.items()}


def ports_of(design: Design, directory: Path) -> dict[str, tuple[str, int]]:
    """Gives the direction and the width of each port of the top module."""
    _yosys(design, directory, "", "blackbox *; write_json ports.json")
    ports = json.loads((directory / "ports.json").read_text())["modules"][design.top]["ports"]
    return {name: (port["direction"], len(port["bits"])) for name, port in ports.items()}


def enclose(design: Design, directory: Path) -> Design:
    """Put a register on every port but `clk_i`, behind three pins, so that any module can be routed and timed whole."""
    widths: Counter[str] = Counter()
    connections = [".clk_i"]
    for name, (side, bits) in ports_of(design, directory).items():
        if name != "clk_i":
            connections.append(f".{name}({side}s[{widths[side]}+:{bits}])")
            widths[side] += bits
    enclosure = directory / "enclosure.sv"
    enclosure.write_text(f"""\
module enclosure (input logic clk_i, input logic serial_i, output logic serial_o);
  logic [{widths["input"]}:0] inputs;
  logic [{widths["output"] - 1}:0] outputs, captured, folded;
  always_ff @(posedge clk_i) begin
    inputs <= {{inputs, serial_i}};
    captured <= outputs;
    {{serial_o, folded}} <= {{folded ^ captured, 1'b0}};
  end
  {design.top} u ({", ".join(connections)});
endmodule
""")
    return Design([*design.files, enclosure], "enclosure", compact=design.compact)


def route(
    directory: Path, mhz: float, part: Sequence[str] = LFE5U_85F, pins: Path | None = None, seed: int = 1
) -> Timing:
    """Place and route the netlist in `directory`. A clock that no PLL makes aims at `mhz`. The caller judges timing."""
    constraints = ["--lpf", _bring(pins, directory)] if pins else ["--lpf-allow-unconstrained"]
    arguments = [*part, *constraints, "--json", NETLIST, "--freq", str(mhz), "--timing-allow-fail", "--seed", str(seed)]
    if pins:  # a whole board: this placer takes less wire than the default
        arguments += ["--placer", "static"]
    _run("nextpnr_ecp5", [*arguments, "--textcfg", ROUTED, "--report", "timing.json"], directory)
    return read_timing(directory / "timing.json")


def read_timing(report_file: Path) -> Timing:
    report = json.loads(report_file.read_text())
    paths = []
    for path in report["critical_paths"]:
        nets, elapsed = [], 0.0
        for step in path["path"]:
            elapsed += step["delay"]
            if step["type"] == "routing" and step["delay"] > 0:  # hops along a carry chain are free
                nets.append((elapsed, step["net"]))
        if "<async>" not in (path["from"], path["to"]):
            paths.append(CriticalPath(_clock(path["from"]), _clock(path["to"]), elapsed, nets))
    rates = {_clock(name): figures["achieved"] for name, figures in report["fmax"].items()}
    return Timing(rates, paths, report["utilization"]["TRELLIS_COMB"]["used"])


def pack(directory: Path) -> Path:
    """Packs the design that `route` left in `directory`, and returns the bitstream's path."""
    _run("ecppack", ["--compress", ROUTED, "packed.bit"], directory, package="nextpnr_ecp5")
    return directory / "packed.bit"


def _clock(name: str) -> str:
    """Shortens nextpnr's name for a clock, such as `posedge $glbnet$clk$TRELLIS_IO_IN`, to ours: `clk`."""
    return name.split()[-1].removeprefix("$glbnet$").partition("$")[0]


def _usage(cells: Mapping[str, int]) -> Usage:
    def total(costs: Mapping[str, int]) -> int:
        return sum(count * costs.get(cell, 0) for cell, count in cells.items())

    return Usage(total(_LOGIC | _LUT_RAM), total(_LUT_RAM), total(_FLIP_FLOPS), total(_BLOCK_RAM), total(_DSP))


def _statistics(design: Design, directory: Path, reading: str, commands: str) -> dict[str, Mapping[str, int]]:
    _yosys(design, directory, reading, f"{commands}; tee -q -o cells.json stat -json")
    modules = json.loads((directory / "cells.json").read_text())["modules"]
    return {name.removeprefix("\\"): module["num_cells_by_type"] for name, module in modules.items()}


def _yosys(design: Design, directory: Path, reading: str, commands: str) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for file in design.files:
        _bring(file, directory)
    script = f"{_read(design, design.top, reading)}; "
    if design.wrapper:  # slang passes no parameters to a cell that it has not seen
        script += (
            f"setattr -mod -unset top; read_verilog {design.wrapper}.v; setattr -mod -set top 1 {design.wrapper}; "
        )
    _run("yosys", ["-p", script + commands], directory)


def _read(design: Design, top: str, options: str = "") -> str:
    files = " ".join(file.name for file in design.files if file.name != f"{design.wrapper}.v")
    return f"read_slang -j 1 --single-unit --ignore-timing {options} --top {top} {files}"


def _bring(file: Path, directory: Path) -> str:
    """Copies a file to where the tools run, since their sandbox hides some of the file system, and returns its name."""
    if file.parent.resolve() != directory.resolve():
        shutil.copy(file, directory)
    return file.name


def _run(tool: str, arguments: Sequence[str], directory: Path, package: str = "") -> None:
    package = f"yowasp_{package or tool}"
    if importlib.util.find_spec(package) is None:
        raise SynthesisError("the synthesis tools are not installed: install oclfpga with its `fpga` extra")
    launcher = f"import sys, {package}; sys.exit({package}.run_{tool}(sys.argv[1:]))"
    log = directory / f"{tool}.log"
    with log.open("w") as output:
        command = [sys.executable, "-c", launcher, *arguments]
        status = subprocess.run(command, cwd=directory, stdout=output, stderr=subprocess.STDOUT).returncode
    if status:
        errors = [line for line in log.read_text().splitlines() if "error:" in line.lower()]
        raise SynthesisError("\n".join([f"{tool} failed; its log is {log}", *errors[:10]]))
