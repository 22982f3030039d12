"""Place and route SoCs on boards, and rewrite the table of configurations in docs/boards.md.

A configuration whose report.json is already in the output folder is not built again. Delete it to measure afresh.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from oclfpga.hw.boards.description import BoardError
from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.soc import Soc, Target
from oclfpga.hw.synthesis.bitstream import REPORT, Flow

PAGE = Path(__file__).parents[1] / "docs" / "boards.md"
HEADER = "| board | target | cores | FPU | LUTs | flip-flops | block RAMs | DSPs | highest clock |"

CONFIGURATIONS = [
    *((board, load_board(board).soc) for board in ("ulx3s-85f", "ulx3s-45f", "ulx3s-25f", "colorlight-i9")),
    ("ulx3s-85f", Soc()),
    ("ulx3s-85f", Soc(Target.MICROBLAZE)),
    ("ulx3s-85f", Soc(cores=1)),
    ("ulx3s-25f", Soc(cores=1, fpu=False, local_bytes=16384)),
]


def row(board: str, soc: Soc, output: Path) -> str:
    folder = output / f"{board}-{soc.target}-{soc.cores}x{soc.lanes}{'' if soc.fpu else '-integer'}"
    if not (folder / REPORT).exists():
        try:
            Flow(load_board(board), folder, lambda step: print(f"{folder.name}: {step}", flush=True)).build(soc)
        except BoardError as error:
            if not (folder / REPORT).exists():
                sys.exit(str(error))
            print(error)  # a missed clock still has its figures
    report = json.loads((folder / REPORT).read_text())
    sizes = [f"{report[name]:,}" for name in ("luts", "flip_flops", "block_rams", "dsps")]
    cores = f"{soc.cores}, with {soc.lanes} lanes" if soc.lanes else str(soc.cores)
    cells = [f"`{board}`", f"`{soc.target}`", cores, "yes" if soc.fpu else "no", *sizes]
    return f"| {' | '.join(cells)} | {report['fmax_mhz']:.1f} MHz |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", dest="output", type=Path, default=Path("build/configurations"))
    output = parser.parse_args().output
    table = "\n".join([HEADER, "|---" * 9 + "|", *(row(board, soc, output) for board, soc in CONFIGURATIONS)]) + "\n"
    print(table)
    PAGE.write_text(re.sub(rf"{re.escape(HEADER)}\n(\|.*\n)*", table, PAGE.read_text()))


if __name__ == "__main__":
    main()
