"""Weighs what one frame shows into evidence that something other than the robot acts."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.calibration import smooth
from selfsense_ros.core.body.learned.pixels import above
from selfsense_ros.core.body.learned.watcher import Sight

NEAR_BODY_WEIGHT = 0.35
"""The refiner's mistakes lie along the body, so what it finds there counts for less."""
MISFIT_S = 0.5
SMALL_BODY_PX, SMALL_BODY_SHARE, USUAL_S = 150, 0.15, 10.0
"""A body this small, or this share of its usual size, is all outline and fits badly anyway."""
STRAY_MOTION = 1.5
"""Motion on the body, in cells, that may go unexpected."""
UNEXPECTED_RATIO = 5.0
VISIBLE_MOTION = 0.1


@dataclass(frozen=True, slots=True)
class Clues:
    intrusion: float
    """log(1 + area) of what the refiner saw move by itself, in blocks of 2x2 working pixels."""
    misfit: float
    """From 0 to 1: how badly the body that is seen has lately matched the one expected."""
    restlessness: float
    """Motion on the body against what the joints account for; above 1 they don't."""
    moving: bool


class Weigher:
    def __init__(self) -> None:
        self._misfit = 0.0
        self._usual_area = 0.0
        self._seen = 0.0
        self._expected = 0.0

    def step(self, sight: Sight, seen: Array, expected: Array, interval_s: float) -> Clues:
        """`seen` and `expected` are motion grids."""
        hoped = above(sight.glimpse.expected, 127)
        absent = ~sight.body | sight.bare
        wrong = cv2.countNonZero(hoped & absent | sight.body & ~hoped)
        area = cv2.countNonZero(hoped | sight.body)
        self._usual_area = smooth(self._usual_area, area, interval_s, USUAL_S)
        misfit = wrong / (area + max(SMALL_BODY_PX, SMALL_BODY_SHARE * self._usual_area))
        self._misfit = smooth(self._misfit, misfit, interval_s, MISFIT_S)
        on_body = cv2.resize(sight.body, seen.shape[::-1], interpolation=cv2.INTER_AREA) > 60
        self._seen = smooth(self._seen, float(seen[on_body].sum()), interval_s, MISFIT_S / 2)
        self._expected = max(
            smooth(self._expected, 0, interval_s, MISFIT_S / 2), float(expected.sum())
        )
        return Clues(
            intrusion(sight),
            self._misfit,
            self._seen / (STRAY_MOTION + UNEXPECTED_RATIO * self._expected),
            float(seen.sum()) > VISIBLE_MOTION,
        )


def intrusion(sight: Sight) -> float:
    sure = sight.external_chance
    if sure.max() < 0.05:
        return 0.0
    near = cv2.dilate(np.ascontiguousarray(sight.body[::2, ::2]), None, iterations=3)
    return math.log1p(float((sure * sure * sure * np.where(near, NEAR_BODY_WEIGHT, 1)).sum()))
