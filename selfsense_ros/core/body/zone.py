"""The part of the picture in which visitors count."""

from functools import lru_cache

import cv2
import numpy as np

from selfsense_ros.core.arrays import Mask
from selfsense_ros.core.errors import SelfsenseError

LEAST_SHARE = 0.001


@lru_cache(maxsize=4)
def zone_mask(zone: tuple[float, ...], size: tuple[int, int]) -> Mask:
    """At the camera's `size`. A zone that covers nothing is refused: it would always be clear."""
    width, height = size
    if not zone:
        return np.full((height, width), 255, np.uint8)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [np.rint(zone).astype(np.int32).reshape(-1, 2)], (255,))
    if cv2.countNonZero(cv2.erode(mask, np.ones((3, 3), np.uint8))) < LEAST_SHARE * mask.size:
        raise SelfsenseError(
            f"The zone covers next to nothing of the {width}x{height} picture; "
            "give its corners in the camera's pixels."
        )
    return mask
