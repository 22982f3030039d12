"""Sums the records of launches for each kernel, and says what bounds it."""

import collections
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oclfpga.backend.kernel_info import ScalarRegion
from oclfpga.hw.boards.description import SDRAM_CLOCK_RATIO, Board
from oclfpga.hw.boards.energy import REFERENCE_BOARD, energy_parts
from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.registers import BEAT_BYTES, Counter
from oclfpga.hw.soc import Soc
from oclfpga.runtime.messages import SOURCE_NAME
from oclfpga.runtime.tools.profile.advice import Advice, advise

_SATURATED = 0.75  # the share of the bus, the FPUs or the lanes at which it counts as the bound

# Each cycle of each core is of one kind. Lists of cycles have this order, without idle.
KINDS = {
    "issue": Counter.INSTRUCTIONS,
    "operand": Counter.STALL_OPERAND,
    "memory": Counter.STALL_MEMORY,
    "branch": Counter.STALL_BRANCH,
    "fetch": Counter.STALL_FETCH,
    "idle": Counter.IDLE,
}
BUSY_KINDS = list(KINDS)[:-1]
_BOUNDS = {
    "issue": "instruction issue: {instructions:,.1f} instructions for each work-item",
    "operand": "the latency of arithmetic: results are needed too soon",
    "memory": "memory latency: scattered accesses, atomics or fences",
    "branch": "mispredicted branches and calls",
    "fetch": "instruction cache misses: the code is large or runs too briefly",
    "idle": "idle cores: too little work, or too few or uneven work-groups",
}


@dataclass(frozen=True)
class LaunchRecord:
    kernel: str
    program: str  # a hash
    source: str  # with a program's first launch only
    stored_lines: dict[str, str]  # likewise; by `file:line`, with macros expanded, for where there is no source
    block: list[int]
    block_reason: str
    scalar_regions: list[dict[str, Any]]  # the fields of each `ScalarRegion`
    remarks: Mapping[str, Sequence[str]]  # those of `KernelInfo`; only with a kernel's longest launch so far
    row_items: int  # the work-items along dimension 0 that can share vectors, or 0 if the kernel is scalar
    work_items: int
    cycles: int
    counters: dict[str, int]
    lines: dict[str, list[int]]  # by `file:line`, or "" for code that has no line
    sample_cycles: int
    timeline: list[list[list[int]]]  # by core and sample; only with a kernel's longest launch so far


@dataclass(frozen=True)
class Line:
    file: str  # "" for the code that starts work-groups, and for the C library
    number: int
    text: str
    core_cycles: dict[str, int]

    @property
    def total(self) -> int:
        return sum(self.core_cycles.values())


@dataclass(frozen=True)
class KernelProfile:
    name: str
    launches: int
    work_items: int
    cycles: int
    seconds: float
    estimated_joules: dict[str, float]  # by coefficient; empty if the board has none
    core_cycles: dict[str, int]  # by kind; they add up to `cycles` times the cores
    counters: dict[str, int]
    memory_bytes: int
    bus_use: float
    fpu_use: float
    lane_use: float  # the share of the cycles in which the lanes worked
    lane_fill: float  # the share of the lanes that had an active element in those cycles
    bound: str
    advice: list[Advice]
    block: list[int]
    block_reason: str
    scalar_regions: list[ScalarRegion]
    lines: list[Line]
    source: str
    sample_cycles: int
    timeline: list[list[list[int]]]  # of the longest launch

    @property
    def estimated_microjoules(self) -> str:
        return f"{sum(self.estimated_joules.values()) * 1e6:,.0f}" if self.estimated_joules else "-"

    @property
    def operations(self) -> int:
        """The roofline's work: the FPUs' operations, and the elements of every vector instruction."""
        return self.counters["fpu_operations"] + self.counters["lane_elements"]

    def share(self, core_cycles: int) -> float:
        return core_cycles / sum(self.core_cycles.values())


def peak_bytes_a_cycle(board: Board | None) -> int:
    """The most bytes that the memory can read and write together in a cycle."""
    return board.sdram.word_bytes * SDRAM_CLOCK_RATIO if board and board.sdram else BEAT_BYTES


def peak_operations_a_cycle(soc: Soc) -> int:
    """Each core has an FPU beside its lanes."""
    return soc.cores * (1 + soc.lanes)


def summarise(records: Path, soc: Soc, board: Board | None) -> list[KernelProfile]:
    """Sum the records of launches into a profile of each kernel, the slowest first."""
    kernels: dict[tuple[str, str], list[LaunchRecord]] = {}
    firsts: dict[str, LaunchRecord] = {}
    with records.open() as file:
        entries = (json.loads(line) for line in file if line.endswith("\n"))
        for record in (LaunchRecord(**entry) for entry in entries if "kernel" in entry):
            kernels.setdefault((record.program, record.kernel), []).append(record)
            firsts.setdefault(record.program, record)
    profiles = [_kernel(launches, firsts[program], soc, board) for (program, _), launches in kernels.items()]
    return sorted(profiles, key=lambda profile: -profile.cycles)


def _kernel(launches: list[LaunchRecord], first: LaunchRecord, soc: Soc, board: Board | None) -> KernelProfile:
    counters: collections.Counter[str] = collections.Counter()
    places: dict[str, collections.Counter[str]] = {}
    for launch in launches:
        counters.update(launch.counters)
        for place, counts in launch.lines.items():
            places.setdefault(place, collections.Counter()).update(dict(zip(BUSY_KINDS, counts, strict=True)))
    cycles = sum(launch.cycles for launch in launches)
    core_cycles = {kind: sum(counts[kind] for counts in places.values()) for kind in BUSY_KINDS}
    core_cycles["idle"] = max(0, cycles * soc.cores - sum(core_cycles.values()))
    memory_bytes = (counters["read_beats"] + counters["write_beats"]) * BEAT_BYTES
    bus_use = memory_bytes / (cycles * peak_bytes_a_cycle(board))
    fpu_use = counters["fpu_operations"] / (cycles * soc.cores)
    lane_use = counters["lane_beats"] / (cycles * soc.cores)
    rated = board or load_board(REFERENCE_BOARD)
    totals = {Counter[name.upper()]: count for name, count in counters.items()}
    totals[Counter.INSTRUCTIONS] = core_cycles["issue"]
    longest = max(launches, key=lambda launch: launch.cycles)
    lane_fill = counters["lane_elements"] / (counters["lane_beats"] * soc.lanes) if lane_use else 0.0
    work_items = sum(launch.work_items for launch in launches)
    return KernelProfile(
        name=longest.kernel,
        launches=len(launches),
        work_items=work_items,
        cycles=cycles,
        seconds=cycles / soc.clock_mhz / 1e6,
        estimated_joules=energy_parts(rated, soc, cycles, totals) if rated.energy else {},
        core_cycles=core_cycles,
        counters=dict(counters),
        memory_bytes=memory_bytes,
        bus_use=bus_use,
        fpu_use=fpu_use,
        lane_use=lane_use,
        lane_fill=lane_fill,
        bound=_bound(core_cycles, bus_use, fpu_use, lane_use).format(
            bytes=memory_bytes / work_items,
            fpu=counters["fpu_operations"] / work_items,
            lanes=counters["lane_elements"] / work_items,
            instructions=core_cycles["issue"] / work_items,
        ),
        advice=advise(places, longest.remarks, longest.row_items, lane_fill),
        block=longest.block,
        block_reason=longest.block_reason,
        scalar_regions=[ScalarRegion(**region) for region in longest.scalar_regions],
        lines=_lines(places, first),
        source=first.source,
        sample_cycles=longest.sample_cycles,
        timeline=longest.timeline,
    )


def _bound(core_cycles: dict[str, int], bus_use: float, fpu_use: float, lane_use: float) -> str:
    if bus_use >= _SATURATED:
        return "memory bandwidth: {bytes:,.1f} bytes for each work-item"
    if fpu_use >= _SATURATED:
        return "the FPUs: {fpu:,.1f} operations for each work-item"
    if lane_use >= _SATURATED:
        return "the lanes: {lanes:,.1f} operations for each work-item"
    return _BOUNDS[max(core_cycles, key=core_cycles.__getitem__)]


def _lines(places: dict[str, collections.Counter[str]], first: LaunchRecord) -> list[Line]:
    texts = {SOURCE_NAME: source_lines(first.source)}
    lines = []
    for place, counts in places.items():
        file, _, digits = place.rpartition(":")
        if file not in texts:
            texts[file] = source_lines(Path(file).read_text(errors="replace")) if Path(file).is_file() else []
        number = int(digits or 0)
        text = "".join(texts[file][number - 1 : number]) or first.stored_lines.get(place, "")
        lines.append(Line(file, number, text, dict(counts)))
    return sorted(lines, key=lambda line: (line.file, line.number))


def source_lines(text: str) -> list[str]:
    """Split a source into lines as a C compiler counts them."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
