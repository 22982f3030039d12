import pytest

from testkit.board import power_up
from testkit.command import ROOT, oclfpga

BOARDS = ["ulx3s-85f", "colorlight-i9"]


@pytest.mark.parametrize("board", BOARDS)
def test_the_first_line_is_a_device_that_runs_programs(board, own_keys):
    with power_up.simulated("--cores", "1", board=board) as device:
        result = oclfpga("run", "--device", device, ROOT / "examples" / "vecadd.py", "--size", "10")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.full
@pytest.mark.parametrize("board", BOARDS)
def test_a_program_starts_at_power_up(tmp_path, board, own_keys):
    with power_up.simulated("--cores", "1", power_up.compile_squares(tmp_path / "squares"), board=board) as device:
        while "still" in (result := oclfpga("console", device)).stderr:
            pass
    assert (result.returncode, result.stdout) == (power_up.STATUS, power_up.OUTPUT)


def test_what_cannot_be_simulated_is_refused(tmp_path):
    assert "has no [sdram] table" in oclfpga("simulate", "--board", "arty-a7-100").stderr
    assert "was not made by `oclfpga compile`" in oclfpga("simulate", "--board", "ulx3s-85f", tmp_path).stderr
