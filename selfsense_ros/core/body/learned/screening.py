"""Checks what the refiner calls external: it must really move, and not with the body."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.flow import corners, follow, grey
from selfsense_ros.core.body.learned.glimpse import Glimpse
from selfsense_ros.core.body.learned.pixels import above, grow

FAINT = 0.3
"""A lower chance is not worth checking."""
MOST_THINGS = 4
STIRRED_BLOCKS = 2
TOUCH_PX = 3
HAND_PX = 12
CLEARANCE_PX = 3
IN_FRONT = 215
"""What lies where the body is expected this surely passes before it: a load sticks out."""
LARGEST_SHARE = 0.12
"""Of the picture: no larger thing is taken to be carried."""
SLIP = 0.55
GRIP_S = 0.5
FORGET_S = 3.0
HELD, PASSING = 0.3, -0.15
"""Past these levels of grip, one frame's motion no longer decides."""
SURELY_PASSING = -0.55
"""Below this it is not even measured, until the grip has faded."""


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
            earlier = self._grips[region]
            earlier = earlier[np.abs(earlier) > 0.05]
            grip = float(earlier.mean()) if len(earlier) else 0.7 * self._carrying * near
            together: bool | None = False
            if near and grip < SURELY_PASSING:
                together = None
            elif near and weights[piece] < LARGEST_SHARE * moving.size:
                thing = above(cv2.resize(moving * region, body.shape[::-1]), FAINT)
                together = _moves_with(thing, body, glimpse)
            if grip > HELD or (together and grip > PASSING):
                external[region] = 0
            if together is not None:
                grip = kept * grip + (1 - kept) * (1.5 if together else -1)
            self._grips[region], self._carrying = grip, max(self._carrying, min(grip, 1))
        return moving, external


def _moves_with(thing: Mask, body: Mask, glimpse: Glimpse) -> bool | None:
    """None if the motion of either can't be measured, or both are at rest."""
    left, top, width, height = cv2.boundingRect(grow(thing, HAND_PX + 8))
    if not width or cv2.mean(glimpse.expected, thing)[0] > IN_FRONT:
        return None
    box = slice(top, top + height), slice(left, left + width)
    thing, body = thing[box], body[box]
    now, before = grey(glimpse.picture[box]), grey(glimpse.before[box])
    # Flow on a plain surface just beside the thing would be the thing's own.
    hand = grow(thing, HAND_PX) & body & ~grow(thing, CLEARANCE_PX)
    (start, end), (hand_start, hand_end) = (
        follow(now, before, corners(now, part, 10, 3, 0.03))
        for part in (thing & grow(body, HAND_PX) & ~body, hand)
    )
    if min(len(start), len(hand_start)) < 2:
        return None
    steps = end - start
    guesses = [np.broadcast_to(_middle(hand_end - hand_start), steps.shape)]
    if len(hand_start) >= 4:  # A turning hand moves what it holds otherwise than itself.
        turn, _ = cv2.estimateAffinePartial2D(hand_start, hand_end, ransacReprojThreshold=0.5)
        guesses += [] if turn is None else [start @ turn[:, :2].T + turn[:, 2] - start]
    fastest = max(_typical(steps), _typical(guesses[0]))
    slip = min(_typical(steps - guess) for guess in guesses)
    return slip < SLIP * fastest + 0.1 if fastest > 0.2 else None


def _typical(steps: Array) -> float:
    return float(_middle(np.hypot(*steps.T)))


def _middle(values: Array) -> Array:
    """The median along the first axis, without NumPy's overhead, which dominates for so few."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
