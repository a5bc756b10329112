"""How a frame differs from the one before and from the scene memory."""

from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.shadows import shaded
from selfsense_ros.core.body.learned.pixels import above, difference, edge_contrast

CHANGE_LEVELS = 18
BARE_LEVELS = 10
STIR_LEVELS = 7
STIR_SLIP, CHANGE_SLIP = 0.15, 0.4
"""The shares of an edge's contrast that may show as a difference while the picture shifts."""
SHADE_S = 4.0
"""A pixel that has been darker for this long is taken to be so for good."""


class Contrast(NamedTuple):
    stirred: Mask
    """Differs from the frame before by more than noise."""
    shade: Mask
    changed: Mask
    """Differs from the memory, and not as a shadow would."""
    bare: Mask
    """Looks just as the remembered scene does."""

    @classmethod
    def of(cls, glimpse: Glimpse, age_s: Array, shifted: bool) -> "Contrast":
        picture, memory = glimpse.picture, glimpse.memory
        stir = cv2.blur(difference(picture, glimpse.before), (3, 3))
        change = difference(picture, memory)
        noise = np.sort(stir[::8, ::8], axis=None)
        if shifted:  # Then edges never line up exactly, and would keep a ghost in the memory alive.
            edges = edge_contrast(picture)
            stir = cv2.addWeighted(stir, 1, edges, -STIR_SLIP, 0)
            change = cv2.addWeighted(
                change, 1, cv2.min(edges, edge_contrast(memory)), -CHANGE_SLIP, 0
            )
        shade = shaded(picture, memory) & cv2.compare(age_s, SHADE_S, cv2.CMP_LT)
        return cls(
            above(stir, max(STIR_LEVELS, 2.2 * float(noise[len(noise) // 3]))),
            shade,
            above(change, CHANGE_LEVELS) & ~shade,
            ~(above(change, BARE_LEVELS) | glimpse.unseen),
        )
