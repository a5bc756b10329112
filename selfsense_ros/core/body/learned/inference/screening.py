"""Checks what the refiner calls external: it must really move, and not with the body."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.inference.carrying import Grips, moves_with
from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.palette import colour_bins
from selfsense_ros.core.body.learned.pixels import above, grow

FAINT = 0.3
"""A lower chance is not worth checking."""
MOST_THINGS = 4
STIRRED_BLOCKS = 2
TOUCH_PX = 3
LARGEST_SHARE = 0.12
"""Of the picture: no larger thing is taken to be carried."""
CHECK_S = 0.095
"""Between two comparisons of a thing's motion with the body's."""
WITH_IT, BESIDE_IT, APART = 1.0, -0.6, -1.0
"""What a comparison says of the grip. A load's flow often differs from a turning hand's."""


class Screening:
    def __init__(self) -> None:
        self._grips = Grips()
        self._unchecked_s = CHECK_S

    def step(
        self, chance: Array, glimpse: Glimpse, body: Mask, stirred: Mask, interval_s: float
    ) -> tuple[Array, Array]:
        """`chance`, at half size, for what really moves; and again without what is carried."""
        self._unchecked_s += interval_s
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
        if checking := self._unchecked_s >= CHECK_S:
            self._grips.fade(self._unchecked_s)
            self._unchecked_s = 0.0
        external = moving.copy()
        for piece in np.argsort(-weights)[: min(MOST_THINGS, (weights > 1).sum())]:
            if not (checking or touches[piece]):
                continue
            thing = moving * (pieces == piece)
            colours = colour_bins(glimpse.picture[::2, ::2][thing > thing.max() / 2] & 0xF0)
            if checking and (grip := _grip(thing, body, glimpse) if touches[piece] else APART):
                self._grips.see(colours, grip, max(interval_s, CHECK_S))
            if touches[piece] and self._grips.hold(colours):
                external -= thing
        return moving, external


def _grip(thing: Array, body: Mask, glimpse: Glimpse) -> float | None:
    if thing.mean() > LARGEST_SHARE:
        return BESIDE_IT
    together = moves_with(above(cv2.resize(thing, body.shape[::-1]), FAINT), body, glimpse)
    return None if together is None else WITH_IT if together else BESIDE_IT
