"""The lanes' additions to the scratchpad against NumPy, since QEMU 7.2 has dropped the draft Zvamo."""

import numpy as np
import pytest

from oclfpga.hw.registers import Fault
from oclfpga.hw.soc import SCRATCHPAD_BASE
from testkit.hardware import lanes
from testkit.hardware.bare import SNIPPET_DATA
from testkit.hardware.random_vector import ELEMENTS, VECTOR_BYTES


def model(table, bins, values, neighbour):
    """What one round of the program does to the table, and the vector that it leaves."""
    np.add.at(table, bins, values)
    seen = table[bins]
    table[neighbour] ^= 0x55
    np.add.at(table, bins[values < 0], seen[values < 0])
    table[bins[:5]] = values[:5]
    np.add.at(table, bins[:19], values[:19])
    return seen + table


@pytest.mark.parametrize("rounds", [200, pytest.param(8000, marks=pytest.mark.full)])
def test_sums_back_to_back_with_other_accesses(rounds):
    """Neighbours often share a word, and each kind of access comes just before and just after a sum."""
    rng = np.random.default_rng(0)
    bins = rng.integers(0, rng.choice([1, 2, 5, ELEMENTS], (rounds, 1)), (rounds, ELEMENTS), np.int32)
    values = rng.integers(-(2**31), 2**31, bins.shape, np.int32)
    ending = lanes.run(
        f"""
        li x2, {SNIPPET_DATA}; li x3, {rounds}; li x5, {SCRATCHPAD_BASE}
        vsetvli x1, x0, e32, m1, ta, mu; vmv.v.i v1, 0; vse32.v v1, (x5)
        1: addi x6, x2, {VECTOR_BYTES}; lw x7, -4(x6); add x7, x7, x5
        vle32.v v1, (x2); vle32.v v2, (x6); vmslt.vx v0, v2, x0
        vamoaddei32.v x0, (x5), v1, v2; vluxei32.v v3, (x5), v1
        lw x8, 0(x7); xori x8, x8, 0x55; sw x8, 0(x7)
        vamoaddei32.v x0, (x5), v1, v3, v0.t
        vsetivli x0, 5, e32, m1, ta, mu; vsoxei32.v v2, (x5), v1
        vsetivli x0, 19, e32, m1, ta, mu; vamoaddei32.v x0, (x5), v1, v2
        vsetvli x1, x0, e32, m1, ta, mu; vle32.v v4, (x5); vadd.vv v4, v4, v3; vse32.v v4, (x6)
        addi x2, x6, {VECTOR_BYTES}; addi x3, x3, -1; bnez x3, 1b
        """,
        np.stack([4 * bins, values], axis=1).tobytes(),
        cycles=100_000 + 1000 * rounds,
    )
    assert ending.fault is Fault.NONE
    table = np.zeros(ELEMENTS, np.int32)
    expected = [model(table, *each, each[0][-1]) for each in zip(bins, values, strict=True)]
    np.testing.assert_array_equal(np.frombuffer(ending.data, np.int32).reshape(rounds, 2, ELEMENTS)[:, 1], expected)


@pytest.mark.parametrize(
    ("address", "fault"),
    [
        (SNIPPET_DATA, Fault.LOAD),
        (SCRATCHPAD_BASE + lanes.SOC.scratchpad_bytes, Fault.LOAD),
        (SCRATCHPAD_BASE + 2, Fault.MISALIGNED),
    ],
)
def test_a_sum_reaches_only_words_of_the_scratchpad(address, fault):
    ending = lanes.run(
        f"li x5, {address}; vsetivli x0, 2, e32, m1, ta, ma; vmv.v.i v1, 0; vamoaddei32.v x0, (x5), v1, v1"
    )
    assert (ending.fault, ending.address) == (fault, address)
