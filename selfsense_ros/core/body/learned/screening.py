"""Checks what the refiner calls external: it must really move, and not with the body."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.flow import follow, grey
from selfsense_ros.core.body.learned.glimpse import Glimpse
from selfsense_ros.core.body.learned.pixels import above, grow

FAINT = 0.3
"""A lower chance is not worth checking."""
MOST_THINGS = 4
STIRRED_BLOCKS = 2
TOUCH_PX = 3
CONTACT_PX = 9
LARGEST_SHARE = 0.12
"""Of the picture: no larger thing is taken to be carried."""
GRIP_S = 0.5
FORGET_S = 3.0
HELD, PASSING = 0.3, -0.15
"""Past these levels of grip, one frame's motion no longer decides."""


class Screening:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._grips = np.zeros(shape, np.float32)
        """Where things last were: a running mean of moving with the body (+) or not (-)."""
        self._carrying = 0.0
        """The best recent grip, so that a thing is known again when it comes back into view."""

    def step(
        self, chance: Array, glimpse: Glimpse, body: Mask, stirred: Mask, interval_s: float
    ) -> tuple[Array, Array]:
        """`chance`, at half size, for what really moves; and again without what is carried."""
        self._carrying *= math.exp(-interval_s / FORGET_S)
        self._grips *= math.exp(-interval_s / GRIP_S / 2)
        if chance.max() < FAINT:
            return chance, chance
        count, pieces = cv2.connectedComponents(grow(above(chance, FAINT / 2), 1))
        stirs, touches = (
            np.bincount(pieces[grow(mask, reach)[::2, ::2] > 0], minlength=count)
            for mask, reach in ((stirred, 1), (body, TOUCH_PX))
        )
        moving = chance * (stirs >= STIRRED_BLOCKS).take(pieces)
        weights = np.bincount(pieces.ravel(), moving.ravel())
        weights[0] = 0
        external, kept = moving.copy(), math.exp(-interval_s / GRIP_S)
        for piece in np.argsort(-weights)[: min(MOST_THINGS, (weights > 1).sum())]:
            region = pieces == piece
            near = touches[piece] > 0
            together: bool | None = False
            if near and weights[piece] < LARGEST_SHARE * moving.size:
                thing = above(cv2.resize(moving * region, body.shape[::-1]), FAINT)
                together = _moves_with(thing, body, glimpse)
            earlier = self._grips[region]
            earlier = earlier[np.abs(earlier) > 0.05]
            grip = float(earlier.mean()) if len(earlier) else 0.7 * self._carrying * near
            if grip > HELD or (together and grip > PASSING):
                external[region] = 0
            if together is not None:
                grip = kept * grip + (1 - kept) * (1.5 if together else -1)
            self._grips[region], self._carrying = grip, max(self._carrying, min(grip, 1))
        return moving, external


def _moves_with(thing: Mask, body: Mask, glimpse: Glimpse) -> bool | None:
    """None if the motion of either can't be measured, or both are at rest."""
    on_thing = _points_on(thing & grow(body, CONTACT_PX) & ~body)
    on_hand = _points_on(grow(thing, CONTACT_PX) & body & ~grow(thing, 2))
    if min(len(on_thing), len(on_hand)) < 2:
        return None
    start, end = follow(grey(glimpse.picture), grey(glimpse.before), np.vstack([on_thing, on_hand]))
    columns, lines = start.astype(int).T
    is_thing, steps = thing[lines, columns] > 0, end - start
    if min(is_thing.sum(), (~is_thing).sum()) < 2:
        return None
    its, hands = (complex(*np.median(steps[which], axis=0)) for which in (is_thing, ~is_thing))
    fastest = max(abs(its), abs(hands))
    return abs(its - hands) < 0.45 * fastest + 0.1 if fastest > 0.2 else None


def _points_on(mask: Mask, count: int = 12) -> Array:
    inner = grow(mask, -1)
    points = cv2.findNonZero(inner if inner.any() else mask)
    if points is None:
        return np.empty((0, 2), np.float32)
    return points.reshape(-1, 2)[:: len(points) // count + 1].astype(np.float32)
