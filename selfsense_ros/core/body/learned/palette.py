"""Colour histograms."""

import numpy as np
from scipy.ndimage import gaussian_filter

from selfsense_ros.core.arrays import Array

BINS = 32
_BIN_VOLUME = (256 // BINS) ** 3


def colour_bins(colours: Array) -> Array:
    """uint8 (..., 3) to indices into a `colour_density`."""
    blue, green, red = ((colours[..., channel] >> 3).astype(np.uint16) for channel in range(3))
    return (blue << 10) | (green << 5) | red


def colour_density(bins: Array) -> Array:
    """Per cubic level. A twentieth is spread evenly, so that no colour is impossible."""
    counts = np.bincount(bins.ravel(), minlength=BINS**3).reshape((BINS,) * 3)
    smooth = gaussian_filter(counts.astype(np.float32), 0.6).ravel()
    return (0.95 * smooth / max(bins.size, 1) + 0.05 / BINS**3) / _BIN_VOLUME
