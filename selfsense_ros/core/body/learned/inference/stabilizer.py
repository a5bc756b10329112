"""Lines each frame up with the scene, where the joints alone don't."""

import math

import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import corners, drift, grey, shift_between
from selfsense_ros.core.body.learned.pixels import erode

CORNERS, CORNERS_S = 40, 2.0
FORGET_S = 20.0
"""While the head turns the scene follows each frame, errors and all, so their sum fades."""
SETTLED_PX = 0.3
JOLT_S = 0.4
NO_OFFSET = np.eye(3)


class Stabilizer:
    def __init__(self, lens: Array, size: tuple[int, int], offset: Array) -> None:
        self._lens, self._size = lens, size
        self.offset = offset
        """Takes the frame's pixels to the view that the joints account for."""
        self._corners, self._corners_s = np.empty((0, 2), np.float32), math.inf
        self._jolt = 0j

    @property
    def jolt_px(self) -> float:
        """How far the picture has lately shifted with no joint to explain it."""
        return abs(self._jolt)

    def step(
        self, picture: Image, scene: Image, clear: Mask, turning: bool, seconds: float
    ) -> bool:
        """Whether the offset has changed. `scene` is as the offset so far would show it."""
        self._jolt *= math.exp(-seconds / JOLT_S)
        self._corners_s += seconds
        scene = grey(scene)
        if turning or self._corners_s > CORNERS_S:
            self._corners, self._corners_s = corners(scene, erode(clear, 4), CORNERS), 0.0
        columns, lines = self._corners.astype(int).T
        points = self._corners[clear[lines, columns] > 0]
        if (shift := shift_between(scene, grey(picture), points, self._lens)) is None:
            if len(points) < len(self._corners) / 2:
                self._corners_s += 10 * seconds
            return False
        moved = complex(*drift(shift, self._size).mean(axis=0))
        self._jolt += moved
        self._corners_s += abs(moved)
        offset = self.offset @ np.linalg.inv(shift)
        offset /= offset[2, 2]
        if turning:
            offset += (NO_OFFSET - offset) * (1 - math.exp(-seconds / FORGET_S))
        settled = not turning and np.abs(drift(offset, self._size)).max() < SETTLED_PX
        self.offset = NO_OFFSET if settled else offset
        return True
