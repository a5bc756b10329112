"""Tells a thing that the robot carries from one that only passes its hand."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.flow import follow, grey
from selfsense_ros.core.body.learned.pixels import above, grow
from selfsense_ros.core.body.learned.refiner import Glimpse

TOUCH_PX = 3
HAND_PX = 10
MOST_THINGS = 3
MEMORY_S = 0.5
HELD, PASSING = 0.4, -0.3
"""Past these levels of grip, one frame's motion no longer decides."""


class Carrying:
    def __init__(self) -> None:
        self._grip = 0.0
        """A running mean of whether what touches the body has moved with it (1) or not (-1)."""

    def discount(self, external: Array, glimpse: Glimpse, body: Mask, interval_s: float) -> Array:
        """`external`, a chance at half the working size, without what moves with the body."""
        kept = math.exp(-interval_s / MEMORY_S)
        if external.max() < 0.5:
            self._grip *= kept ** (0.2 if self._grip > 0 else 1)
            return external
        count, pieces = cv2.connectedComponents(grow(above(external, 0.15), 1))
        touching = np.unique(pieces[grow(body, TOUCH_PX)[::2, ::2] > 0])
        weights = np.bincount(pieces.ravel(), external.ravel(), count)
        things = sorted(touching[touching > 0], key=lambda piece: -weights[piece])[:MOST_THINGS]
        external = external.copy()
        for rank, piece in enumerate(things):
            region = pieces == piece
            thing = above(cv2.resize(external * region, body.shape[::-1]), 0.3)
            together = _moves_with(thing, body, glimpse)
            if rank == 0 and together is not None:
                self._grip = kept * self._grip + (1 - kept) * (1 if together else -1)
            if self._grip > HELD or (together and self._grip > PASSING):
                external[region] = 0
        return external


def _moves_with(thing: Mask, body: Mask, glimpse: Glimpse) -> bool | None:
    """None if the motion of either can't be measured."""
    now, before = grey(glimpse.picture), grey(glimpse.before)
    hand = grow(thing, HAND_PX) & body & ~grow(thing, 2)
    steps = []
    for part in (thing, hand):
        start, end = follow(now, before, _points_on(part))
        if len(start) < 2:
            return None
        steps.append(np.median(end - start, axis=0))
    fastest = max(np.linalg.norm(steps, axis=1))
    return bool(np.linalg.norm(steps[0] - steps[1]) < 0.55 * fastest + 0.15)


def _points_on(mask: Mask, count: int = 12) -> Array:
    inner = grow(mask, -1)
    points = cv2.findNonZero(inner if inner.any() else mask)
    if points is None:
        return np.empty((0, 2), np.float32)
    return points.reshape(-1, 2)[:: len(points) // count + 1].astype(np.float32)
