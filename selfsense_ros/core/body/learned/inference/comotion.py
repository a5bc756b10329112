"""Whether a thing that touches the body moves with it."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import corners, follow, grey
from selfsense_ros.core.body.learned.pixels import dilate

HAND_PX, CLEARANCE_PX = 12, 3
SLIP = 0.55


def moves_with(thing: Mask, body: Mask, picture: Image, earlier: Image) -> bool | None:
    """None if the motion of either can't be measured, or both are at rest."""
    left, top, width, height = cv2.boundingRect(thing)
    reach = HAND_PX + 8
    box = np.s_[
        max(top - reach, 0) : top + height + reach, max(left - reach, 0) : left + width + reach
    ]
    thing, body, now, before = thing[box], body[box], grey(picture[box]), grey(earlier[box])
    # Flow on a plain surface just beside the thing would be the thing's own.
    hand = dilate(thing, HAND_PX) & body & ~dilate(thing, CLEARANCE_PX)
    (start, end), (hand_start, hand_end) = (
        follow(now, before, corners(now, part, 10, 3, 0.03))
        for part in (thing & dilate(body, HAND_PX), hand)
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
