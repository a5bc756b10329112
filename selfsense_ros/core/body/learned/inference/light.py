"""Takes a frame to the scene's light: a gain for each colour, and one for each line of flicker."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

ONE = np.float32(1)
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
        self._lacking, self.colour = np.zeros(3), np.ones(3)

    def update(self, picture: Image, scene: Image, shadow: Mask, seconds: float) -> None:
        self._lacking *= math.exp(-seconds / LAMP_S)
        if area := cv2.countNonZero(shadow):
            now, was = (cv2.mean(each, shadow)[:3] for each in (picture, scene))
            lacking = [max(1 - (a + 1) / (b + 1), 0) for a, b in zip(now, was, strict=True)]
            self._lacking += np.multiply(lacking, area * min(seconds, 1))
        self.colour = (self._lacking + LAMP_DOUBT) / (sum(self._lacking) / 3 + LAMP_DOUBT)


@kernel
def line_gains(picture: Image, scene: Image, usable: Mask, earlier: Array) -> Array:
    """(lines, 3): how much brighter the picture is than the scene, over the `usable` pixels."""
    height, samples = len(usable), usable.shape[1] // STRIDE
    now, was = np.zeros((height, samples), np.float32), np.zeros((height, samples), np.float32)
    dimming = ONE / earlier[0], ONE / earlier[1], ONE / earlier[2]
    for y in range(height):
        for i in range(samples):
            x = np.uintp(STRIDE * i + y % STRIDE)
            blue, green, red = picture[y, x, 0], picture[y, x, 1], picture[y, x, 2]
            if usable[y, x] and max(blue, green, red) < CLIPPED:
                now[y, i] = blue * dimming[0] + green * dimming[1] + red * dimming[2]
                was[y, i] = np.int32(scene[y, x, 0] + scene[y, x, 1] + scene[y, x, 2])
    overall = (now.sum() + LINE_DOUBT) / (was.sum() + LINE_DOUBT)
    lines, weights = np.full(height, overall), np.zeros_like(now)
    for tolerance in TOLERANCES:
        sums = np.zeros((2, height + 2))
        for y in range(height):
            gain, scale = np.float32(lines[y]), np.float32(tolerance * lines[y])
            trusted_now = trusted_was = np.float32(0)
            for i in range(samples):
                error = (now[y, i] - gain * was[y, i]) / (scale * (was[y, i] + np.float32(30)))
                weights[y, i] = weight = ONE / ((ONE + error * error) * (ONE + error * error))
                trusted_now += weight * now[y, i]
                trusted_was += weight * was[y, i]
            sums[0, y + 1], sums[1, y + 1] = trusted_now, trusted_was
        overall = (sums[0].sum() + overall) / (sums[1].sum() + 1)
        for y in range(height):
            lit = sums[0, y] + sums[0, y + 1] + sums[0, y + 2] + overall * LINE_DOUBT
            lit /= sums[1, y] + sums[1, y + 1] + sums[1, y + 2] + LINE_DOUBT
            lines[y] = min(max(lit, overall / FLICKER), overall * FLICKER)

    gains = np.empty((height, 3), np.float32)
    for c in range(3):
        seen, known = LINE_DOUBT * earlier[c], LINE_DOUBT
        for y in range(0, height, 2):
            for i in range(samples):
                x, weight = np.uintp(STRIDE * i + y % STRIDE), weights[y, i] * (was[y, i] > 0)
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
        now, was, out = picture[y].ravel(), scene[y].ravel(), result[y].ravel()
        dimming = 1 / gains[y, 0], 1 / gains[y, 1], 1 / gains[y, 2]
        for x in range(picture.shape[1]):
            blue, green, red = now[3 * x], now[3 * x + 1], now[3 * x + 2]
            brightest = max(blue * dimming[0], green * dimming[1], red * dimming[2])
            out[3 * x] = _level(blue, dimming[0], brightest, was[3 * x])
            out[3 * x + 1] = _level(green, dimming[1], brightest, was[3 * x + 1])
            out[3 * x + 2] = _level(red, dimming[2], brightest, was[3 * x + 2])
    return result


@kernel
def _level(seen: int, dimming: float, brightest: float, scene: int) -> np.int32:
    level = max(brightest, scene) if seen >= CLIPPED else seen * dimming
    return np.int32(min(level + 0.5, 255))
