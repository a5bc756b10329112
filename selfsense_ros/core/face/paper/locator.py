"""Finds where in the picture a face looks, and changes, as imagined."""

from collections.abc import Sequence

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.mirror.pictures import (
    LEAST_PIXELS,
    Place,
    changed,
    cut,
    difference,
    grey,
    thumbnail,
)

SIDE = 32
SCALE_STEP = 1.12
SCALES = SCALE_STEP ** np.arange(-4, 5)
CHANGE_WEIGHT = 1.5
FLAT_LEVELS = 4.0
"""Contrast below this is noise, and is not amplified."""


def locate(seen: Sequence[Image], imagined: Sequence[Array], share: float) -> Place:
    """Match two pictures, before and after an expression, over positions, scales and flips.

    `imagined` faces have a fourth channel, the head's mask. At a scale of 1 they take up `share`
    of the picture's height. If anything has moved, the face is sought only there.
    """
    faces = [cv2.resize(face, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for face in imagined]
    inside = cv2.blur(np.minimum(faces[0][..., 3], faces[1][..., 3]), (3, 3)) / np.float32(255)
    template = _features(*(grey(face[..., :3]) for face in faces)) * inside[..., None] ** 2
    template /= np.square(template).sum() + 1e-6
    templates = template, cv2.flip(template, 1)

    height, width = seen[0].shape[:2]
    side = share * height
    motion = changed(thumbnail(seen[1]), thumbnail(seen[0])).astype(np.uint8)
    x, y, across, down = (0.0, 0.0, width, height)
    if motion.sum() >= LEAST_PIXELS:
        x, y, across, down = np.multiply(cv2.boundingRect(motion), width / motion.shape[1])
    centre, extent = np.array([x + across / 2, y + down / 2]), max(across, down)
    pair = cv2.merge([grey(image) for image in seen])
    places, scores, shrunk = [], [], 1
    for scale in SCALES:
        pixel = side * scale / SIDE
        count = round(max(extent / pixel + SIDE * 0.7, SIDE * 1.7))
        while pixel > 1.5 * shrunk and min(pair.shape[:2]) > 1:
            pair, shrunk = cv2.resize(pair, None, fx=0.5, fy=0.5), 2 * shrunk
        x, y = (centre + 0.5) / shrunk - 0.5
        region = Place(x, y, count * pixel / shrunk)
        features = _features(*cv2.split(cut(pair, region, (count, count))))
        match = max((cv2.matchTemplate(features, t, cv2.TM_CCORR) for t in templates), key=np.max)
        _, best, _, (column, row) = cv2.minMaxLoc(match)
        peak = np.array([_peak(match[row], column), _peak(match[:, column], row)])
        places.append(centre + (peak - (count - SIDE) / 2) * pixel)
        scores.append(best)
    index = int(np.argmax(scores))
    scale = SCALES[0] * SCALE_STEP ** _peak(np.array(scores), index)
    x, y = places[index].tolist()
    return Place(x, y, float(side * scale))


def _features(before: Array, after: Array) -> Array:
    """Appearance and change, each without its brightness and local contrast."""
    both = cv2.merge([after.astype(np.float32), difference(after, before)])
    detail = cv2.GaussianBlur(both, (3, 3), 0.6) - cv2.blur(both, (5, 5))
    contrast = cv2.sqrt(cv2.blur(detail * detail, (7, 7)) + FLAT_LEVELS**2)
    return cv2.multiply(detail / contrast, (1, CHANGE_WEIGHT, 0, 0))


def _peak(values: Array, index: int) -> float:
    """Where a parabola through a maximum and its neighbours peaks."""
    if not 0 < index < len(values) - 1:
        return float(index)
    left, middle, right = values[index - 1 : index + 2]
    return float(index + (right - left) / (2 * (2 * middle - left - right) + 1e-9))
