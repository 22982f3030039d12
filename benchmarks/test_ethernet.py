"""Buffers cross Ethernet a hundred times as fast as the serial line, in the simulated board's own time."""

from .ethernet import simulated_rates


def test_a_frame_moves_at_30_mb_a_second_each_way():
    [rates] = simulated_rates([320 * 240])
    assert min(rates) >= 30
