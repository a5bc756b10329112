"""Says of each pixel whether it is scene, shadow, body or foreground."""

from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

F = np.float32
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
    layers = np.empty((4, *picture.shape[:2]), np.uint8)
    lit, shaded, darker, changed = layers.reshape(4, -1)
    noise = F(max(LEAST_NOISE, int(NOISE_MEDIANS * _median_change(picture, scene))))
    levels, earlier, room, steps = picture.ravel(), before.ravel(), scene.ravel(), _steps(scene)
    colour, slip, error = (F(lamp[0]), F(lamp[1]), F(lamp[2])), F(slip_px), F(ROOM_FOR_ERROR)
    for i in range(len(lit)):
        now, was, step = _colour(levels, i), _colour(room, i), _colour(steps, i)
        change, level = _distance(now, was), max(was[0], was[1], was[2])
        slack = slip * max(step[0], step[1], step[2])
        far = min(error * change / (noise + slack + F(GLARE) * level), F(255)) * F(change > noise)
        light = colour[0] * was[0], colour[1] * was[1], colour[2] * was[2]
        added = now[0] - was[0], now[1] - was[1], now[2] - was[2]
        gain = min(max(_dot(added, light) / (_dot(light, light) + F(1)), F(DARKEST)), F(LIGHTEST))
        tint = _distance(added, (gain * light[0], gain * light[1], gain * light[2]))
        tint /= noise + slack + F(TINT) * abs(gain) * level
        moved = _distance(now, _colour(earlier, i)) > noise + slack / F(2)
        lit[i], shaded[i] = np.int32(far), np.int32(min(error * tint, far))
        darker[i] = 255 * ((gain < F(0)) & (change > noise))
        changed[i] = 255 * (moved & (far >= error + F(1)))
    return layers[0], layers[1], layers[2], layers[3]


@kernel
def _steps(image: Image) -> Array:
    """Flat: the most by which each level differs from those of its four neighbours."""
    lines = image.reshape(len(image), -1)
    steps, across = np.empty_like(lines), np.zeros(lines.shape[1] + 3, np.uint8)
    for y in range(len(lines)):
        line, up, down = lines[y], lines[max(y - 1, 0)], lines[min(y + 1, len(lines) - 1)]
        for i in range(len(line) - 3):
            across[i + 3] = _gap(line[i], line[i + 3])
        for i in range(len(line)):
            steps[y, i] = max(
                _gap(line[i], up[i]), _gap(line[i], down[i]), across[i], across[i + 3]
            )
    return steps.ravel()


@kernel
def _gap(first: int, second: int) -> np.uint8:
    return np.uint8(max(first, second) - min(first, second))


@kernel
def _median_change(picture: Image, scene: Image) -> int:
    """Of the third of the picture that has changed least, doubled: the rest may be things."""
    counts, level = np.zeros(256, np.int32), 0
    for y in range(2, picture.shape[0], 5):
        now, was = picture[y].ravel(), scene[y].ravel()
        for x in range(2, picture.shape[1], 5):
            counts[int(_distance(_colour(now, x), _colour(was, x)))] += 1
    left = counts.sum() // 3 - counts[0]
    while left > 0:
        level += 1
        left -= counts[level]
    return level


@kernel
def _colour(levels: Array, pixel: int) -> tuple:
    return F(levels[3 * pixel]), F(levels[3 * pixel + 1]), F(levels[3 * pixel + 2])


@kernel
def _distance(first: tuple, second: tuple) -> float:
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]), abs(first[2] - second[2]))


@kernel
def _dot(first: tuple, second: tuple) -> float:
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
    classes = np.empty_like(lit)
    for y in range(height):
        for x in range(width):
            differs, tinted = lit[y, x] > ROOM_FOR_ERROR, shaded[y, x] > ROOM_FOR_ERROR
            dark, gap, motion = darker[y, x] > 0, gaps[y, x], moves[y, x]
            # A grey sleeve passes for a shadow, but for how it moves or has moved.
            solid = tinted | (motion > 127) | (before[y, x] + (lit[y, x] > 100) > OTHER)
            kind = UNCLAIMED if solid else RIM if gap < 2 else SHADOW if dark else SCENE
            telling = differs & (gap < (SHADOW_PX if dark > tinted else 6))
            unseen = RIM if (gap < 3) | (prior[y, x] > 127) else NEW_SCENE
            kind = unseen if (fresh[y, x] > 0) > telling else kind if differs else SCENE
            classes[y, x] = BODY if body[y, x] > max(127, 2 * motion - 1) else kind
    unblended = classes.copy()
    for y in range(height):
        for x in range(width):
            if classes[y, x] == UNCLAIMED and gaps[y, x] < 2:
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
