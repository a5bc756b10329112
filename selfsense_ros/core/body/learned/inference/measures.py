"""What is measured of each piece of foreground, and which earlier pieces it came from."""

from typing import Any, NamedTuple

import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.kernels import kernel

FAR_PX = 10
STALE_S = 0.3
ALIKE_LEVELS, LEVELS_A_STEP = 24, 2
SAMPLES = 40
"""About this many of a region's pixels are looked for in the frame before, and in the scene."""
SEARCH_PX_S = 14


class Layers(NamedTuple):
    classes: Array
    picture: Image
    scene: Image
    shaded: Array
    changed: Mask
    moves: Array
    gaps: Array
    recent_gaps: Array
    age_s: Array
    zone: Mask
    before: Image
    classes_before: Array


class Measures(NamedTuple):
    """Counts of working pixels, unless it says otherwise."""

    area: float
    hidden: float
    """By the body."""
    in_zone: float
    solid: float
    """Unlike any shade of the scene."""
    changed: float
    moving: float
    """By the refiner, in blocks of 2x2."""
    gap: float
    """The distance to the body."""
    far: float
    stale: float
    at_border: float
    outline: float
    by_shadow: float
    edges_now: float
    edges_before: float
    """Sums of the steps in colour across the outline, in the frame and in the scene."""
    samples: float
    like_scene: float
    like_body: float
    """Of the samples: those whose colour is found nearby."""


def measure(
    layers: Layers, labels: Array, count: int, earlier: Array, last_label: int, seconds: float
) -> tuple[Array, Array]:
    """For each label, a row of `Measures`, and its samples by the `earlier` label they match."""
    sums = np.zeros((count, len(Measures._fields)))
    sources = np.zeros((count, last_label + 1))
    codes = kinds.SHADOW, kinds.RIM, kinds.BODY, kinds.ROOM_FOR_ERROR
    _count(*layers[:-2], codes, labels, sums)
    _match(*layers[:3], *layers[-2:], kinds.BODY, labels, earlier, _stride(seconds), sums, sources)
    return sums, sources


@kernel
def _count(
    classes: Array,
    picture: Image,
    scene: Image,
    shaded: Array,
    changed: Mask,
    moves: Array,
    gaps: Array,
    recent_gaps: Array,
    age_s: Array,
    zone: Mask,
    codes: tuple[int, ...],
    labels: Array,
    sums: Array,
) -> None:
    (height, width), (shadow, rim, body, room_for_error) = labels.shape, codes
    sums[:, 6] = 255
    for y in range(height):
        for x in range(width):
            if not labels[y, x] or classes[y, x] < rim:
                continue
            row, counted = sums[labels[y, x]], zone[y, x] / 255
            if classes[y, x] <= body:
                row[1] += counted
                continue
            row[0] += 1
            row[2] += counted
            row[3] += min(max(shaded[y, x] / room_for_error - 1, 0), 1)
            row[4] += counted * (changed[y, x] > 0 and gaps[y, x] > 1)
            row[5] += counted * (moves[y, x] / 255) ** 3 / 4
            row[6] = min(row[6], gaps[y, x])
            row[7] += recent_gaps[y, x] > FAR_PX
            row[8] += age_s[y, x] > STALE_S
            if min(y, x, height - 1 - y, width - 1 - x) < 2:
                row[9] += 1
                continue
            for down, across in ((1, 0), (-1, 0), (0, 1), (0, -1)):
                v, u = y + 2 * down, x + 2 * across
                if classes[y + down, x + across] < rim and classes[v, u] < rim:
                    inward = int(classes[y - down, x - across] > body)
                    inner = y - inward * down, x - inward * across
                    row[10] += 1
                    row[11] += classes[y + down, x + across] == shadow
                    row[12] += _apart(picture, inner, picture, (v, u))
                    row[13] += _apart(scene, inner, scene, (v, u))


@kernel
def _match(
    classes: Array,
    picture: Image,
    scene: Image,
    before: Image,
    classes_before: Array,
    body: int,
    labels: Array,
    earlier: Array,
    stride: int,
    sums: Array,
    sources: Array,
) -> None:
    due = np.ones(len(sums))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if not label or classes[y, x] < body:
                continue
            due[label] += SAMPLES / (sums[label, 0] + sums[label, 1])
            if due[label] < 1:
                continue
            due[label] -= 1
            source = earlier[y, x] * (classes_before[y, x] == body)
            if classes[y, x] > body:
                found = _search(picture, scene, before, classes_before, body, earlier, stride, y, x)
                source = source or found[0]
                sums[label, 14] += 1
                sums[label, 15] += found[1]
                sums[label, 16] += found[2]
            elif not source:
                continue
            sources[label, source * (source < sources.shape[1])] += 1


def sources_of(layers: Layers, where: Mask, earlier: Array, seconds: float) -> Array:
    """The `earlier` label that each of those pixels matches."""
    return _sources(*layers[1:3], *layers[-2:], kinds.BODY, earlier, _stride(seconds), where)


def _stride(seconds: float) -> int:
    return max(round(SEARCH_PX_S * seconds), 1)


@kernel
def _sources(
    picture: Image,
    scene: Image,
    before: Image,
    classes_before: Array,
    body: int,
    earlier: Array,
    stride: int,
    where: Mask,
) -> Array:
    sources = np.zeros_like(earlier)
    for y, x in np.argwhere(where):
        sources[y, x] = _search(
            picture, scene, before, classes_before, body, earlier, stride, y, x
        )[0]
    return sources


@kernel
def _search(
    picture: Image,
    scene: Image,
    before: Image,
    classes_before: Array,
    body: int,
    earlier: Array,
    stride: int,
    y: int,
    x: int,
) -> tuple[int, bool, bool]:
    """Near a pixel: the earlier label that is most like it, and whether scene or body are."""
    least, source, like_scene, like_body = ALIKE_LEVELS, 0, False, False
    # One level is matched by chance far more often than three.
    grey = picture[y, x, 0] == picture[y, x, 1] == picture[y, x, 2]
    tolerance = 1 if grey else ALIKE_LEVELS // 2
    for down in range(-3, 4):
        for across in range(-3, 4):
            v, u = y + stride * down, x + stride * across
            if not (0 <= v < earlier.shape[0] and 0 <= u < earlier.shape[1]):
                continue
            like_scene = like_scene or _apart(picture, (y, x), scene, (v, u)) < tolerance
            if classes_before[v, u] < body:
                continue
            levels = _apart(picture, (y, x), before, (v, u))
            levels += LEVELS_A_STEP * max(abs(down), abs(across))
            if classes_before[v, u] == body:
                like_body |= levels < ALIKE_LEVELS
            elif levels < least:
                least, source = levels, earlier[v, u]
    return source, like_scene, like_body


@kernel
def _apart(first: Image, here: tuple[int, int], second: Image, there: tuple[int, int]) -> int:
    y, x, v, u = np.uintp(here[0]), np.uintp(here[1]), np.uintp(there[0]), np.uintp(there[1])
    levels: Any = 0
    for c in range(3):
        levels = max(levels, abs(np.int32(first[y, x, c]) - np.int32(second[v, u, c])))
    return levels
