"""Draws what was seen at the working size onto the camera's own pixels."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.view import Window
from selfsense_ros.core.kernels import kernel

PULL = 100
"""The most that a pixel's colour changes its chance, of 255."""
FAINT_LEVELS = 20
_SURENESS = np.linspace(0, 1, 256, dtype=np.float32) ** 4 + np.float32(1e-5)


def matching_windows(mask: Mask, image: Array, margin: int) -> tuple[Window, Window] | None:
    """The window round what a `mask` holds, and the same in an `image` of another size."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return None
    lines = slice(max(top - margin, 0), min(top + height + margin, mask.shape[0]))
    columns = slice(max(left - margin, 0), min(left + width + margin, mask.shape[1]))
    down, across = image.shape[0] / mask.shape[0], image.shape[1] / mask.shape[1]
    return (lines, columns), (_scaled(lines, down), _scaled(columns, across))


def _scaled(span: slice, zoom: float) -> slice:
    return slice(int(span.start * zoom), math.ceil(span.stop * zoom))


def enlarged(mask: Mask, image: Image) -> Mask:
    """At the size of `image`, with a smooth outline."""
    result = np.zeros(image.shape[:2], np.uint8)
    if windows := matching_windows(mask, image, 1):
        target = result[windows[1]]
        cv2.threshold(
            cv2.resize(mask[windows[0]], target.shape[::-1]), 127, 255, cv2.THRESH_BINARY, target
        )
    return result


def outlined(chance: Array, image: Image, small: Image) -> Mask:
    """Where a uint8 chance is over a half, at the size of `image`.

    Each pixel near the outline leans to the side whose colour it has in `small`, which is the image
    at the size of `chance`.
    """
    mask = np.zeros(image.shape[:2], np.uint8)
    if cv2.countNonZero(chance):
        _outline(chance, cv2.erode(chance, None), cv2.dilate(chance, None), image, small, mask)
    return mask


@kernel
def _outline(
    chance: Array, low: Array, high: Array, image: Image, small: Image, mask: Mask
) -> None:
    height, width = chance.shape
    down, across = mask.shape[0] / height, mask.shape[1] / width
    pull, half = np.float32(PULL), np.float32(127.5)
    aboves, lowers = _between(mask.shape[0], height)
    befores, beyonds = _between(mask.shape[1], width)
    for y in range(height):
        top, bottom = np.uintp(y * down + 0.5), np.uintp((y + 1) * down + 0.5)
        for x in range(width):
            if high[y, x] <= 127 - PULL // 2:
                continue
            left, right = np.uintp(x * across + 0.5), np.uintp((x + 1) * across + 0.5)
            if low[y, x] > 127 + PULL // 2:
                for line in range(top, bottom):
                    for column in range(left, right):
                        mask[line, column] = 255
                continue
            own, room = _side_colours(chance, small, y, x)
            for line in range(top, bottom):
                v, w, lower = aboves[line], aboves[line] + np.uintp(1), lowers[line]
                for column in range(left, right):
                    i, j = befores[column], befores[column] + np.uintp(1)
                    first = chance[v, i] + lower * (np.float32(chance[w, i]) - chance[v, i])
                    second = chance[v, j] + lower * (np.float32(chance[w, j]) - chance[v, j])
                    level = first + beyonds[column] * (second - first)
                    if abs(level - half) < pull:
                        colour = (
                            image[line, column, 0],
                            image[line, column, 1],
                            image[line, column, 2],
                        )
                        from_own, from_room = _apart(colour, own), _apart(colour, room)
                        level += (
                            pull
                            * (from_room - from_own)
                            / (from_room + from_own + np.float32(FAINT_LEVELS))
                        )
                    mask[line, column] = 255 * (level > half)


@kernel
def _between(fine: int, coarse: int) -> tuple[Array, Array]:
    """For each of a side's `fine` pixels: the `coarse` one before it, and how far beyond."""
    befores, beyonds = np.empty(fine, np.uintp), np.empty(fine, np.float32)
    for i in range(fine):
        place = min(max((i + 0.5) * coarse / fine - 0.5, 0), coarse - 1.001)
        befores[i], beyonds[i] = int(place), place - int(place)
    return befores, beyonds


@kernel
def _side_colours(chance: Array, small: Image, y: int, x: int) -> tuple:
    """Round a pixel, the mean colours of those that very likely belong, and that don't."""
    b = g = r = weights = room_b = room_g = room_r = room_weights = np.float32(0)
    for line in range(max(y - 2, 0), min(y + 3, chance.shape[0])):
        for column in range(max(x - 2, 0), min(x + 3, chance.shape[1])):
            v, u = np.uintp(line), np.uintp(column)
            own, room = _SURENESS[chance[v, u]], _SURENESS[np.uint8(255 - chance[v, u])]
            blue, green, red = small[v, u, 0], small[v, u, 1], small[v, u, 2]
            b, g, r, weights = b + own * blue, g + own * green, r + own * red, weights + own
            room_b, room_g, room_r = (
                room_b + room * blue,
                room_g + room * green,
                room_r + room * red,
            )
            room_weights += room
    own_colour = b / weights, g / weights, r / weights
    return own_colour, (room_b / room_weights, room_g / room_weights, room_r / room_weights)


@kernel
def _apart(colour: tuple, other: tuple) -> float:
    return abs(colour[0] - other[0]) + abs(colour[1] - other[1]) + abs(colour[2] - other[2])


def filled(image: Image, cover: Mask, scene: Image, gains: Array) -> Image:
    """`image` with the smaller `scene`, brightened by `gains`, wherever there is `cover`."""
    result = image.copy()
    _fill(result, cover, scene, gains)
    return result


@kernel
def _fill(image: Image, cover: Mask, scene: Image, gains: Array) -> None:
    """An arm covers little of the window round it, which `cv2.resize` would have to fill."""
    aboves, lowers = _between(cover.shape[0], scene.shape[0])
    befores, beyonds = _between(cover.shape[1], scene.shape[1])
    levels, blend = scene.reshape(len(scene), -1), np.empty(3 * scene.shape[1], np.float32)
    for y in range(len(cover)):
        left, right = _span(cover[y])
        if left >= right:
            continue
        upper, lower, out = levels[aboves[y]], levels[aboves[y] + np.uintp(1)], image[y].ravel()
        for i in range(len(blend)):
            blend[i] = upper[i] + lowers[y] * (np.float32(lower[i]) - upper[i])
        for x in range(left, right):
            if cover[y, x]:
                for c in range(3):
                    a, b = np.uintp(3 * befores[x] + c), np.uintp(3 * befores[x] + c + 3)
                    level = gains[c] * (blend[a] + beyonds[x] * (blend[b] - blend[a]))
                    out[np.uintp(3 * x + c)] = min(np.int32(level + np.float32(0.5)), 255)


@kernel
def _span(line: Mask) -> tuple[np.uintp, np.uintp]:
    left, right = len(line), 0
    for x in range(len(line)):
        left = min(left, x if line[x] else len(line))
        right = max(right, x + 1 if line[x] else 0)
    return np.uintp(left), np.uintp(right)
