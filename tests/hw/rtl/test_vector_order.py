"""A vector access may leave the memory that its base is in, and a scalar access there must still wait for it."""

import numpy as np
import pytest

from oclfpga.hw.registers import Fault
from oclfpga.hw.soc import SCRATCHPAD_BASE
from testkit.hardware import lanes
from testkit.hardware.bare import SNIPPET_DATA

OLD, NEW = 11, 22
EXTERNAL = SNIPPET_DATA + 16

# Only the second element is active. x5 is the base, x6 that element's address, x7 the distance, and v2 its offsets.
STORES = {"indexed": "vsuxei32.v v1, (x5), v2, v0.t", "strided": "vsse32.v v1, (x5), x7, v0.t"}
LOADS = {"indexed": "vluxei32.v v1, (x5), v2, v0.t", "strided": "vlse32.v v1, (x5), x7, v0.t"}

each_way = pytest.mark.parametrize(
    ("base", "target"), [(SCRATCHPAD_BASE, EXTERNAL), (EXTERNAL, SCRATCHPAD_BASE)], ids=["outwards", "inwards"]
)


def second_word(base, target, accesses):
    """Runs `accesses` twice, the second time from a warm cache. Their mask comes late, which holds the vector back."""
    ending = lanes.run(
        f"""
        li x2, {SNIPPET_DATA}; li x5, {base}; li x6, {target}; sub x7, x6, x5; li x8, {OLD}; li x9, {NEW}; li x3, 2
        vsetivli x0, 2, e32, m1, ta, mu; vid.v v3; vmul.vx v2, v3, x7
        1: vmv.v.x v1, x9; sw x8, 0(x6); fence
        vmul.vv v4, v3, v3; vmul.vv v4, v4, v4; vmseq.vi v0, v4, 1
        {accesses}
        addi x3, x3, -1; bnez x3, 1b
        """
    )
    assert ending.fault is Fault.NONE
    return np.frombuffer(ending.data, np.int32)[1]


@each_way
@pytest.mark.parametrize("kind", STORES)
def test_a_scalar_load_waits_for_a_vector_store(kind, base, target):
    assert second_word(base, target, f"{STORES[kind]}; lw x1, 0(x6); sw x1, 4(x2)") == NEW


@each_way
@pytest.mark.parametrize("kind", LOADS)
def test_a_scalar_store_waits_for_a_vector_load(kind, base, target):
    assert second_word(base, target, f"{LOADS[kind]}; sw x9, 0(x6); vse32.v v1, (x2)") == OLD
