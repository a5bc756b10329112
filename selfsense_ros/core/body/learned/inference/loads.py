"""Finds what the gripper holds by its colour, where too little of it shows to make a region."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.pixels import above, dilate, erode
from selfsense_ros.core.body.working_size import DETAIL
from selfsense_ros.core.kernels import kernel

BAND_PX = 3
TINT_LEVELS, LEAST_PIXELS = 14, 4
MOST_SHARE = 0.08
"""Of the band round the outline. More means that the light has changed the body's colours."""


def foreign_colours(
    detail: Image, gains: Array, scene: Image, body: Mask, palette: Array
) -> Mask | None:
    """Where `detail`, near the outline of the smaller `body`, is neither of the body's usual
    colours nor the `scene` in any shade. None if there is no such place."""
    band = dilate(body, BAND_PX) & ~erode(body, BAND_PX)
    found, count = _foreign(detail, gains, scene, band, palette)
    if not LEAST_PIXELS <= count < MOST_SHARE * DETAIL**2 * cv2.countNonZero(band):
        return None
    return found & above(cv2.blur(found, (3, 3)), 100)


@kernel
def _foreign(
    detail: Image, gains: Array, scene: Image, band: Mask, palette: Array
) -> tuple[Mask, int]:
    found, count = np.zeros(detail.shape[:2], np.uint8), 0
    zoom = len(detail) // len(band)
    levels = np.empty((3, 256), np.uint8)
    for c, level in np.ndindex(3, 256):
        levels[c, level] = min(level / gains[c], 255)
    for line, column in np.ndindex(band.shape):
        if not band[line, column]:
            continue
        for down, across in np.ndindex(zoom, zoom):
            y, x = np.uintp(zoom * line + down), np.uintp(zoom * column + across)
            blue, green = levels[0, detail[y, x, 0]], levels[1, detail[y, x, 1]]
            red = levels[2, detail[y, x, 2]]
            if palette[blue >> 3, green >> 3, red >> 3] == 255:
                continue
            b, g, r = scene[y, x, 0] + 1.0, scene[y, x, 1] + 1.0, scene[y, x, 2] + 1.0
            ratio = (blue * b + green * g + red * r) / (b * b + g * g + r * r)
            tint = max(abs(blue - ratio * b), abs(green - ratio * g), abs(red - ratio * r))
            if tint > TINT_LEVELS:
                found[y, x], count = 255, count + 1
    return found, count
