"""The pytest plugin: a queue on each chosen device, and cycle counts checked against stored figures.

pytest loads this for every project in the environment, so the runtime is imported only by the fixtures.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    import pyopencl

FIGURES_VERSION = 1
OTHER_PLATFORM = "platform:"

_CHOICES = {
    "device": f"emu (the default), rtl, rtl:BOARD, serial:PORT, udp:HOST, litex:HOST, or {OTHER_PLATFORM}NAME for "
    "another OpenCL platform; emu+emu is one context with two devices",
    "target": "microblaze-v (the default) or microblaze",
    "cores": "device cores (4 by default)",
    "lanes": "vector lanes of each core (none by default)",
    "soc": "SoC files",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("oclfpga")
    for name, meaning in _CHOICES.items():
        group.addoption(f"--ocl-{name}", metavar="A,B", help=f"run tests on each of these: {meaning}")
        parser.addini(f"ocl_{name}", f"default for --ocl-{name}")
    group.addoption("--ocl-update-cycles", action="store_true", help="store the measured cycle counts")
    parser.addini("ocl_cycles_tolerance", "the fraction by which a cycle count may drift", default="0.02")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "ocl(device, target, cores, lanes, soc): a value or a list each, over options")


def _chosen(metafunc: pytest.Metafunc, name: str) -> list[Any]:
    for marker in metafunc.definition.iter_markers("ocl"):
        if name in marker.kwargs:
            value = marker.kwargs[name]
            return list(value) if isinstance(value, list | tuple) else [value]
    if name == "device" and "ocl_cycles" in metafunc.fixturenames:
        return ["rtl"]
    option, default = metafunc.config.getoption(f"ocl_{name}"), metafunc.config.getini(f"ocl_{name}")
    values = [value.strip() for value in (option or default).split(",") if value.strip()]
    if name == "soc":
        folder = metafunc.config.invocation_params.dir if option else metafunc.config.rootpath
        return [folder / value for value in values] or [None]
    return [int(value) if name in ("cores", "lanes") and value.isdecimal() else value for value in values] or [None]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "ocl_queue" not in metafunc.fixturenames:
        return
    from oclfpga.hw.soc import SocError
    from oclfpga.runtime.links.base import LinkError
    from oclfpga.runtime.links.devices import parse_devices, require_distinct
    from oclfpga.runtime.settings import choose_soc

    setups: dict[str, object] = {}
    for device, target, cores, lanes, file in product(*(_chosen(metafunc, name) for name in _CHOICES)):
        device = device or "emu"
        if device.startswith(OTHER_PLATFORM):
            setups[device] = [(device, None)]
            continue
        try:
            require_distinct(specs := parse_devices(device))
            socs = [choose_soc(file and Path(file), target, cores, lanes, spec.board()) for spec in specs]
        except (LinkError, SocError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        soc = socs[0]
        name = f"{device}-{soc.target}-{soc.cores}" + (f"x{soc.lanes}" if soc.lanes else "")
        name += f"-{Path(file).stem}" if file else ""
        setups[name] = [(str(spec.anchored()), soc) for spec, soc in zip(specs, socs, strict=True)]
    metafunc.parametrize("ocl_queue", list(setups.values()), ids=list(setups), indirect=True)


@pytest.fixture
def ocl_queue(request: pytest.FixtureRequest) -> pyopencl.CommandQueue:
    """A PyOpenCL queue with profiling, in a context of its own. The test runs once for each chosen device."""
    from oclfpga.runtime.in_process import close_device, open_queues, profiling_queue, queues_on
    from oclfpga.runtime.links.base import LinkError
    from oclfpga.runtime.links.devices import parse_device

    first, _ = request.param[0]
    if first.startswith(OTHER_PLATFORM):
        return profiling_queue(_device_of_platform(first.removeprefix(OTHER_PLATFORM)))
    specs = [(parse_device(device), soc) for device, soc in request.param]
    try:
        if not ("ocl_cycles" in request.fixturenames and all(spec.counts_cycles for spec, _ in specs)):
            return open_queues(*request.param)[0]
        # On a shared device, earlier tests would move the counts.
        queues = queues_on([(spec.open(soc), spec.kind) for spec, soc in specs])
    except LinkError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    for queue in queues:
        request.addfinalizer(partial(close_device, queue))
    return queues[0]


@pytest.fixture
def ocl_queues(ocl_queue: pyopencl.CommandQueue) -> list[pyopencl.CommandQueue]:
    """A queue on each device of `ocl_queue`'s context, as with `--ocl-device emu+emu`. The first is `ocl_queue`."""
    from oclfpga.runtime.in_process import profiling_queue

    return [ocl_queue, *(profiling_queue(device, ocl_queue.context) for device in ocl_queue.context.devices[1:])]


def _device_of_platform(name: str) -> pyopencl.Device:
    import pyopencl

    for platform in pyopencl.get_platforms():
        if name.lower() in platform.name.lower():
            return platform.get_devices()[0]
    pytest.fail(f"no OpenCL platform has {name!r} in its name", pytrace=False)


@pytest.fixture
def ocl_cycles(request: pytest.FixtureRequest, ocl_queue: pyopencl.CommandQueue) -> Callable[..., int]:
    """`ocl_cycles(event, name="", tolerance=None)` compares a kernel's cycles on `rtl` with the stored figure."""
    from oclfpga.runtime.in_process import cycles
    from oclfpga.runtime.links.devices import parse_device

    for device, _ in request.node.callspec.params["ocl_queue"]:
        if device.startswith(OTHER_PLATFORM) or not parse_device(device).counts_cycles:
            pytest.fail(f"ocl_cycles needs the device rtl, since {device} does not count cycles", pytrace=False)
    path = request.path.with_suffix(".cycles.json")
    checked: set[str] = set()

    def check(event: pyopencl.Event, name: str = "", tolerance: float | None = None) -> int:
        __tracebackhide__ = True
        key = f"{request.node.nodeid.partition('::')[2]} {name}".strip()
        if key in checked:
            pytest.fail("give each cycle count of a test its own name")
        checked.add(key)
        measured = cycles(event)
        if request.config.getoption("ocl_update_cycles"):
            _store_figure(path, key, measured)
        expected = _load_figures(path).get(key)
        if expected is None:
            pytest.fail(f"{path.name} has no figure for {key}; store {measured} cycles with --ocl-update-cycles")
        allowed = float(request.config.getini("ocl_cycles_tolerance")) if tolerance is None else tolerance
        if abs(measured - expected) > allowed * expected:
            pytest.fail(
                f"{key} took {measured} cycles, {measured / expected - 1:+.1%} from the {expected} in {path.name}; "
                f"the tolerance is {allowed:.1%}. Accept it with --ocl-update-cycles"
            )
        return measured

    return check


def _load_figures(path: Path) -> dict[str, int]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == FIGURES_VERSION:
            return dict(stored["cycles"])
    except (ValueError, KeyError, TypeError):
        pass
    pytest.fail(f"{path} is not a version {FIGURES_VERSION} file of cycle counts", pytrace=False)


def _store_figure(path: Path, key: str, cycles: int) -> None:
    """Stores one cycle count. Several xdist workers may do so at once, and read the file meanwhile."""
    import fcntl
    import os

    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        figures = dict(sorted((_load_figures(path) | {key: cycles}).items()))
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps({"version": FIGURES_VERSION, "cycles": figures}, indent=2) + "\n")
        partial.replace(path)
    finally:
        os.close(folder)
