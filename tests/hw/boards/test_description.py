import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oclfpga.hw.boards import ecp5
from oclfpga.hw.boards.description import BoardError
from oclfpga.hw.boards.loader import DIRECTORY, board_names, load_board
from oclfpga.hw.boards.sources import board_files
from oclfpga.hw.soc import MIB, Soc
from oclfpga.runtime.links.devices import parse_device

ULX3S = (DIRECTORY / "ulx3s-85f.toml").read_text()


def load(folder, text):
    path = Path(folder, "mine.toml")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_board(str(path))


def test_the_shipped_boards():
    assert {name: (load_board(name).fpga.part, load_board(name).memory_mib) for name in board_names()} == {
        "arty-a7-100": ("xc7a100tcsg324-1", 256),
        "arty-a7-35": ("xc7a35ticsg324-1L", 256),
        "colorlight-i9": ("LFE5U-45F-6BG381C", 8),
        **{f"ulx3s-{size}f": (f"LFE5U-{size}F-6BG381C", 32) for size in (12, 25, 45, 85)},
    }


def test_a_copy_as_an_editor_saves_it(tmp_path):
    folder = tmp_path / "it's $my boards"
    folder.mkdir()
    saved = b"\xef\xbb\xbf# caf\xe9\r\n" + ULX3S.rstrip().replace("\n", "\r\n").encode()
    assert load(folder, saved) == load(tmp_path, ULX3S)


@pytest.mark.parametrize("name", ["x.TOML", "x.Toml"])
def test_the_suffix_has_any_case(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(ULX3S)
    assert load_board(name).name == "x"
    assert str(parse_device(f"rtl:{name}").anchored()) == f"rtl:{tmp_path / name}"
    assert str(parse_device("rtl:ulx3s-85f").anchored()) == "rtl:ulx3s-85f"


@pytest.mark.parametrize(
    ("pins", "ports"),
    [
        ("", {"pulled_up[0]": "F1", "pulled_up[1]": "L2"}),
        ('held_high = ["F1"]', {"held_high[0]": "F1", "pulled_up[0]": "L2"}),
        ('leds = ["L2", "F1"]', {"leds[0]": "L2", "leds[1]": "F1"}),
    ],
)
def test_the_esp32s_pins_are_driven_only_when_a_file_asks(tmp_path, pins, ports):
    board = load(tmp_path, f'version = 1\nbase = "ulx3s-85f"\n[pins]\n{pins}\n')
    assert {port: pin for port, pin in board.ports() if pin in ("L2", "F1")} == ports
    top = board_files(board, board.with_memory(Soc()), tmp_path)[-1].read_text()
    widths = [int(highest) + 1 for highest in re.findall(r"input  wire \[(\d+):0\] pulled_up", top)]
    assert sum(widths) == sum(port.startswith("pulled_up") for port in ports)


@pytest.mark.parametrize(("line", "mhz"), [("", "2.4"), ("flash_mhz = 46", "19.4"), ("flash_mhz = 80", "62")])
def test_the_flash_is_never_read_too_fast(tmp_path, line, mhz):
    assert f"MCCLK_FREQ={mhz};" in ecp5.constraints(load(tmp_path, ULX3S.replace("flash_mhz = 50", line)))


def test_a_base_gives_what_a_file_leaves_out(tmp_path):
    board = load(tmp_path, 'version = 1\nbase = "ulx3s-45f"\nmemory_mib = 64\n[sdram]\ncolumn_bits = 10\n')
    assert (board.name, board.fpga.luts, board.sdram.row_bits) == ("mine", 43_848, 13)
    assert board.with_memory(Soc()).memory_bytes == 64 * MIB
    assert board.with_memory(Soc(memory_bytes=MIB)).memory_bytes == MIB


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version is 2, and must be 1"),
        ("version = 1", "", "version is missing"),
        ("version = 1", 'version = 1\nbase = "../x"', "there is no board '../x'; choose from arty-a7-100"),
        ("[clock]", "[clock", "not valid TOML"),
        ("dsps = 156", "", "fpga.dsps is missing"),
        ("dsps = 156", "dsp = 156", "unknown key 'fpga.dsp'; the keys there are part, luts"),
        ("dsps = 156", "dsps = true", "fpga.dsps must be a whole number from 1"),
        ("mhz = 25", "mhz = nan", "clock.mhz must be a number from 8 to 400, not nan"),
        ('"G2"', "'G2\"; X'", "clock.pin must be a name like 'G2'"),
        ('"ulx3s"', '"--help"', "loader must be a name like 'ulx3s'"),
        ('"U19", ', "", "sdram.pins has 16 of dq and 1 of dqm, and must have 16 and 2,"),
        ('"U19"', "19", "sdram.pins.dqm[0] must be a name"),
        ('"U19"', '"G2"', "pin G2 is given to clock and sdram_dqm[0]"),
        ("= true", "= 1", "pins.reset_active_high must be true or false"),
        ("row_bits = 13", "row_bits = 12", "sdram.pins.a has 13 pins, and sdram.row_bits is 12"),
        ("memory_mib = 32", "memory_mib = 64", "rows and columns make 32 MiB"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(BoardError, match=r"mine\.toml: .*" + re.escape(message)):
        load(tmp_path, ULX3S.replace(old, new, 1))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BoardError, match=r"none\.toml: No such file"):
        load_board(str(tmp_path / "none.toml"))


VALUES = ["0", "-1", "1", "10", "99.5", "200", "1e99", "inf", "true", '""', '"A1"', "[]", "[[]]", "{}", "1979-05-27"]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, ULX3S.count("\n") - 1), st.sampled_from(VALUES)), min_size=1, max_size=2))
def test_a_mutated_file_is_used_or_refused(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("board")
    lines = ULX3S.splitlines()
    for line, value in changes:
        lines[line] = f"{lines[line].partition('=')[0].strip('[]')} = {value}"
    try:
        board = load(folder, "\n".join(lines))
        assert all(file.exists() for file in board_files(board, board.with_memory(Soc()), folder))
        assert ecp5.nextpnr_part(board)
    except BoardError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("input_mhz", [12, 25, 27, 48, 100])
def test_the_pll_is_exact_and_within_its_limits(tmp_path, input_mhz):
    board = load(tmp_path, ULX3S.replace("mhz = 25", f"mhz = {input_mhz}"))
    assert ecp5.clock_rates(board)
    for mhz in ecp5.clock_rates(board):
        pll = ecp5.pll_for(board, mhz, 4)
        vco = input_mhz / pll.input_divider * pll.feedback_divider
        assert input_mhz / pll.input_divider >= 10 and 400 <= round(vco) <= 800
        assert (vco / pll.divider, vco / pll.fast_divider) == pytest.approx((mhz, 2 * mhz))
        assert (pll.fast_divider - pll.chip_delay / 8) / vco * 1000 == pytest.approx(4, abs=0.2)
        assert max(pll.divider, pll.feedback_divider, pll.fast_divider + pll.chip_delay // 8) <= 128
