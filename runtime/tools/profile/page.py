"""The profile as one HTML page that needs no script and no other file."""

from collections.abc import Sequence
from math import ceil, log2
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from oclfpga.hw.boards.description import Board
from oclfpga.hw.soc import Soc
from oclfpga.runtime.messages import SOURCE_NAME
from oclfpga.runtime.tools.profile.summary import (
    BUSY_KINDS,
    KINDS,
    KernelProfile,
    Line,
    peak_bytes_a_cycle,
    peak_operations_a_cycle,
    source_lines,
)
from oclfpga.runtime.tools.profile.transfers import Transfers, link_rate

_CONTEXT_LINES = 4
_LABEL_HEIGHT, _LOWEST_LABEL = 15, 270  # in the roofline's units
_MOST_LABELS = 17


def render(
    title: str, kernels: Sequence[KernelProfile], transfers: Sequence[Transfers], soc: Soc, board: Board | None
) -> str:
    text = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    peak = peak_operations_a_cycle(soc)
    return environment.from_string(text).render(
        title=title,
        kernels=kernels,
        transfers=transfers,
        link_rate=link_rate(board),
        soc=soc,
        kinds=list(KINDS),
        busy_kinds=BUSY_KINDS,
        board=board,
        bus_bytes=peak_bytes_a_cycle(board),
        peak=peak,
        top_power=max(4, 2 * ceil(log2(peak) / 2)),
        listing=_listing,
        log2=log2,
        spread=_spread,
        most_labels=_MOST_LABELS,
    )


def _spread(heights: Sequence[float]) -> list[float]:
    """Gives each label of a column a row of its own, as near to its height as there is room for. They are in order."""
    rows: list[float] = []
    for height in heights:
        rows.append(max(height, rows[-1] + _LABEL_HEIGHT) if rows else height)
    return [min(row, _LOWEST_LABEL - _LABEL_HEIGHT * (len(rows) - 1 - at)) for at, row in enumerate(rows)]


def _listing(kernel: KernelProfile) -> list[Line]:
    """Lists the source lines that took time, each among its neighbours."""
    lines = {(line.file, line.number): line for line in kernel.lines}
    texts = source_lines(kernel.source.rstrip())
    for line in kernel.lines:
        if line.file == SOURCE_NAME and kernel.source:
            for number in range(
                max(1, line.number - _CONTEXT_LINES), min(len(texts), line.number + _CONTEXT_LINES) + 1
            ):
                lines.setdefault((line.file, number), Line(line.file, number, texts[number - 1], {}))
    return [lines[place] for place in sorted(lines, key=lambda place: (not place[0], place))]
