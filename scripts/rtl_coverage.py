"""Run tests on simulators that count RTL lines, and list what never ran. The arguments go to pytest.

A point is a block or one side of a branch, and a line is covered when all its points ran in some instance.
Verilator counts a branch at its end, so one that ends in `return` always reads zero, and is left out.
The exit status is 1 if a test fails or under 95% of the lines are covered.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from oclfpga.hw.sources import RTL_DIRECTORY

TESTS = ["tests/hw/rtl", "tests/runtime/driver/test_driver.py", "--ignore=tests/hw/rtl/test_cocotb.py"]
LOWEST_PERCENT = 95


def read_points(directory: Path) -> Counter[tuple[str, int, str, str]]:
    """Counts by file name, line, column and kind. Verilator writes C '\\1key\\2value...' COUNT for each point."""
    points: Counter[tuple[str, int, str, str]] = Counter()
    for file in directory.iterdir():
        for text, count in re.findall(r"^C '(.*)' (\d+)$", file.read_text(), re.MULTILINE):
            keys = dict(field.split("\2") for field in text.split("\1")[1:])
            points[Path(keys["f"]).name, int(keys["l"]), keys["n"], keys["o"]] += int(count)
    return points


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-m", "pytest", "-q", *(sys.argv[1:] or TESTS)]
        status = subprocess.run(command, env=os.environ | {"OCLFPGA_COVERAGE": directory}).returncode
        points = read_points(Path(directory))

    texts = {path.name: path.read_text().splitlines() for path in RTL_DIRECTORY.rglob("*.sv")}
    lines = {(name, line) for name, line, _, _ in points if name in texts}
    never = {(name, line): kind for (name, line, _, kind), count in points.items() if name in texts and not count}
    uncountable = {(name, line) for name, line in never if re.search(r"\breturn\b", texts[name][line - 1])}
    for (name, line), kind in sorted(never.items()):
        remark = "cannot be counted" if (name, line) in uncountable else f"{kind} never ran"
        print(f"{name}:{line}: {remark}: {texts[name][line - 1].strip()}")
    print("No points in", ", ".join(sorted(set(texts) - {name for name, _ in lines})))
    covered, countable = len(lines) - len(never), len(lines) - len(uncountable)
    percent = 100 * covered / max(countable, 1)
    print(f"{covered} of {countable} lines are covered: {percent:.1f}%. {len(uncountable)} more cannot be counted.")
    return 1 if status or percent < LOWEST_PERCENT else 0


if __name__ == "__main__":
    sys.exit(main())
