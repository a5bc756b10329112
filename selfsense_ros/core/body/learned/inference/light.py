"""Takes a frame to the scene's light: a gain for each colour, and one for each line of flicker."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

STRIDE = 5
CLIPPED = 250
TOLERANCES = (0.4, 0.2, 0.08, 0.03)
"""Of a pixel's ratio to the scene, in each round of reweighting."""
FLICKER = 1.35
LINE_DOUBT = 800.0
"""A line with less light than this in its trusted pixels leans on the whole picture."""
LAMP_S, LAMP_DOUBT = 10.0, 20.0
"""With less shadow than this, in pixel seconds of full darkness, the lamp is taken to be white."""


class Lamp:
    """The colour of the light that shadows lack, as they have lately shown it."""

    def __init__(self) -> None:
        self._lacking = np.zeros(3)

    @property
    def colour(self) -> Array:
        return (self._lacking + LAMP_DOUBT) / (self._lacking.mean() + LAMP_DOUBT)

    def update(self, picture: Image, scene: Image, shadow: Mask, seconds: float) -> None:
        now, was = (np.add(cv2.mean(each, shadow)[:3], 1) for each in (picture, scene))
        self._lacking *= math.exp(-seconds / LAMP_S)
        self._lacking += (1 - now / was).clip(0) * cv2.countNonZero(shadow) * min(seconds, 1)


@kernel
def line_gains(picture: Image, scene: Image, usable: Mask, earlier: Array) -> Array:
    """(lines, 3): how much brighter the picture is than the scene, over the `usable` pixels."""
    height, width = usable.shape
    now = np.zeros((height, width // STRIDE), np.float32)
    was = np.zeros_like(now)
    for y in range(height):
        for i in range(width // STRIDE):
            x = STRIDE * i + y % STRIDE
            if usable[y, x] and max(picture[y, x, 0], picture[y, x, 1], picture[y, x, 2]) < CLIPPED:
                for c in range(3):
                    now[y, i] += picture[y, x, c] / earlier[c]
                    was[y, i] += scene[y, x, c]
    overall = (now.sum() + LINE_DOUBT) / (was.sum() + LINE_DOUBT)
    lines, weights = np.full(height, overall), np.zeros_like(now)
    for tolerance in TOLERANCES:
        sums = np.zeros((2, height + 2))
        for y in range(height):
            gain, scale = np.float32(lines[y]), np.float32(tolerance * lines[y])
            for i in range(now.shape[1]):
                error = (now[y, i] - gain * was[y, i]) / (scale * (was[y, i] + np.float32(30)))
                weights[y, i] = np.float32(1) / (np.float32(1) + error * error) ** 2
                sums[0, y + 1] += weights[y, i] * now[y, i]
                sums[1, y + 1] += weights[y, i] * was[y, i]
        overall = (sums[0].sum() + overall) / (sums[1].sum() + 1)
        for y in range(height):
            lit = sums[0, y] + sums[0, y + 1] + sums[0, y + 2] + overall * LINE_DOUBT
            lit /= sums[1, y] + sums[1, y + 1] + sums[1, y + 2] + LINE_DOUBT
            lines[y] = min(max(lit, overall / FLICKER), overall * FLICKER)

    gains = np.empty((height, 3), np.float32)
    for c in range(3):
        seen, known = LINE_DOUBT * earlier[c], LINE_DOUBT
        for y in range(0, height, 2):
            for i in range(now.shape[1]):
                x, weight = STRIDE * i + y % STRIDE, weights[y, i] * (was[y, i] > 0)
                seen += weight * picture[y, x, c]
                known += weight * scene[y, x, c] * lines[y]
        for y in range(height):
            gains[y, c] = max(lines[y] * seen / known, 0.02)
    return gains


@kernel
def relit(picture: Image, gains: Array, scene: Image) -> Image:
    """The picture under the scene's light. A clipped level may be as bright as the scene is."""
    result = np.empty_like(picture)
    for y in range(len(picture)):
        inverse = 1 / gains[y, 0], 1 / gains[y, 1], 1 / gains[y, 2]
        for x in range(picture.shape[1]):
            brightest = 0
            for c in range(3):
                result[y, x, c] = min(
                    np.int32(picture[y, x, c] * inverse[c] + np.float32(0.5)), 255
                )
                brightest = max(brightest, picture[y, x, c])
            for c in range(3 * (brightest >= CLIPPED)):
                if picture[y, x, c] >= CLIPPED:
                    result[y, x, c] = max(result[y, x].max(), scene[y, x, c])
    return result
