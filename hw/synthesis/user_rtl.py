"""Reading the user's module, and checking its ports before anything slow starts."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from oclfpga.hw import user_ports
from oclfpga.hw.boards.description import Board, BoardError
from oclfpga.hw.boards.extras import USER_MODULE, Extras, UserRtl
from oclfpga.hw.synthesis.open_tools import Design, SynthesisError, ports_of

# Files are copied side by side with ours, and their names go into a script for Yosys.
_FILE_NAME = re.compile(r"(?!oclfpga_(?!user\.))[A-Za-z0-9_][A-Za-z0-9_.-]*\.s?v")


def read_user_rtl(files: Sequence[Path], board: Board) -> UserRtl:
    if not files:
        return UserRtl()
    for file in files:
        file.open("rb").close()
        if not _FILE_NAME.fullmatch(file.name) or [other.name for other in files].count(file.name) > 1:
            raise BoardError(
                f"{file} needs a name of its own, of letters, digits, _ and -, that ends in .sv or .v "
                f"and, unless it is {USER_MODULE}, does not start with oclfpga_"
            )
    with tempfile.TemporaryDirectory(prefix="oclfpga-") as directory:
        try:
            ports = ports_of(Design(files, USER_MODULE), Path(directory))
        except SynthesisError as error:
            summary, *causes = str(error).splitlines()
            heading = f"Yosys cannot read a module {USER_MODULE} from the --rtl files:"
            raise BoardError(
                "\n  ".join([heading, *(each for each in causes or [summary] if "full log" not in each)])
            ) from None
    return checked(files, ports, board)


def checked(files: Sequence[Path], ports: Mapping[str, tuple[str, int]], board: Board) -> UserRtl:
    """Checks each port's direction and width."""
    wanted = {"clk_i": ("input", 1), "rst_i": ("input", 1)}
    for group in user_ports.GROUPS:
        if any(port.opposite in ports for port in group):
            wanted |= {port.opposite: ("input" if port.is_output else "output", port.bits) for port in group}
    pins = [name for name in ports if name in board.user_pins and name not in wanted]
    wanted |= {name: ("input" if ports[name][0] == "input" else "output", len(board.user_pins[name])) for name in pins}

    def spelt(name: str, direction: str, bits: int) -> str:
        return f"`{direction} {f'[{bits - 1}:0] ' * (bits > 1)}{name}`"

    mistakes = [
        f"{spelt(name, *ports[name])} must be {spelt(name, *kind)}"
        if name in ports
        else f"it lacks {spelt(name, *kind)}"
        for name, kind in wanted.items()
        if ports.get(name) != kind
    ]
    known = ", ".join(board.user_pins) or "none"
    mistakes += [
        f"{name} is not the SoC's, nor in the board's [user_pins]: {known}" for name in ports if name not in wanted
    ]
    if mistakes:
        raise BoardError("\n  ".join([f"the ports of {USER_MODULE} do not fit:", *mistakes]))
    inputs, outputs = (tuple(name for name in pins if ports[name][0] == side) for side in ("input", "output"))
    user = UserRtl(tuple(file.absolute() for file in files), frozenset(ports), inputs, outputs)
    Extras(starts_from_flash=True, user=user).ports(board)
    return user
