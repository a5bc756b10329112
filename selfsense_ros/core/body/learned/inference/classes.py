"""Says of each pixel whether it is scene, shadow, body or foreground."""

from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

SCENE, NEW_SCENE, SHADOW, RIM, BODY, UNCLAIMED, HELD, OTHER, RESTING = range(9)
"""The `RIM` blends the body with the scene. Foreground is `UNCLAIMED` until its history makes it
`NEW_SCENE`, `HELD`, or the `OTHER` that came by itself, which may be `RESTING`."""
ROOM_FOR_ERROR = 64
LEAST_NOISE, NOISE_MEDIANS = 7, 2.5
GLARE = 0.05
"""The share of a level by which the light may be wrong."""
DARKEST, LIGHTEST = -0.7, 1.0
"""The scene may have been seen in shadow, which has now gone."""
SHADOW_PX = 30
TINT = 0.12
"""Of the light that a shadow takes away, the share that may be of another colour."""


class Contrast(NamedTuple):
    """uint8 distances from the scene, of which noise explains up to `ROOM_FOR_ERROR`."""

    lit: Array
    shaded: Array
    """From the scene under the likeliest shade."""
    darker: Mask
    changed: Mask
    """Unlike the scene, and unlike the frame before."""

    @classmethod
    def of(
        cls, picture: Image, before: Image, scene: Image, slip_px: float, lamp: Array
    ) -> "Contrast":
        """The three may be misaligned by `slip_px`. Shadows lack light of the `lamp`'s colour."""
        return cls(*_contrast(picture, before, scene, slip_px, lamp))


@kernel
def _contrast(picture: Image, before: Image, scene: Image, slip_px: float, lamp: Array) -> tuple:
    height, width = picture.shape[:2]
    layers = np.zeros((4, height, width), np.uint8)
    lit, shaded, darker, changed = layers[0], layers[1], layers[2], layers[3]
    noise = max(LEAST_NOISE, int(NOISE_MEDIANS * _median_change(picture, scene)))
    for y in range(height):
        for x in range(width):
            now, was = _colour(picture, y, x), _colour(scene, y, x)
            change = _distance(now, was)
            if change <= noise:
                continue
            level, edge = max(was[0], was[1], was[2]), 0
            for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                near = _colour(scene, min(max(v, 0), height - 1), min(max(u, 0), width - 1))
                edge = max(edge, _distance(near, was))
            tolerance = noise + slip_px * edge
            lit[y, x] = min(ROOM_FOR_ERROR * change / (tolerance + GLARE * level), 255)
            light = lamp[0] * was[0], lamp[1] * was[1], lamp[2] * was[2]
            added = now[0] - was[0], now[1] - was[1], now[2] - was[2]
            gain = min(max(_dot(added, light) / (_dot(light, light) + 1), DARKEST), LIGHTEST)
            tint = _distance(added, (gain * light[0], gain * light[1], gain * light[2]))
            tint /= tolerance + TINT * abs(gain) * level
            shaded[y, x], darker[y, x] = min(ROOM_FOR_ERROR * tint, lit[y, x]), 255 * (gain < 0)
            moved = _distance(now, _colour(before, y, x)) > noise + slip_px * edge / 2
            changed[y, x] = 255 * (moved and lit[y, x] > ROOM_FOR_ERROR)
    return lit, shaded, darker, changed


@kernel
def _median_change(picture: Image, scene: Image) -> int:
    """Of the third of the picture that has changed least, doubled: the rest may be things."""
    counts, level = np.zeros(256, np.int32), 0
    for y in range(2, picture.shape[0], 5):
        for x in range(2, picture.shape[1], 5):
            counts[_distance(_colour(picture, y, x), _colour(scene, y, x))] += 1
    left = counts.sum() // 3 - counts[0]
    while left > 0:
        level += 1
        left -= counts[level]
    return level


@kernel
def _colour(image: Image, y: int, x: int) -> tuple:
    v, u = np.uintp(y), np.uintp(x)
    return np.int32(image[v, u, 0]), np.int32(image[v, u, 1]), np.int32(image[v, u, 2])


@kernel
def _distance(first: tuple, second: tuple) -> int:
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]), abs(first[2] - second[2]))


@kernel
def _dot(first: tuple, second: tuple) -> int:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@kernel
def classify(
    lit: Array,
    shaded: Array,
    darker: Mask,
    body: Array,
    moves: Array,
    gaps: Array,
    prior: Array,
    fresh: Mask,
    before: Array,
) -> Array:
    """`body` and `moves` are the refiner's chances, `gaps` the distances to the body, and `before`
    the classes a frame ago. What is `fresh` has not been seen in this run."""
    height, width = lit.shape
    classes = np.zeros_like(lit)
    for y in range(height):
        for x in range(width):
            differs = lit[y, x] > ROOM_FOR_ERROR
            shade = darker[y, x] and shaded[y, x] <= ROOM_FOR_ERROR
            if body[y, x] > max(127, 2 * moves[y // 2, x // 2] - 1):
                classes[y, x] = BODY
            elif fresh[y, x] and not (differs and gaps[y, x] < (SHADOW_PX if shade else 6)):
                classes[y, x] = RIM if gaps[y, x] < 3 or prior[y, x] > 127 else NEW_SCENE
            elif differs:
                # A grey sleeve passes for a shadow, but for how it moves or has moved.
                solid = moves[y // 2, x // 2] > 127 or before[y, x] + (lit[y, x] > 100) > OTHER
                if solid or shaded[y, x] > ROOM_FOR_ERROR:
                    classes[y, x] = UNCLAIMED
                elif gaps[y, x] < 2:
                    classes[y, x] = RIM
                elif darker[y, x]:
                    classes[y, x] = SHADOW
    unblended = classes.copy()
    for y in range(height):
        for x in range(width):
            if gaps[y, x] < 2 and classes[y, x] == UNCLAIMED:
                around = 0
                for v in range(max(y - 1, 0), min(y + 2, height)):
                    for u in range(max(x - 1, 0), min(x + 2, width)):
                        around += classes[v, u] == UNCLAIMED
                unblended[y, x] = UNCLAIMED if around > 4 else RIM
    return unblended


def of_class(classes: Array, first: int, last: int | None = None) -> Mask:
    if last is None:
        return cv2.compare(classes, first, cv2.CMP_EQ)
    return cv2.inRange(classes, first, last)
