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
HAND_PX = 10
MEMORY_S = 0.5
HELD, PASSING = 0.4, -0.3
"""Past these levels of grip, one frame's motion no longer decides."""


class Screening:
    def __init__(self) -> None:
        self._grip = 0.0
        """A running mean of whether what touches the body has moved with it (1) or not (-1)."""

    def step(
        self, chance: Array, glimpse: Glimpse, body: Mask, stirred: Mask, interval_s: float
    ) -> tuple[Array, Array]:
        """`chance`, at half size, for what really moves; and again without what is carried."""
        kept = math.exp(-interval_s / MEMORY_S)
        if chance.max() < FAINT:
            self._grip *= kept ** (0.2 if self._grip > 0 else 1)
            return chance, chance
        count, pieces = cv2.connectedComponents(grow(above(chance, FAINT / 2), 1))
        moves = (
            np.bincount(pieces[grow(stirred, 1)[::2, ::2] > 0], minlength=count) >= STIRRED_BLOCKS
        )
        moving = chance * moves.take(pieces)
        touches = np.bincount(pieces[grow(body, TOUCH_PX)[::2, ::2] > 0], minlength=count) > 0
        weights = np.bincount(pieces.ravel(), moving.ravel(), count) * touches
        weights[0] = 0
        external = moving.copy()
        for rank, piece in enumerate(np.argsort(-weights)[: min(MOST_THINGS, (weights > 1).sum())]):
            region = pieces == piece
            together = _moves_with(
                above(cv2.resize(moving * region, body.shape[::-1]), FAINT), body, glimpse
            )
            if rank == 0 and together is not None:
                self._grip = kept * self._grip + (1 - kept) * (1 if together else -1)
            held = self._grip > HELD and (rank == 0 or together is not False)
            if held or (together and self._grip > PASSING):
                external[region] = 0
        return moving, external


def _moves_with(thing: Mask, body: Mask, glimpse: Glimpse) -> bool | None:
    """None if the motion of either can't be measured."""
    on_thing, on_hand = _points_on(thing), _points_on(grow(thing, HAND_PX) & body & ~grow(thing, 2))
    if min(len(on_thing), len(on_hand)) < 2:
        return None
    start, end = follow(grey(glimpse.picture), grey(glimpse.before), np.vstack([on_thing, on_hand]))
    columns, lines = start.astype(int).T
    is_thing, steps = thing[lines, columns] > 0, end - start
    if min(is_thing.sum(), (~is_thing).sum()) < 2:
        return None
    its, hands = (complex(*np.median(steps[which], axis=0)) for which in (is_thing, ~is_thing))
    return abs(its - hands) < 0.55 * max(abs(its), abs(hands)) + 0.15


def _points_on(mask: Mask, count: int = 12) -> Array:
    inner = grow(mask, -1)
    points = cv2.findNonZero(inner if inner.any() else mask)
    if points is None:
        return np.empty((0, 2), np.float32)
    return points.reshape(-1, 2)[:: len(points) // count + 1].astype(np.float32)
