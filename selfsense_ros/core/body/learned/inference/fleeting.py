"""Which of a frame's changes are too fleeting for the scene memory."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.pixels import above, grow

LINGER_S = 0.2
STIR_REACH, STIRRED_SHARE = 11, 0.06
"""Less of a stir may be the flicker of compression on a thing that has come to rest."""
FRINGE_PX, FRINGE_S = 1, 0.6
"""A change this near the body must last this long: it may be an edge that the mask missed."""


class Fleeting:
    def __init__(self, size: tuple[int, int]) -> None:
        self._fringed = np.zeros(size[::-1], np.uint8)
        """Rises to 255 while a pixel by the body stays changed."""
        self._lingering = np.zeros(self._fringed[::2, ::2].shape, np.float32)

    def step(
        self, covered: Mask, foreign: Mask, moving: Array, stirred: Mask, interval_s: float
    ) -> Mask:
        """`moving` is the chance of motion that is not the body's, at half the size."""
        fringe = foreign & grow(covered, FRINGE_PX)
        self._fringed = cv2.add(self._fringed, math.ceil(255 * interval_s / FRINGE_S)) & fringe
        unproven = fringe & ~above(self._fringed, 254)
        self._lingering -= interval_s
        if (seen := moving > 0.5).any():
            astir = cv2.blur(stirred, (STIR_REACH,) * 2)[::2, ::2] > 255 * STIRRED_SHARE
            self._lingering[seen & astir] = LINGER_S
        return unproven | self._passing(foreign) if self._lingering.max() > 0 else unproven

    def _passing(self, foreign: Mask) -> Mask:
        """The whole of each thing that has just been seen to move."""
        count, pieces = cv2.connectedComponents(grow(foreign, 1))
        passing = np.zeros(count, np.uint8)
        passing[pieces[::2, ::2][self._lingering > 0]] = 255
        passing[0] = 0
        return passing.take(pieces)
