"""`oclfpga synth`. Most tests put a model of sizes and delays in place of the tools, which take minutes."""

import json
import stat
import sys

import pytest

from oclfpga.cli.main import main
from oclfpga.hw.boards import keys
from oclfpga.hw.boards.loader import board_names
from oclfpga.hw.soc import KIB, MIB, Soc
from oclfpga.hw.synthesis import open_tools
from oclfpga.hw.synthesis.open_tools import CriticalPath, Timing, Usage
from testkit.board import power_up
from testkit.command import ROOT, oclfpga

EXAMPLES = ROOT / "examples"
ETHERNET = ("ethernet_rx_clock", "ethernet_rx_clock")


class Tools:
    def __init__(self):
        self.delays = {("clk", "clk"): 18.0, ("fast_clk", "fast_clk"): 4.0, ("clk", "fast_clk"): 6.0}
        self.cores_tried, self.seeds_tried = [], []
        self.luck = {}  # the nanoseconds that a seed adds

    def synthesise(self, design, family, directory):
        package = design.files[0].read_text()
        cores, scratchpad = (
            int(package.split(f" {name} = ")[1].split(";")[0]) for name in ("Cores", "DeviceScratchpadBytes")
        )
        luts, block_rams = 10_000 if "DeviceFpu = 1'b1" in package else 7000, 13 + scratchpad // (2 * KIB)
        if design.top == "oclfpga_tile":
            return Usage(luts, 0, 2000, block_rams, 8)
        self.cores_tried.append(cores)
        return Usage(10_000 + cores * (luts + 1400), 0, 3000 + cores * 2000, 23 + cores * block_rams, 4 + cores * 8)

    def route(self, directory, mhz, part, pins, seed):
        assert part[1:] == ["--package", "CABGA381", "--speed", "6"]
        if ETHERNET in self.delays:
            assert 'FREQUENCY PORT "ethernet_rx_clock" 125 MHZ;' in pins.read_text()
        else:
            assert 'LOCATE COMP "sdram_dq[15]" SITE "J17";' in pins.read_text()
        self.seeds_tried.append(seed)
        delays = {clocks: delay + self.luck.get(seed, 0) for clocks, delay in self.delays.items()}
        paths = [CriticalPath(*clocks, delay, [(delay, "-".join(clocks))]) for clocks, delay in delays.items()]
        return Timing({sink: 1000 / delay for (source, sink), delay in delays.items() if source == sink}, paths, 55_555)

    def pack(self, directory):
        (directory / "packed").write_text("bits")
        return directory / "packed"


@pytest.fixture
def tools(monkeypatch):
    tools = Tools()
    for name in ("synthesise", "route", "pack"):
        monkeypatch.setattr(open_tools, name, getattr(tools, name))
    return tools


@pytest.fixture
def out(tmp_path):
    return tmp_path / "it's $out"


@pytest.fixture
def synth(tools, out, tmp_path, monkeypatch):
    """Gives 0, or the error's text. A shipped board has the keys of `best` in place of the SoC that it names."""

    def run(*arguments, board="ulx3s-85f", best=""):
        if board in board_names():
            (tmp_path / f"{board}.toml").write_text(f'version = 1\nbase = "{board}"\n[soc]\n{best}\n')
            board = str(tmp_path / f"{board}.toml")
        monkeypatch.setattr(sys, "argv", ["oclfpga", "synth", "--board", board, "-o", *map(str, (out, *arguments))])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code

    return run


def report(folder):
    return json.loads((folder / "report.json").read_text())


def test_the_report_and_the_files(synth, out, capsys):
    assert synth() == 0
    assert {"version": 1, "cores": 4, "luts": 55_555, "fmax_mhz": 55.56}.items() <= report(out).items()
    assert Soc.load(out / "soc.toml") == Soc(memory_bytes=32 * MIB)
    assert (out / "oclfpga.bit").read_text() == "bits"
    printed = capsys.readouterr()
    assert "LUTs 55,555 83,640 66%" in " ".join(printed.out.split()) and "placing and routing" in printed.err


@pytest.mark.parametrize(
    ("kernels", "board", "expected", "tried"),
    [
        (["vecadd"], "ulx3s-85f", (4, True, 2 * KIB), [1, 5, 4]),
        (["histogram"], "ulx3s-85f", (6, False, 2 * KIB), [1, 7, 6]),
        (["histogram", "reduce"], "ulx3s-45f", (2, True, 32 * KIB), [1, 2]),
    ],
)
def test_kernels_size_the_soc(synth, tools, out, kernels, board, expected, tried):
    assert synth(*(EXAMPLES / f"{name}.cl" for name in kernels), board=board) == 0
    soc = Soc.load(out / "soc.toml")
    assert ((soc.cores, soc.fpu, soc.local_bytes), tools.cores_tried) == (expected, tried)


def test_cores_given_are_kept(synth, out):
    assert synth("--cores", 2, EXAMPLES / "histogram.cl") == 0
    assert Soc.load(out / "soc.toml") == Soc(cores=2, memory_bytes=32 * MIB)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], (2, 8, 40)),
        (["--mhz", 45], (2, 8, 45)),
        (["--cores", 4], (4, 0, 50)),
        (["--lanes", 4], (4, 4, 50)),
        ([EXAMPLES / "vecadd.cl"], (2, 8, 40)),
        (["--lanes", 4, EXAMPLES / "vecadd.cl"], (4, 4, 50)),
        (["scalar.cl"], (6, 0, 50)),
        ([EXAMPLES / "histogram.cl"], (2, 8, 40)),  # only its short last loop is scalar
        (["scalar.cl", EXAMPLES / "matmul.cl"], (2, 8, 40)),
    ],
)
def test_a_boards_best_soc_stays_unless_options_or_kernels_want_another(synth, out, monkeypatch, arguments, expected):
    monkeypatch.chdir(out.parent)
    (out.parent / "scalar.cl").write_text("kernel void k(global int *p) { while (atomic_xchg(p, 1)); }")
    assert synth(*arguments, best="cores = 2\nlanes = 8\nclock_mhz = 40") == 0
    soc = Soc.load(out / "soc.toml")
    assert (soc.cores, soc.lanes, soc.clock_mhz) == expected and report(out)["lanes"] == soc.lanes


def test_advice_keeps_the_lanes(synth):
    advice = synth(board="ulx3s-45f", best="cores = 3\nlanes = 8").splitlines()
    assert advice[1:3] == ["  --cores 2 --lanes 8", "  --cores 3 --lanes 4"] and "fpu" not in "".join(advice)


def test_a_design_far_too_large_is_not_synthesised_whole(synth, tools):
    assert "it needs about 171,400 LUTs, and can have 79,458; about 551 block RAMs" in synth("--cores", 16)
    assert tools.cores_tried == [1]


def test_a_failure_keeps_the_soc_file_that_was_edited_in_place(synth, out):
    assert synth() == 0
    (out / "soc.toml").write_text(edited := "version = 1\ncores = 9  # mine\n")
    assert "does not fit" in synth("--soc", out / "soc.toml")
    assert (out / "soc.toml").read_text() == edited and not (out / "oclfpga.bit").exists()


def test_a_design_that_does_not_fit(synth):
    assert synth("--cores", 3, board="ulx3s-45f").splitlines() == [
        "oclfpga: a 3-core SoC does not fit ulx3s-45f: it needs about 44,200 LUTs, and can have 41,655; "
        "about 122 block RAMs, and can have 108. Try:",
        "  --cores 2",
        "  a --soc file with fpu = false",
        "  a --soc file with smaller local_bytes, stack_bytes, icache_bytes or dcache_bytes",
        "  a larger FPGA",
    ]


@pytest.mark.parametrize(
    ("clocks", "delay", "reached", "slower"),
    [
        (("clk", "clk"), 21, 47.62, 45),
        (("fast_clk", "fast_clk"), 12, 41.67, 40),
        (("fast_clk", "clk"), 10.1, 49.50, 45),
    ],
)
def test_missed_timing_leaves_no_bitstream(synth, tools, out, clocks, delay, reached, slower):
    assert synth() == 0
    tools.delays[clocks] = delay
    message = synth()
    assert f"reaches {reached:.2f} MHz, and needs 50; its slowest path ends at {'-'.join(clocks)}" in message
    assert f"--mhz {slower}" in message and not (out / "oclfpga.bit").exists()
    assert synth("--mhz", slower) == 0


@pytest.mark.parametrize(
    ("luck", "tried", "passes"),
    [({}, [1], True), ({1: 3}, [1, 2], True), ({1: 3, 2: 2.1, 3: 3}, [1, 2, 3], False), ({1: 5}, [1], False)],
)
def test_a_near_miss_is_placed_again(synth, tools, out, luck, tried, passes):
    tools.luck = luck
    assert (synth() == 0, (out / "oclfpga.bit").exists()) == (passes, passes)
    assert tools.seeds_tried == tried and report(out)["seed"] == tried[-1]


@pytest.mark.parametrize(
    ("board", "arguments", "message"),
    [
        ("ulx4", [], "there is no board 'ulx4'; choose from arty-a7-100"),
        ("arty-a7-35", [], "the open tools build for ECP5 parts"),
        ("ulx3s-85f", ["--mhz", 53], "the PLL makes only 12, 13, 14, 15, 16, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65"),
        ("ulx3s-85f", ["--mhz", 75], "the UART and SDRAM of ulx3s-85f need 12 to 66"),
        ("ulx3s-85f", ["absent.cl"], "absent.cl: No such file"),
        ("ulx3s-85f", ["--load", "--no-route"], "--load needs a bitstream"),
    ],
)
def test_what_is_refused_before_any_tool_runs(synth, tools, out, board, arguments, message):
    assert message in synth(*arguments, board=board)
    assert not tools.cores_tried and not out.exists()


def test_the_users_files_are_kept(synth, out):
    out.mkdir()
    (out / "soc.toml").write_text("mine")
    assert "soc.toml was not written by `oclfpga synth`" in synth()
    assert (out / "soc.toml").read_text() == "mine"


def test_load(synth, tools, out, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "apt-get install openfpgaloader" in synth("--load") and not tools.cores_tried
    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.arguments"\nexit $STATUS\n')
    loader.chmod(0o755)
    monkeypatch.setenv("STATUS", "0")
    assert synth("--load") == 0
    assert loader.with_suffix(".arguments").read_text().splitlines() == ["--board", "ulx3s", str(out / "oclfpga.bit")]
    monkeypatch.setenv("STATUS", "1")
    assert "is the board plugged in?" in synth("--load")


def test_a_program_for_power_up(synth, out, tmp_path):
    program = power_up.compile_squares(tmp_path / "squares")
    assert synth(program) == 0
    assert report(out)["starts_at_power_up"] and not report(out)["fpu"]
    (tmp_path / "tiny.toml").write_text('version = 1\nbase = "ulx3s-25f"\nfpga.block_rams = 8\n')
    assert "load it with `oclfpga run`" in synth(program, board=str(tmp_path / "tiny.toml"))


def small_soc(folder):
    sizes = dict.fromkeys(["local_bytes", "stack_bytes", "icache_bytes", "dcache_bytes", "host_dcache_bytes"], 2 * KIB)
    Soc(cores=1, fpu=False, **sizes).save(folder / "small.toml")
    return folder / "small.toml"


def test_yosys_takes_a_small_soc_to_its_netlist(tmp_path, out):
    result = oclfpga("synth", "--board", "ulx3s-25f", "--soc", small_soc(tmp_path), "--no-route", "-o", out)
    assert result.returncode == 0, result.stderr
    assert 5000 < report(out)["luts"] < 19_000 and report(out)["block_rams"] >= 8 and report(out)["dsps"] == 8
    cells = json.loads((out / "oclfpga-work" / "netlist.json").read_text())["modules"]["oclfpga_ecp5_top"][
        "cells"
    ].values()
    assert sum("syn_useioff" in cell["attributes"] for cell in cells) == 3 + 2 + 13 + 2 + 3 * 16  # the SDRAM's pins


@pytest.mark.full
def test_the_tools_take_a_small_soc_to_a_bitstream(tmp_path, out):
    result = oclfpga("synth", "--board", "ulx3s-25f", "--soc", small_soc(tmp_path), "--mhz", "40", "-o", out)
    assert result.returncode == 0, result.stderr
    assert report(out)["fmax_mhz"] >= 40 and b"Part: LFE5U-25F-6CABGA381" in (out / "oclfpga.bit").read_bytes()[:100]


def test_the_users_module_and_the_flash_get_their_pins(synth, out, capsys):
    assert synth("--rtl", EXAMPLES / "camera" / "oclfpga_user.sv", "--from-flash") == 0
    pins = (out / "oclfpga-work" / "pins.lpf").read_text()
    assert '"user_out[3]" SITE "H3"' in pins and '"flash_miso" SITE "V2"' in pins
    assert Soc.load(out / "soc.toml").user_ports and "oclfpga flash --board" in capsys.readouterr().out


def test_a_module_with_wrong_ports_is_refused_before_synthesis(synth, tools, tmp_path):
    (rtl := tmp_path / "mine.sv").write_text(
        "module oclfpga_user(input clk_i, output irq_o, inout [3:0] led, input other, input s_axis_tvalid,"
        " input [15:0] s_axis_tdata, input s_axis_tlast, input s_axis_tready); endmodule"
    )
    assert synth("--rtl", rtl).splitlines()[1:] == [
        "  it lacks `input rst_i`",
        "  `input [15:0] s_axis_tdata` must be `input [7:0] s_axis_tdata`",
        "  `input s_axis_tready` must be `output s_axis_tready`",
        "  `inout [3:0] led` must be `output [3:0] led`",
        "  other is not the SoC's, nor in the board's [user_pins]: led",
    ]
    rtl.write_text("module mine; endmodule")
    assert "cannot read a module oclfpga_user" in synth("--rtl", rtl)
    rtl.write_text("module oclfpga_user;\n  wire = ;\nendmodule")
    assert "  mine.sv:2: " in synth("--rtl", rtl)
    assert "needs a name of its own" in synth("--rtl", rtl.rename(tmp_path / "a; b.sv"))
    assert not tools.cores_tried


@pytest.fixture
def synth_i9(synth, tools, own_keys):
    tools.delays |= {ETHERNET: 7.5, (ETHERNET[0], "clk"): 30.0}
    return lambda *arguments: synth(*arguments, board="colorlight-i9", best="cores = 1")


def test_a_board_with_ethernet_gets_its_address_and_a_private_key(synth_i9, out, capsys):
    assert synth_i9("--address", "192.0.2.7") == 0
    key = keys.read_key("192.0.2.7")
    top = (out / "oclfpga-work" / "oclfpga_ecp5_top.v").read_text()
    assert f"64'h{int.from_bytes(key, 'little'):016x}" in top and f"'d{0xC0000207}" in top
    assert {"address": "192.0.2.7", "ethernet_fmax_mhz": 133.33, "fmax_mhz": 55.56}.items() <= report(out).items()
    assert [stat.S_IMODE((out / name).stat().st_mode) for name in ("oclfpga.bit", "oclfpga-work")] == [0o600, 0o700]
    printed = capsys.readouterr().out
    assert "--device udp:192.0.2.7 PROGRAM" in printed and key.hex() not in printed
    assert synth_i9("--address", "192.0.2.7") == 0 and keys.read_key("192.0.2.7") == key


def test_no_bitstream_is_made_if_ethernet_misses_its_clock(synth_i9, tools, out):
    tools.delays[ETHERNET] = 8.2
    assert "Ethernet's clock reaches 121.95 MHz, and needs 125. Try --seed 4" in synth_i9()
    assert tools.seeds_tried == [1, 2, 3] and not (out / "oclfpga.bit").exists()


@pytest.mark.parametrize("address", ["", "board.example", "192.0.2.7:5", "../x", "127.0.0.1", "224.0.0.1", "0.0.0.0"])
def test_what_is_no_address_for_a_board(synth_i9, address):
    assert "the address" in synth_i9("--address", address)


def test_an_address_needs_ethernet(synth):
    assert "has no [ethernet] table" in synth("--address", "192.0.2.7")
