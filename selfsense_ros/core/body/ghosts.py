"""Tells what the scene memory still holds from what is really there."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.view import TOUCH

EDGE_RATIO, EDGE_SHARE = 1.4, 0.7


def is_ghost(shape: Mask, cover: Mask, remembered: Image, seen: Image) -> bool:
    """A thing that left has its edges in the memory; one that came has them in the frame.

    The part of its outline that lies by `cover` is left out.
    """
    outline = cv2.subtract(_edges(shape), cv2.dilate(cover, TOUCH))
    was, now = (_edges(image)[outline > 0].sum(axis=1) for image in (remembered, seen))
    return was.sum() > EDGE_RATIO * now.sum() and np.mean(was > now) > EDGE_SHARE


def _edges(image: Array) -> Array:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, TOUCH)
