"""What a board's design may have besides the SoC, its memory and the bridge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from oclfpga.hw.boards.description import Board, BoardError

USER_MODULE = "oclfpga_user"


@dataclass(frozen=True)
class UserRtl:
    """The user's module, which is known to fit the SoC's ports and the board's `user_pins`."""

    files: tuple[Path, ...] = ()
    ports: frozenset[str] = frozenset()  # all that it has
    inputs: tuple[str, ...] = ()  # those that are pins
    outputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Extras:
    starts_from_flash: bool = False
    user: UserRtl = UserRtl()
    key: bytes = field(default=b"", repr=False)  # of a board with Ethernet. A simulated one has its bench's

    def ports(self, board: Board) -> list[tuple[str, str]]:
        """Lists each bit of the top level's ports, with its pin."""
        ports = [*board.ports(), *self._own_ports(board)]
        pin, uses = Counter(pin for _, pin in ports).most_common(1)[0]
        if uses > 1:
            raise BoardError(f"pin {pin} is given to {' and '.join(port for port, other in ports if other == pin)}")
        return ports

    def _own_ports(self, board: Board) -> Iterator[tuple[str, str]]:
        if self.starts_from_flash and board.flash:
            yield from ((f"flash_{name}", pin) for name, pin in asdict(board.flash.pins).items() if pin)
        for port, names in (("user_in", self.user.inputs), ("user_out", self.user.outputs)):
            pins = [pin for name in names for pin in board.user_pins[name]]
            yield from ((f"{port}[{index}]" if len(pins) > 1 else port, pin) for index, pin in enumerate(pins))


NO_EXTRAS = Extras()
