"""Puts the refiner to work on the parts of a frame that are in doubt."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.ghosts import is_ghost
from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.refiner import Refiner
from selfsense_ros.core.body.learned.inference.tiles import TILE, Tiles
from selfsense_ros.core.body.learned.pixels import above, grow

POSSIBLE, HOPED, LIKELY = 25, 60, 150
"""Levels of the expected body."""
COVERED = 70
"""A chance of the body above which a pixel is not trusted to show the scene."""
DEPTH_PX = 3
MARGIN_PX = 2
"""The refiner sees at least this far round what it has to judge."""
REACH_PX = 14
"""Farther than this from where it is hoped for, what looks like the body is not."""
LEAST_GHOST_PX = 12
UNSEEN_REACH_PX = 2
"""With no memory to compare with, a mistake would keep that place unseen, and so would last."""


def outline_body(refiner: Refiner, glimpse: Glimpse, stirred: Mask) -> tuple[Array, Array]:
    """The uint8 chance of the body; and the float32 chance of external motion, at half the size.

    What was deep inside the body, should still be, and has not `stirred`, is not looked at again.
    """
    prior = glimpse.prior
    hoped = above(prior, HOPED)
    body = grow(above(cv2.min(glimpse.body_before, prior), LIKELY), -DEPTH_PX)
    external = np.zeros(body[::2, ::2].shape, np.float32)
    tiles = Tiles(grow(stirred | (hoped | glimpse.body_before) & ~body, MARGIN_PX))
    if tiles.count:
        features = Glimpse(*map(tiles.cut, glimpse)).features()
        of_body, of_external = refiner.chances(features.reshape(tiles.count, TILE, TILE, -1), tiles)
        tiles.paste(255 * of_body + 0.5, body)
        tiles.paste(of_external, external)
    body &= grow(hoped, REACH_PX) & ~glimpse.unseen | grow(hoped, UNSEEN_REACH_PX)
    _erase_ghosts(body, glimpse, hoped)
    erase_lookalikes(body, prior)
    return body, external


def _erase_ghosts(chance: Array, glimpse: Glimpse, hoped: Mask) -> None:
    """The place of a thing that has gone differs from the memory, as the body would. Taken for
    the body, it would never be remembered anew."""
    expected = grow(hoped, 1)
    excess = above(chance, COVERED) & ~expected
    for outline in cv2.findContours(excess, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) >= LEAST_GHOST_PX:
            left, top, width, height = cv2.boundingRect(outline)
            box = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
            shape = cv2.drawContours(np.zeros_like(excess), [outline], 0, (255,), -1)[box]
            if is_ghost(shape, expected[box], glimpse.memory[box], glimpse.picture[box]):
                chance[box] &= ~grow(shape, 1)


def erase_lookalikes(chance: Array, expected: Array) -> None:
    """Islands that lie where no body is expected are things of its colour."""
    covered = above(chance, COVERED)
    for island in cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(island)
        box = slice(top, top + height), slice(left, left + width)
        if cv2.minMaxLoc(expected[box], covered[box])[1] <= POSSIBLE:
            cv2.drawContours(chance, [island], 0, (0,), -1)
