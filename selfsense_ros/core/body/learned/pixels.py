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


def dilate(image: Array, pixels: int) -> Array:
    return cv2.dilate(image, _square(pixels))


def erode(image: Array, pixels: int) -> Array:
    return cv2.erode(image, _square(pixels))


@cache
def _square(radius: int) -> Array:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def edge_contrast(image: Image) -> Array:
    return difference(dilate(image, 1), erode(image, 1))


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


def shaded(picture: Image, room: Image) -> Mask:
    """Where `picture` could be `room` in shadow."""
    percent = cv2.divide(
        *(cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (picture, room)), scale=100
    )
    dimmed = cv2.multiply(room, cv2.cvtColor(percent, cv2.COLOR_GRAY2BGR), scale=0.01)
    return cv2.inRange(percent, 25, 92) & ~above(difference(picture, dimmed), 12)
