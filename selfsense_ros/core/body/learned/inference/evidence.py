"""Weighs what one frame shows into evidence that something other than the robot acts."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.calibration import smooth
from selfsense_ros.core.body.learned.inference.watcher import Sight
from selfsense_ros.core.body.learned.pixels import above

NEAR_BODY_WEIGHT = 0.35
"""The refiner's mistakes lie along the body, so what it finds there counts for less."""
MISFIT_S = 0.5
SMALL_BODY_PX, SMALL_BODY_SHARE, USUAL_S = 150, 0.15, 10.0
"""A body this small, or this share of its usual size, is all outline and fits badly anyway."""
VISIBLE_MOTION = 0.1


@dataclass(frozen=True, slots=True)
class Clues:
    intrusion: float
    """log(1 + area) of what the refiner saw move by itself, in blocks of 2x2 working pixels."""
    misfit: float
    """From 0 to 1: how badly the body that is seen has lately matched the one expected."""
    moving: bool


class Weigher:
    def __init__(self) -> None:
        self._misfit = 0.0
        self._usual_area = 0.0

    def step(self, sight: Sight, seen: Array, interval_s: float) -> Clues:
        """`seen` is the motion grid. The base fits any pose, and so is left out."""
        movable = ~above(sight.glimpse.base, 127)
        hoped, body = above(sight.glimpse.expected, 127) & movable, sight.body & movable
        wrong = cv2.countNonZero(hoped & (~body | sight.bare) | body & ~hoped)
        area = cv2.countNonZero(hoped | body)
        self._usual_area = smooth(self._usual_area, area, interval_s, USUAL_S)
        misfit = wrong / (area + max(SMALL_BODY_PX, SMALL_BODY_SHARE * self._usual_area))
        self._misfit = smooth(self._misfit, misfit, interval_s, MISFIT_S)
        return Clues(intrusion(sight), self._misfit, float(seen.sum()) > VISIBLE_MOTION)


def intrusion(sight: Sight) -> float:
    sure = sight.external_chance
    if sure.max() < 0.05:
        return 0.0
    near = cv2.dilate(np.ascontiguousarray(sight.body[::2, ::2]), None, iterations=3)
    return math.log1p(float((sure * sure * sure * np.where(near, NEAR_BODY_WEIGHT, 1)).sum()))
