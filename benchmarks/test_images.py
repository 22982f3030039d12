"""A filter through `read_imagef` stays near the same filter on a buffer."""

import pytest

from oclfpga.hw.soc import Soc

from .images import COORDINATES, FORMATS, filter_cycles


@pytest.mark.parametrize("format", FORMATS[::3], ids=str)
def test_an_image_takes_at_most_half_as_long_again(format):
    buffer, *on_image = (filter_cycles(format, Soc(), None, each, height=16) for each in (None, *COORDINATES))
    assert max(on_image) <= 1.5 * buffer
