"""The cycles that vector instructions take on eight lanes, as docs/hardware.md gives them."""

import struct

import pytest

from oclfpga.hw.registers import CoreRegister, Fault
from oclfpga.hw.soc import IO_BASE, SCRATCHPAD_BASE
from testkit.hardware import lanes
from testkit.hardware.bare import SNIPPET_DATA

ROUNDS = 50

# The body of a loop, and the cycles of one round. x5 is cached and x6 the scratchpad, both at the start of a block.
# v1 holds the indices 0 to 31, and v2 those of as many blocks. v0 has every fourth element.
LOOPS = {
    "dependent_sums": ("vadd.vi v8, v8, 1", 4),
    "dependent_floats": ("vfadd.vv v8, v8, v8", 8),
    "dependent_shifts": ("vsll.vi v8, v8, 1", 8),
    "dependent_dot_products": ("vqdot.vv v8, v1, v2", 8),
    "two_chains_of_floats": ("vfadd.vv v8, v8, v8; vfadd.vv v9, v9, v9", 8),
    "sums_behind_a_product": ("vmul.vv v9, v1, v1; vadd.vi v8, v1, 1; vadd.vi v10, v8, 1", 16),
    "bytes": ("vle8.v v8, (x5)", 4),
    "cached_words": ("vle32.v v8, (x5)", 8),
    "scratchpad_words": ("vse32.v v8, (x6)", 8),
    "loads_beside_arithmetic": ("vle32.v v8, (x5); vadd.vv v9, v9, v8", 8),
    "pixels_of_three_bytes": ("li x7, 3; vlse8.v v8, (x5), x7", 6),
    "long_stride": ("li x7, 16; vlse32.v v8, (x6), x7", 32),
    "neighbouring_indices": ("vsetvli x0, x0, e8, mf4, ta, ma; vluxei32.v v8, (x5), v1", 4 + 9),
    "distant_indices": ("vluxei32.v v8, (x6), v2", 32 + 9),
    "two_gathers_beside_arithmetic": ("vluxei32.v v8, (x6), v2; vadd.vv v10, v9, v9; vluxei32.v v9, (x6), v2", 64),
    "idle_indices": ("vsuxei32.v v8, (x6), v2, v0.t", 8),
    "a_store_to_rising_neighbours": ("vsetvli x0, x0, e8, mf4, ta, ma; vsuxei32.v v8, (x6), v1", 4),
    "sums": ("vamoaddei32.v x0, (x6), v2, v1", 32),
    "row_of_a_matrix_product": (
        "vle32.v v3, (x5);" + "".join(f"flw f1, {4 * row}(x5); vfmacc.vf v{8 + row}, f1, v4;" for row in range(8)),
        36,
    ),
}


def timed(body, rounds):
    """The second of two passes, so that the caches are warm. A count of the mask waits for the lanes to finish."""
    ending = lanes.run(
        f"""
        li x5, {SNIPPET_DATA}; li x6, {SCRATCHPAD_BASE}; li x8, {IO_BASE + CoreRegister.CYCLES_LOW}; li x9, 2
        vsetvli x1, x0, e32, m1, ta, ma; vid.v v1; vsll.vi v2, v1, 4; vand.vi v3, v1, 3; vmseq.vi v0, v3, 0
        1: li x4, {rounds}; lw x10, 0(x8); mv x10, x10
        2: {body}
        addi x4, x4, -1; bnez x4, 2b
        vcpop.m x1, v0; lw x11, 0(x8); sub x11, x11, x10
        addi x9, x9, -1; bnez x9, 1b
        sw x11, 0(x5)
        """,
        bytes(128),
    )
    assert ending.fault is Fault.NONE
    return struct.unpack_from("<I", ending.data)[0]


@pytest.mark.parametrize("name", LOOPS)
def test_cycles_of_a_loop(name):
    body, cycles = LOOPS[name]
    assert timed(body, 2 * ROUNDS) - timed(body, ROUNDS) == ROUNDS * cycles
