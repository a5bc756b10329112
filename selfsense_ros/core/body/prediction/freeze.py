"""Tells when the camera shows nothing new."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.joint_track import short_way

FROZEN = "the camera is frozen: its picture stays the same while the joints move"
LEAST_TRAVEL_RAD = 0.015
LEAST_MOTION = 0.3
"""In cells' worth of pixels."""
PATIENCE_S = 0.3
"""Longer than a camera repeats a frame, and than the lag is usually off."""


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
