"""Finds the learning frames in which something other than the robot moves."""

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.pixels import (
    above,
    difference,
    dilate,
    edge_contrast,
    erode,
    shaded,
)
from selfsense_ros.core.body.learned.training.background import BackgroundModel

CHANGE_LEVELS = 15
MOVING_PIXELS = 10
STRIDE = 2
AROUND_FRAMES = 6
MOST_SHARE = 0.35


def disturbed_rows(frames: PairedFrames, background: BackgroundModel, body: Array) -> Array:
    """Rows with a moving thing apart from the body, and their neighbours; at most `MOST_SHARE`."""
    moving = np.zeros(len(body), np.float32)
    for row in np.flatnonzero(frames.intervals_s)[::STRIDE]:
        moving[row] = _moving_apart(frames, background, body[row], row)
    # A median first, so that one odd frame does not cost its neighbours.
    lasting = median_filter(maximum_filter1d(moving, STRIDE), 2 * STRIDE + 1)
    around = maximum_filter1d(lasting, 2 * AROUND_FRAMES + 1)
    return np.flatnonzero(around > max(MOVING_PIXELS, np.quantile(around, 1 - MOST_SHARE)))


def _moving_apart(frames: PairedFrames, background: BackgroundModel, body: Array, row: int) -> int:
    picture = frames.images[row]
    room, *_ = background.behind(row, picture)
    level = CHANGE_LEVELS + edge_contrast(room) // 5
    odd = (difference(picture, room) > level).view(np.uint8) & ~shaded(picture, room)
    odd &= ~shaded(room, picture)  # The room may hold the shadow of a body that dwelt.
    odd = dilate(erode(odd, 1), 1)
    near = dilate(above(body, 127), 2)
    if not (odd & ~near).any():
        return 0
    count, pieces = cv2.connectedComponents(odd | near)
    apart = np.ones(count, bool)
    apart[0] = apart[pieces[near > 0]] = False
    before = background.registration.carried(frames.images[row - 1], row - 1, row)
    return int((apart.take(pieces) & (difference(picture, before) > level)).sum())
