import json
import re
from dataclasses import replace

import pytest

from oclfpga.hw.boards.extras import Extras
from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.boards.sources import SYSTEM_MODULE, system_files
from oclfpga.hw.simulation.verilator import run_tool
from testkit.board.simulation import BOARD, SOC


@pytest.mark.parametrize(("image", "has_extras"), [(b"", False), (b"a program", False), (b"", True)])
@pytest.mark.parametrize("board", [BOARD, load_board("colorlight-i9")], ids=lambda board: board.name)
def test_verilator_has_no_warning(tmp_path, board, image, has_extras):
    soc, extras = replace(board.with_memory(SOC), user_ports=has_extras), Extras(starts_from_flash=has_extras)
    files = system_files(board, soc, tmp_path, image, extras)
    assert (
        run_tool(["verilator", "--lint-only", "-Wall", "--quiet", "--top-module", SYSTEM_MODULE, *files], tmp_path)
        == ""
    )


def test_a_design_without_the_ports_or_the_flash_has_none_of_their_modules(tmp_path):
    files = system_files(BOARD, SOC, tmp_path)
    run_tool(["verilator", "--json-only", "--Mdir", ".", "--top-module", SYSTEM_MODULE, *files], tmp_path)
    modules = {
        each["origName"] for each in json.loads((tmp_path / f"V{SYSTEM_MODULE}.tree.json").read_text())["modulesp"]
    }
    assert "oclfpga_shared_port" in modules
    assert not [name for name in modules if re.search("user|stream|flash", name)]
