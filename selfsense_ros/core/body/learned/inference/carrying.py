"""Tells a load in the robot's hand from a visitor beside it."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.flow import corners, follow, grey
from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.palette import BINS
from selfsense_ros.core.body.learned.pixels import grow

HAND_PX = 12
CLEARANCE_PX = 3
IN_FRONT = 215
"""What lies where the body is expected this surely passes before it: a load sticks out."""
SLIP = 0.55
GRIP_S = 1.0
FORGET_S = np.array([30, 2], np.float32)
"""For a load; and for a visitor, whose colours must not long be held against one."""
HELD = 0.15
DOUBT = 0.05


class Grips:
    """For each colour, a running mean of whether it moved with the body (+) or not (-).

    A load is known again by its colours when the hand has hidden it or taken it out of view, and
    so is a visitor that keeps pace with the hand for a moment.
    """

    def __init__(self) -> None:
        self._sums = np.zeros((2, BINS**3), np.float32)
        """The grips, and how much of each running mean has been filled."""

    def fade(self, interval_s: float) -> None:
        self._sums *= np.where(self._sums[0] > 0, *np.exp(-interval_s / FORGET_S))

    def see(self, colours: Array, grip: float, interval_s: float) -> None:
        share = 1 - math.exp(-interval_s / GRIP_S)
        self._sums[:, colours] += share * (np.array([[grip], [1]]) - self._sums[:, colours])

    def hold(self, colours: Array) -> bool:
        grip, filled = self._sums[:, colours].mean(axis=1)
        return grip > HELD * (filled + DOUBT)


def moves_with(thing: Mask, body: Mask, glimpse: Glimpse) -> bool | None:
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
    guesses = [np.broadcast_to(np.median(hand_end - hand_start, axis=0), steps.shape)]
    if len(hand_start) >= 4:  # A turning hand moves what it holds otherwise than itself.
        turn, _ = cv2.estimateAffinePartial2D(hand_start, hand_end, ransacReprojThreshold=0.5)
        guesses += [] if turn is None else [start @ turn[:, :2].T + turn[:, 2] - start]
    fastest = max(_typical(steps), _typical(guesses[0]))
    slip = min(_typical(steps - guess) for guess in guesses)
    return slip < SLIP * fastest + 0.1 if fastest > 0.2 else None


def _typical(steps: Array) -> float:
    return float(np.median(np.hypot(*steps.T)))
