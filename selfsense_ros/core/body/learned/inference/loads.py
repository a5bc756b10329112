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
    places = _foreign(detail, 1 / gains, scene, band, palette)
    found = np.zeros(detail.shape[:2], np.uint8)
    if not LEAST_PIXELS <= len(places) < MOST_SHARE * DETAIL**2 * cv2.countNonZero(band):
        return None
    found[places[:, 0], places[:, 1]] = 255
    return found & above(cv2.blur(found, (3, 3)), 100)


@kernel
def _foreign(detail: Image, dimming: Array, scene: Image, band: Mask, palette: Array) -> Array:
    """(n, 2): lines and columns."""
    zoom, count = len(detail) // len(band), 0
    places = np.empty((zoom * zoom * band.size, 2), np.int16)
    levels = np.minimum(np.outer(dimming, np.arange(256)), 255).astype(np.uint8)
    for line in range(len(detail)):
        wanted, y = band[line // zoom], np.uintp(line)
        for cell in range(len(wanted)):
            for column in range(zoom * cell, zoom * cell + zoom * (wanted[cell] > 0)):
                x = np.uintp(column)
                blue, green = levels[0, detail[y, x, 0]], levels[1, detail[y, x, 1]]
                red = levels[2, detail[y, x, 2]]
                if palette[blue >> 3, green >> 3, red >> 3] == 255:
                    continue
                b, g, r = scene[y, x, 0] + 1.0, scene[y, x, 1] + 1.0, scene[y, x, 2] + 1.0
                ratio = (blue * b + green * g + red * r) / (b * b + g * g + r * r)
                tint = max(abs(blue - ratio * b), abs(green - ratio * g), abs(red - ratio * r))
                if tint > TINT_LEVELS:
                    places[count, 0], places[count, 1], count = line, column, count + 1
    return places[:count]
