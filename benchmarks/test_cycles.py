"""Fails when a benchmark's cycle count drifts from test_cycles.cycles.json. `--ocl-update-cycles` accepts it."""

from contextlib import closing

import pytest

from oclfpga.runtime.in_process import queue_on
from oclfpga.runtime.links.devices import open_link
from testkit.links import require

from .broad import BROAD, short_rows
from .collectives import COLLECTIVES
from .peers import PEERS
from .unseen import UNSEEN


@pytest.fixture
def ocl_queue(request):
    """On a simulator of its own, as in the tables."""
    [(device, soc)] = request.param
    require(soc.target, device)
    with closing(open_link(device, soc)) as link:
        yield queue_on(link, "rtl")


@pytest.mark.ocl(target=["microblaze-v", "microblaze"])
@pytest.mark.parametrize("name", PEERS)
def test_peers(name, ocl_queue, ocl_cycles):
    ocl_cycles(PEERS[name].make(PEERS[name].size).run(ocl_queue))


@pytest.mark.parametrize("name", BROAD | UNSEEN)
def test_broad(name, ocl_queue, ocl_cycles):
    ocl_cycles((BROAD | UNSEEN)[name]().run(ocl_queue))


@pytest.mark.parametrize("name", COLLECTIVES)
def test_scans(name, ocl_queue, ocl_cycles):
    ocl_cycles(COLLECTIVES[name]().run(ocl_queue))


def test_short_rows(ocl_queue, ocl_cycles):
    ocl_cycles(short_rows().run(ocl_queue))
