"""Tells when the camera shows nothing."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.working_size import shrink

WHITE = "the camera is blind: its picture is white"
DARK = "the camera is blind: it is covered, or the room is dark"
BLANK = "the camera is blind: its picture is blank, as if covered"

FINER_SIZE, THUMBNAIL_SIZE = (80, 60), (40, 30)
LEAST_EDGES = 6
FAINTEST_EDGE, SURE_EDGE = 3.2, 12.0
"""In grey levels, against the mean of a thumbnail pixel's neighbours. No noise reaches the last."""
NOISE_MEDIANS = 6.0
DARK_BELOW, WHITE_ABOVE = 60, 220
CONTRAST = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32) / 8


def blindness(grey: Array) -> str:
    """Why the picture shows nothing; empty if it has edges that stand out from its noise."""
    finer = shrink(grey, FINER_SIZE)
    thumbnail = shrink(finer, THUMBNAIL_SIZE)
    edges = _edges(thumbnail)
    if np.count_nonzero(edges > SURE_EDGE) >= LEAST_EDGES:
        return ""
    # Noise halves with the picture's sides. A texture does not, and so stands out.
    noise = max(NOISE_MEDIANS * float(np.median(_edges(finer))) / 2, FAINTEST_EDGE)
    if np.count_nonzero(edges > noise) >= LEAST_EDGES:
        return ""
    level = thumbnail.mean()
    return DARK if level < DARK_BELOW else WHITE if level > WHITE_ABOVE else BLANK


def _edges(grey: Array) -> Array:
    return np.abs(cv2.filter2D(grey, cv2.CV_32F, CONTRAST)[1:-1, 1:-1])
