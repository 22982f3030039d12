"""The `oclfpga` command. Each subcommand imports what it needs when it runs, which keeps `--help` quick."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from oclfpga.cli.options import (
    CoresOption,
    DefinesOption,
    DeviceOption,
    IncludesOption,
    LanesOption,
    ProgramArgument,
    ProgramArguments,
    RtlOption,
    SocOption,
    TargetOption,
    TimeoutOption,
)
from oclfpga.runtime.links.devices import RtlSpec, parse_devices
from oclfpga.runtime.settings import Settings, SettingsError, choose_soc

_OPTIONS_BEFORE_PROGRAM = {"allow_interspersed_args": False}


def _group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = _group("Run OpenCL programs on a multi-core MicroBlaze SoC.")
icd = _group("Let programs find the platform without 'oclfpga run'.")
toolchain = _group("Get the tools that pip does not.")
export = _group("Write a project for another tool.")
app.add_typer(export, name="export")
app.add_typer(icd, name="icd")
app.add_typer(toolchain, name="toolchain")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"oclfpga {version('oclfpga')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


@app.command("compile")
def compile_(
    sources: Annotated[list[Path], Argument(metavar="KERNEL.cl...", help="Several files are linked together.")],
    output: Annotated[Path | None, Option("-o", metavar="DIR", help="[default: KERNEL.build]")] = None,
    defines: DefinesOption = None,
    includes: IncludesOption = None,
    std: Annotated[str | None, Option(metavar="CL3.0", help="The version of OpenCL C. [default: CL1.2]")] = None,
    host: Annotated[
        list[Path] | None, Option(metavar="main.c", help="A C file of a program to run on the chip.")
    ] = None,
    data: Annotated[list[Path] | None, Option(metavar="FILE", help="A file for that program to open.")] = None,
    binary: Annotated[Path | None, Option(metavar="FILE", help="Write a file for clCreateProgramWithBinary.")] = None,
    board: Annotated[str | None, Option(metavar="NAME|FILE.toml", help="Compile for this board's SoC.")] = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
    dump: Annotated[
        str | None, Option(metavar="PASS|all", help="Print the kernels' IR after a pass, or after each.")
    ] = None,
) -> None:
    """Write kernels as a C project with a Makefile, and build it."""
    from oclfpga.cli.compile import compile_kernels
    from oclfpga.hw.boards.loader import load_board

    chosen = choose_soc(soc, target, cores, lanes, None if board is None else load_board(board))
    compile_kernels(sources, output, defines or [], includes or [], host or [], chosen, dump, binary, data or [], std)


@app.command(context_settings=_OPTIONS_BEFORE_PROGRAM)
def run(
    program: ProgramArgument,
    arguments: ProgramArguments = None,
    device: DeviceOption = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
    check: Annotated[bool, Option("--check", help="Find wrong accesses, races and divergent barriers.")] = False,
    timeout: TimeoutOption = None,
    waves: Annotated[Path | None, Option(metavar="FILE.fst", help="On rtl, write waveforms.")] = None,
    trace: Annotated[Path | None, Option(metavar="FILE", help="On rtl, write each instruction with its line.")] = None,
    launches: Annotated[
        str | None, Option(metavar="LIST", help="Record only these: numbers from 1, ranges and kernels, as 1,4-6,sum.")
    ] = None,
    stream_in: Annotated[Path | None, Option(metavar="FILE", help="What the chip reads from /dev/stream.")] = None,
    stream_out: Annotated[Path | None, Option(metavar="FILE", help="For what it writes there.")] = None,
) -> None:
    """Run an OpenCL program with only the chosen devices visible."""
    from oclfpga.cli.run import check_program, run_program

    specs = [spec for text in device or ["emu"] for spec in parse_devices(text)]
    settings = Settings(specs[0], soc, target, cores, lanes, any_type=True, waves=waves, trace=trace, launches=launches)
    settings = settings.with_devices(specs)
    if (stream_in or stream_out) and not os.path.isdir(program):
        raise SettingsError("--stream-in and --stream-out are for a folder from `compile --host`")
    if check:
        check_program(program, arguments or [], settings, timeout)
    else:
        run_program(program, arguments or [], settings, timeout, stream_in, stream_out)


@app.command(context_settings=_OPTIONS_BEFORE_PROGRAM)
def profile(
    program: ProgramArgument,
    arguments: ProgramArguments = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the source, a timeline and a roofline.")] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Write every figure, for tools.")] = None,
    board: Annotated[str | None, Option(metavar="NAME", help="Simulate this board's SoC and memory.")] = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Run a program on rtl, and show where its kernels' cycles go."""
    from oclfpga.cli.profile import profile_program

    settings = Settings(RtlSpec(board or ""), soc, target, cores, lanes, any_type=True)
    profile_program(program, arguments or [], settings, timeout, html, json)


@app.command()
def devices(
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
) -> None:
    """Describe the devices, and say which tools are present."""
    from oclfpga.cli.devices import print_devices

    print_devices(choose_soc(soc, target, cores, lanes), json)


@app.command()
def synth(
    board: Annotated[str, Option(metavar="NAME|FILE.toml", help="As ulx3s-85f, or your own board file.")],
    inputs: Annotated[
        list[Path] | None,
        Argument(
            metavar="[KERNEL.cl...] [DIR]",
            help="Kernels to size the SoC for, and a folder from 'compile --host' to start at power-up.",
        ),
    ] = None,
    output: Annotated[Path | None, Option("-o", metavar="DIR", help="[default: BOARD.build]")] = None,
    defines: DefinesOption = None,
    includes: IncludesOption = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
    mhz: Annotated[int | None, Option(metavar="N", help="The SoC's clock, in place of its own.")] = None,
    seed: Annotated[int, Option(metavar="N", min=1, max=2**31 - 1, help="The placer's random seed.")] = 1,
    route: Annotated[bool, Option(" /--no-route", show_default=False, help="Stop once the size is known.")] = True,
    load: Annotated[bool, Option("--load", help="Send the bitstream to the board, with openFPGALoader.")] = False,
    rtl: RtlOption = None,
    from_flash: Annotated[bool, Option("--from-flash", help="Start the program that 'oclfpga flash' writes.")] = False,
    address: Annotated[
        str | None, Option(metavar="IP", help="For a board with Ethernet. [default: its file's]")
    ] = None,
) -> None:
    """Make a bitstream for a board."""
    from oclfpga.cli.synth import Wishes, synthesise

    wishes = Wishes(soc, target, cores, lanes, mhz, inputs or [], defines or [], includes or [])
    synthesise(board, output, wishes, seed, route, load, rtl or [], from_flash, address)


@app.command()
def simulate(
    board: Annotated[str, Option(metavar="NAME|FILE.toml", help="As ulx3s-85f, or your own board file.")],
    program: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A folder from 'compile --host' to start at power-up.")
    ] = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
    rtl: RtlOption = None,
    flash: Annotated[Path | None, Option(metavar="FILE", help="What the flash holds, from 'flash -o'.")] = None,
) -> None:
    """Simulate a whole board, and print the value to give --device."""
    from oclfpga.cli.simulate import simulate_board
    from oclfpga.hw.boards.loader import load_board
    from oclfpga.runtime.on_chip import soc_file

    loaded, file = load_board(board), soc or (soc_file(program) if program else None)
    simulate_board(loaded, choose_soc(file, target, cores, lanes, loaded), program, rtl or [], flash)


@app.command()
def flash(
    board: Annotated[str, Option(metavar="NAME|FILE.toml", help="As ulx3s-85f, or your own board file.")],
    program: Annotated[Path, Argument(metavar="DIR", help="A folder from 'compile --host'.")],
    output: Annotated[Path | None, Option("-o", metavar="FILE", help="Write the image here instead.")] = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
) -> None:
    """Write a program and its data to a board's flash, with openFPGALoader."""
    from oclfpga.cli.flash import flash_program
    from oclfpga.hw.boards.loader import load_board
    from oclfpga.runtime.on_chip import soc_file

    loaded = load_board(board)
    flash_program(loaded, choose_soc(soc or soc_file(program), target, cores, lanes, loaded), program, output)


@export.command("vivado")
def export_vivado(
    board: Annotated[str, Option(metavar="NAME|FILE.toml", help="As arty-a7-100, or your own board file.")],
    kernels: Annotated[list[Path] | None, Argument(metavar="[KERNEL.cl...]", help="To size the SoC for.")] = None,
    output: Annotated[Path | None, Option("-o", metavar="DIR", help="[default: BOARD.vivado]")] = None,
    defines: DefinesOption = None,
    includes: IncludesOption = None,
    target: TargetOption = None,
    cores: CoresOption = None,
    lanes: LanesOption = None,
    soc: SocOption = None,
    own_cores: Annotated[bool, Option("--own-cores", help="Package our SoC as an AXI block instead.")] = False,
) -> None:
    """Write a Vivado design of AMD's own MicroBlaze cores."""
    from oclfpga.cli.export import export_vivado
    from oclfpga.cli.synth import Wishes

    wishes = Wishes(soc, target, cores, lanes, None, kernels or [], defines or [], includes or [])
    export_vivado(board, output, wishes, own_cores)


@app.command()
def console(port: Annotated[str, Argument(metavar="PORT", help="The board's serial port, or udp:HOST.")]) -> None:
    """Show the latest output of a program that started at power-up."""
    from oclfpga.cli.synth import print_console

    sys.exit(print_console(port))


VendorsOption = Annotated[
    Path | None,
    Option(
        "--vendors",
        metavar="DIR",
        help="The loader's folder: /etc/OpenCL/vendors for C programs. [default: that of this Python's PyOpenCL]",
    ),
]


@icd.command("install")
def install_icd(vendors: VendorsOption = None) -> None:
    """Register the platform with an ICD loader."""
    from oclfpga.runtime.icd import install

    print(f"Installed {install.install(vendors or install.pyopencl_vendors())}")


@icd.command("uninstall")
def uninstall_icd(vendors: VendorsOption = None) -> None:
    """Remove what 'icd install' wrote."""
    from oclfpga.runtime.icd import install

    folder = vendors or install.pyopencl_vendors()
    print(f"Removed from {folder}" if install.uninstall(folder) else f"It is not installed in {folder}")


class Tool(StrEnum):
    VERILATOR = "verilator"
    MICROBLAZE = "microblaze"


@toolchain.command("install")
def install_tool(
    tool: Annotated[Tool, Argument(help="Verilator is for rtl, and mb-gcc for the classic target.")],
) -> None:
    """Install a tool in your data folder, unless it is present."""
    from oclfpga.cli.tools import TOOLS

    print(f"{tool} is at {TOOLS[tool].find() or TOOLS[tool].install(print)}")


def main() -> None:
    try:
        app(prog_name="oclfpga")
    except Exception as error:
        from oclfpga.cli.errors import message_for

        sys.exit(message_for(error))
