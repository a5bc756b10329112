"""The mark test: finds a small patch of the face that is not as imagined."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.face.learned.regressor import LOGARITHMS
from selfsense_ros.core.mirror.pictures import grey
from selfsense_ros.core.mirror.results import SHOWN

SIDE = SHOWN[0]
SLACK = np.ones((5, 5), np.uint8)
"""How far a feature may lie from where it was imagined."""
CONTRASTS = np.array([[0.13, 0.13, 0.13], [0.8, 0, -0.8], [-0.5, 1, -0.5]], np.float32)
"""Brightness counts for less than colour, since light and shade change it."""
THRESHOLD, SAME_COLOUR = 0.16, 0.12
BLUR_ALLOWANCE = 1.0
"""An imagined feature is fainter than the real one, so the real one may overshoot it."""
SMALLEST, LARGEST = 0.002, 0.08
"""Shares of the face's area."""
THINNEST_PX = 4
CORE, SKIN_SHARE = slice(SIDE // 3, -SIDE // 3), 0.05
"""Skin is any colour that makes up this much of the middle of the face."""


def find_marks(seen: Image, imagined: Array) -> Mask:
    """Both are crops of `SIDE` pixels; `imagined` has the head's mask as its fourth channel."""
    imagined = _aligned(imagined, seen)
    head = imagined[..., 3] > 200
    marks = np.zeros(head.shape, np.uint8)
    if not head.any():
        return marks
    actual, expected = _contrasts(seen), _contrasts(imagined)
    actual -= _lighting(actual - expected, head)
    low, high = cv2.erode(expected, SLACK), cv2.dilate(expected, SLACK)
    excess = np.maximum(actual - high, low - actual)
    odd = _size(np.maximum(excess, 0)) > THRESHOLD
    very_odd = _size(np.maximum(excess - BLUR_ALLOWANCE * (high - low), 0)) > THRESHOLD
    near_head = cv2.blur(head.astype(np.float32), (SIDE // 4, SIDE // 4)) > 0.1

    solid = cv2.morphologyEx(odd.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(solid)
    shares = boxes[:, cv2.CC_STAT_AREA] / head.sum()
    sure = np.bincount(labels[very_odd & near_head], minlength=count) / head.sum()
    thick = np.minimum(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) >= THINNEST_PX
    for label in np.flatnonzero(thick & (sure >= SMALLEST) & (shares <= LARGEST)):
        patch = (labels == label).astype(np.uint8)
        if label and _lies_on_skin(patch, actual, expected):
            marks[patch > 0] = 255
    return marks


def _lies_on_skin(patch: Mask, actual: Array, expected: Array) -> bool:
    """A new background is odd too, but skin neither belongs there nor surrounds it."""
    beneath = np.median(expected[patch > 0], axis=0)
    ring = cv2.dilate(patch, SLACK, iterations=2) > cv2.dilate(patch, SLACK)
    is_skin = np.mean(_size(expected[CORE, CORE] - beneath) < SAME_COLOUR) >= SKIN_SHARE
    gaps = np.minimum(_size(actual[ring] - beneath), _size(actual[ring] - expected[ring]))
    return bool(is_skin and np.mean(gaps < THRESHOLD) >= 0.6)


def _contrasts(face: Array) -> Array:
    return cv2.transform(cv2.LUT(np.ascontiguousarray(face[..., :3]), LOGARITHMS), CONTRASTS)


def _size(colours: Array) -> Array:
    return np.sqrt(np.square(colours) @ np.ones(3, np.float32))


def _aligned(imagined: Array, seen: Image) -> Array:
    """Takes up what is left of a difference in place and viewpoint."""
    warp = np.eye(2, 3, dtype=np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)
    head = cv2.erode(imagined[..., 3], SLACK) // 200
    pair = [grey(face).astype(np.float32) for face in (seen, imagined[..., :3])]
    details = [plane - cv2.blur(plane, (15, 15)) for plane in pair]
    try:
        cv2.findTransformECC(details[0], details[1], warp, cv2.MOTION_AFFINE, stop, head, 5)
    except cv2.error:  # Its way of saying that the two did not converge.
        return imagined
    return cv2.warpAffine(
        imagined, warp, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )


def _lighting(error: Array, head: Array) -> Array:
    """The part of the error that is too broad to be a mark."""
    usual = np.median(error[head], axis=0)
    levels = cv2.convertScaleAbs(
        np.clip((error - usual) * head[..., None], -0.5, 0.5), None, 250, 128
    )
    broad = cv2.medianBlur(cv2.resize(levels, (SIDE // 3, SIDE // 3)), 11)
    return usual + (cv2.resize(broad, (SIDE, SIDE)).astype(np.float32) - 128) / 250
