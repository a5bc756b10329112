"""The mark test: finds a small patch of the face that is not as imagined."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.face.learned.reader import LOGARITHMS
from selfsense_ros.core.face.pictures import grey

SIDE = 96
SLACK = np.ones((5, 5), np.uint8)
"""How far a feature may lie from where it was imagined."""
CONTRASTS = np.array([[0.13, 0.13, 0.13], [0.8, 0, -0.8], [-0.5, 1, -0.5]], np.float32)
"""Brightness counts for less than colour, since light and shade change it."""
THRESHOLD = 0.16
SMALLEST, LARGEST = 0.0025, 0.08
"""Shares of the face's area."""


def find_marks(seen: Image, imagined: Array) -> Mask:
    """Both are crops of `SIDE` pixels; `imagined` has the head's mask as its fourth channel."""
    imagined = _aligned(imagined, seen)
    head = imagined[..., 3] > 200
    actual, expected = (
        cv2.LUT(np.ascontiguousarray(f[..., :3]), LOGARITHMS) for f in (seen, imagined)
    )
    actual, expected = cv2.transform(actual, CONTRASTS), cv2.transform(expected, CONTRASTS)
    if not head.any():
        return np.zeros(head.shape, np.uint8)
    actual -= _lighting(actual - expected, head)
    excess = np.maximum(actual - cv2.dilate(expected, SLACK), cv2.erode(expected, SLACK) - actual)
    odd = np.linalg.norm(np.maximum(excess, 0), axis=2) > THRESHOLD
    inside = cv2.erode(head.astype(np.uint8), SLACK, borderValue=0).astype(bool)
    solid = cv2.morphologyEx(odd.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))

    count, labels = cv2.connectedComponents(solid)
    areas = np.bincount(labels.ravel(), minlength=count)
    # A patch that spills over the head's edge is another background, not a mark.
    within = np.bincount(labels[inside], minlength=count)
    marks = (within >= 0.7 * areas) & (areas >= SMALLEST * head.sum())
    marks &= areas <= LARGEST * head.sum()
    marks[0] = False
    return marks[labels].astype(np.uint8) * 255


def _aligned(imagined: Array, seen: Image) -> Array:
    """Takes up what is left of a difference in place and viewpoint."""
    warp = np.eye(2, 3, dtype=np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)
    head = cv2.erode(imagined[..., 3], SLACK) // 200
    pair = [grey(face).astype(np.float32) for face in (seen, imagined[..., :3])]
    details = [plane - cv2.blur(plane, (15, 15)) for plane in pair]
    try:
        cv2.findTransformECC(*details, warp, cv2.MOTION_AFFINE, stop, head, 5)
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
