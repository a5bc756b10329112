"""Small image operations that learning and watching share."""

from functools import cache

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask


def difference(first: Image, second: Image) -> Array:
    """uint8: the largest difference among the colour channels."""
    blue, green, red = cv2.split(cv2.absdiff(first, second))
    return cv2.max(cv2.max(blue, green), red)


def above(values: Array, level: float) -> Mask:
    return cv2.threshold(values, level, 255, cv2.THRESH_BINARY)[1].astype(np.uint8, copy=False)


def grow(mask: Array, pixels: int) -> Array:
    """Dilate by a square; a negative `pixels` erodes."""
    kernel = _square(abs(pixels))
    return cv2.dilate(mask, kernel) if pixels > 0 else cv2.erode(mask, kernel)


def doubled(mask: Mask) -> Mask:
    """Each pixel as four. Two equal bytes in a word cost a fifth of what resizing does."""
    return (mask.astype(np.uint16) * 257).view(np.uint8).repeat(2, axis=0)


@cache
def _square(radius: int) -> Array:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def edge_contrast(image: Image) -> Array:
    return difference(grow(image, 1), grow(image, -1))


def exposure_gain(reference: Array, picture: Array, usable: Array | None = None) -> float:
    """How much brighter `picture` is than `reference`, over what has not otherwise changed."""
    before, after = (each[2::5, 2::5].astype(np.float32) for each in (reference, picture))
    telling = (np.minimum(before, after) > 12) & (np.maximum(before, after) < 250)
    if usable is not None:
        telling[usable[2::5, 2::5] == 0] = False
    before, after = before[telling], after[telling]
    if len(before) < 30:
        return 1.0
    ratios = after / before
    # The median alone is exactly 1 under a slow drift, because levels are whole numbers.
    alike = np.abs(ratios / np.partition(ratios, len(ratios) // 2)[len(ratios) // 2] - 1) < 0.05
    return float(after[alike].sum() / before[alike].sum())


def brighten(image: Image, gain: float) -> Image:
    return cv2.convertScaleAbs(image, alpha=gain)


def masked_median(pictures: Array, usable: Array) -> Image:
    """Each pixel's median over the pictures in which it is `usable`, or over all if in none."""
    usable = usable | ~usable.any(axis=0)
    ranked = np.sort(np.where(usable[..., None], pictures, 255), axis=0)
    return np.take_along_axis(ranked, ((usable.sum(axis=0) - 1) // 2)[None, ..., None], 0)[0]
