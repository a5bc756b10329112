"""Finds what the gripper holds by its colour, where too little of it shows to make a region."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.pixels import above, dilate, erode
from selfsense_ros.core.kernels import kernel

BAND_PX = 3
TINT_LEVELS = 14
MOST_SHARE = 0.08
"""Of the band round the outline. More means that the light has changed the body's colours."""


def foreign_colours(detail: Image, gains: Array, scene: Image, body: Mask, palette: Array) -> Mask:
    """Where `detail`, near the outline of the smaller `body`, is neither of the body's usual
    colours nor the `scene` in any shade."""
    band = dilate(body, BAND_PX) & ~erode(body, BAND_PX)
    found, share = _foreign(detail, 1 / gains, scene, band, palette)
    if not 0 < share < MOST_SHARE:
        return np.zeros_like(found)
    return found & above(cv2.blur(found, (3, 3)), 100)


@kernel
def _foreign(
    detail: Image, dimming: Array, scene: Image, band: Mask, palette: Array
) -> tuple[Mask, float]:
    found, zoom = np.zeros(detail.shape[:2], np.uint8), len(detail) // len(band)
    hits, tries = 0, 1
    for y in range(len(detail)):
        for x in range(detail.shape[1]):
            if not band[y // zoom, x // zoom]:
                continue
            tries += 1
            blue = min(int(detail[y, x, 0] * dimming[0]), 255)
            green = min(int(detail[y, x, 1] * dimming[1]), 255)
            red = min(int(detail[y, x, 2] * dimming[2]), 255)
            if palette[blue >> 3, green >> 3, red >> 3] == 255:
                continue
            b, g, r = scene[y, x, 0] + 1.0, scene[y, x, 1] + 1.0, scene[y, x, 2] + 1.0
            ratio = (blue * b + green * g + red * r) / (b * b + g * g + r * r)
            if (
                max(abs(blue - ratio * b), abs(green - ratio * g), abs(red - ratio * r))
                > TINT_LEVELS
            ):
                found[y, x], hits = 255, hits + 1
    return found, hits / tries
