"""Tells when the camera shows nothing, or nothing new."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.body.working_size import shrink
from selfsense_ros.core.streams.track import short_way

WHITE = "the camera is blind: its picture is white"
DARK = "the camera is blind: it is covered, or the room is dark"
BLANK = "the camera is blind: its picture is blank, as if covered"
FROZEN = "the camera is frozen: its picture stays the same while the joints move"

FINER_SIZE, THUMBNAIL_SIZE = (80, 60), (40, 30)
LEAST_EDGES = 6
FAINTEST_EDGE, SURE_EDGE = 3.2, 12.0
"""In grey levels, against the mean of a thumbnail pixel's neighbours. No noise reaches the last."""
NOISE_MEDIANS = 6.0
DARK_BELOW, WHITE_ABOVE = 60, 220
CONTRAST = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32) / 8

LEAST_TRAVEL_RAD = 0.015
LEAST_MOTION = 0.3
"""In cells' worth of pixels."""
PATIENCE_S = 0.3
"""Longer than a camera repeats a frame, and than the lag is usually off."""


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


class FreezeDetector:
    """A picture that stays the same is frozen once the body should have been seen to move."""

    def __init__(self, predictor: Predictor, radians: Array) -> None:
        self._predictor = predictor
        self._least_travel = LEAST_TRAVEL_RAD * radians
        self._pose: Array | None = None
        """At the picture's latest change."""
        self._overdue_s: float | None = None

    def step(self, grid: MotionGrid, pose: Array, continuous: Array) -> bool:
        """Also true of the first new picture, which was compared with the frozen one."""
        if grid.unchanged and self._overdue_s is not None:
            self._overdue_s += grid.interval_s
        frozen = self._overdue_s is not None and self._overdue_s >= PATIENCE_S
        if not grid.unchanged or self._pose is None:
            self._pose, self._overdue_s = pose, None
        elif self._overdue_s is None and self._shows(
            pose, short_way(pose - self._pose, continuous)
        ):
            self._overdue_s = 0.0
        return frozen

    def _shows(self, pose: Array, travel: Array) -> bool:
        return bool(
            (np.abs(travel) > self._least_travel).any()
            and self._predictor.expected_grids(pose[None], travel[None]).sum() > LEAST_MOTION
        )
