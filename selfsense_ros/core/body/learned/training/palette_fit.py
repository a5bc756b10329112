"""The colours that the body can have."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.dataset import Dataset

BINS = 32
LIGHTS = (0.6, 0.8, 1.0, 1.25, 1.6)
RARE, UNUSUAL, DOUBTED = 2e-5, 4e-5, 224
"""The share of the body's pixels in one bin, below which that colour is something else's; and
the share, with less smoothing, below which it is `DOUBTED`."""


def fit_palette(dataset: Dataset, rows: Array) -> Array:
    """uint8 (BINS, BINS, BINS): the body's greatest chance, from those key frames in any light."""
    counts = sum(
        cv2.calcHist(
            [cv2.convertScaleAbs(picture, alpha=light)],
            range(3),
            dataset.key_frames[row].label,
            [BINS] * 3,
            [0, 256] * 3,
        )
        for row, picture in zip(rows, map(dataset.picture, rows), strict=True)
        for light in LIGHTS
    )
    shares = counts / np.sum(counts)
    usual, possible = gaussian_filter(shares, 0.5) >= UNUSUAL, gaussian_filter(shares, 1) >= RARE
    return np.where(usual, 255, DOUBTED * possible).astype(np.uint8)
