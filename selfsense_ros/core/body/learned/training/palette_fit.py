"""The colours that the body can have."""

from typing import Any

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.learned.pixels import above, brighten

BINS = 32
LIGHTS = (0.6, 0.8, 1.0, 1.25, 1.6)
RARE, UNUSUAL, DOUBTED = 2e-5, 4e-5, 224
"""The share of the body's pixels in one bin, below which that colour is something else's; and
the share, with less smoothing, below which it is `DOUBTED`."""


def fit_palette(dataset: Dataset, rows: Array) -> Array:
    """uint8 (BINS, BINS, BINS): the body's greatest chance, from those key frames in any light."""
    sharp: list[Any] = [(dataset.picture(row), dataset.key_frames[row].label) for row in rows]
    # The body's own colours blend at the working size.
    size = dataset.frames.images.shape[2:0:-1]
    small = [[cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in pair] for pair in sharp]
    shares = np.maximum(_shares(sharp), _shares([(x, above(label, 250)) for x, label in small]))
    usual, possible = gaussian_filter(shares, 0.5) >= UNUSUAL, gaussian_filter(shares, 1) >= RARE
    return np.where(usual, 255, DOUBTED * possible).astype(np.uint8)


def _shares(labelled: list[tuple[Image, Mask]]) -> Array:
    counts = sum(
        cv2.calcHist([brighten(picture, light)], range(3), label, [BINS] * 3, [0, 256] * 3)
        for picture, label in labelled
        for light in LIGHTS
    )
    return np.divide(counts, max(np.sum(counts), 1))
