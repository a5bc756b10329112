"""Colour histograms."""

import numpy as np

from selfsense_ros.core.arrays import Array

BINS = 32


def colour_bins(colours: Array) -> Array:
    """uint8 (..., 3) to indices into a histogram of `BINS` cubed."""
    blue, green, red = ((colours[..., channel] >> 3).astype(np.uint16) for channel in range(3))
    return (blue << 10) | (green << 5) | red
