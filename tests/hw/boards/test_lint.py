import json
import re
from dataclasses import replace

import pytest

from oclfpga.hw.boards.extras import Extras
from oclfpga.hw.boards.sources import SYSTEM_MODULE, board_files
from oclfpga.hw.simulation.verilator import run_tool
from testkit.board.simulation import BOARD, SOC


@pytest.mark.parametrize(("image", "has_extras"), [(b"", False), (b"a program", False), (b"", True)])
def test_verilator_has_no_warning(tmp_path, image, has_extras):
    soc, extras = replace(SOC, user_ports=has_extras), Extras(starts_from_flash=has_extras)
    files = [file for file in board_files(BOARD, soc, tmp_path, image, extras) if file.suffix == ".sv"]
    assert (
        run_tool(["verilator", "--lint-only", "-Wall", "--quiet", "--top-module", SYSTEM_MODULE, *files], tmp_path)
        == ""
    )


def test_a_design_without_the_ports_or_the_flash_has_none_of_their_modules(tmp_path):
    files = [file for file in board_files(BOARD, SOC, tmp_path) if file.suffix == ".sv"]
    run_tool(["verilator", "--json-only", "--Mdir", ".", "--top-module", SYSTEM_MODULE, *files], tmp_path)
    modules = {
        each["origName"] for each in json.loads((tmp_path / f"V{SYSTEM_MODULE}.tree.json").read_text())["modulesp"]
    }
    assert "oclfpga_shared_port" in modules
    assert not [name for name in modules if re.search("user|stream|flash", name)]
