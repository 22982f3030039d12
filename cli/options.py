"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from oclfpga.hw.soc import Target

DeviceOption = Annotated[
    list[str] | None,
    Option(
        "--device",
        metavar="emu|rtl[:BOARD]|serial:PORT|udp:HOST|litex:HOST",
        help="Emulate the SoC, simulate its RTL (as on a board), or use a board. Once for each device. [default: emu]",
    ),
]
TargetOption = Annotated[Target | None, Option("--target", help="The cores' instruction set. [default: microblaze-v]")]
CoresOption = Annotated[int | None, Option("--cores", metavar="N", help="The number of device cores. [default: 4]")]
LanesOption = Annotated[
    int | None, Option("--lanes", metavar="N", help="Each device core's vector lanes: 0, 4, 8 or 16. [default: 0]")
]
SocOption = Annotated[
    Path | None,
    Option("--soc", metavar="FILE.toml", help="A SoC description, which --target, --cores and --lanes change."),
]

RtlOption = Annotated[
    list[Path] | None,
    Option("--rtl", metavar="FILE.sv", help="A file of your module oclfpga_user, to join to the SoC."),
]

DefinesOption = Annotated[list[str] | None, Option("-D", metavar="NAME[=VALUE]", help="A macro for the kernels.")]
IncludesOption = Annotated[list[Path] | None, Option("-I", metavar="DIR", help="A folder of headers.")]

ProgramArgument = Annotated[
    str, Argument(metavar="PROGRAM", help="A .py file, an executable, or a folder from 'compile --host'.")
]
ProgramArguments = Annotated[list[str] | None, Argument(metavar="ARGS", help="Passed to PROGRAM.")]
TimeoutOption = Annotated[
    float | None,
    Option("--timeout", metavar="SECONDS", min=0, help="Stop the program after this long, and exit with 124."),
]
