"""A job that is split over two boards ends nearly twice as soon."""

from .devices import split


def test_two_boards_finish_the_example_at_least_1_8_times_as_soon():
    (one, _), (two, _) = split(128, 1), split(128, 2)
    assert one >= 1.8 * two
