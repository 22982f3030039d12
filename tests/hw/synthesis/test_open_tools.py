import pytest

from oclfpga.hw.synthesis import open_tools
from oclfpga.hw.synthesis.open_tools import Design, Family, SynthesisError


@pytest.mark.parametrize(("log", "tries"), [("yosys.wasm!abc::Gia_ManVerifyWithBoxes(", 2), ("ERROR: syntax", 1)])
def test_only_a_crash_of_abcs_check_is_mapped_again(tmp_path, monkeypatch, log, tries):
    scripts = []

    def yosys(design, directory, reading, commands):
        scripts.append(commands)
        (directory / "yosys.log").write_text(log)
        raise SynthesisError("yosys failed")

    monkeypatch.setattr(open_tools, "_yosys", yosys)
    with pytest.raises(SynthesisError):
        open_tools.synthesise(Design([], "top", compact=True), Family.ECP5, tmp_path)
    assert [script.count("&mfs") for script in scripts] == [4, 2][:tries]
