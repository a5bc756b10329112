"""Draws what was seen at the working size onto the camera's own pixels."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

PULL = 100
"""The most that a pixel's colour changes its chance, of 255."""
FAINT_LEVELS = 20
_SURENESS = np.linspace(0, 1, 256, dtype=np.float32) ** 4 + np.float32(1e-5)


def outlined(chance: Array, image: Image, small: Image | None = None) -> Mask:
    """Where a uint8 chance is over a half, at the size of `image` and with a smooth outline.

    With `small`, the image at the size of `chance`, each pixel near the outline leans to the side
    whose colour it has.
    """
    mask = np.zeros(image.shape[:2], np.uint8)
    if cv2.countNonZero(chance):
        low, high = cv2.erode(chance, None), cv2.dilate(chance, None)
        _outline(
            chance, low, high, image, image if small is None else small, small is not None, mask
        )
    return mask


@kernel
def _outline(
    chance: Array, low: Array, high: Array, image: Image, small: Image, fit: bool, mask: Mask
) -> None:
    height, width = chance.shape
    down, across = mask.shape[0] / height, mask.shape[1] / width
    pull = np.float32(PULL * fit)
    own = room = (np.float32(0), np.float32(0), np.float32(0))
    for y in range(height):
        top, bottom = int(y * down + 0.5), int((y + 1) * down + 0.5)
        for x in range(width):
            if high[y, x] <= 127 - pull / 2:
                continue
            left, right = int(x * across + 0.5), int((x + 1) * across + 0.5)
            if low[y, x] > 127 + pull / 2:
                for line in range(top, bottom):
                    for column in range(left, right):
                        mask[np.uintp(line), np.uintp(column)] = 255
                continue
            if fit:
                own, room = _side_colours(chance, small, y, x)
            for line in range(top, bottom):
                v = np.float32(min(max((line + 0.5) / down - 0.5, 0), height - 1.001))
                above, below, lower = chance[int(v)], chance[int(v) + 1], v - int(v)
                for column in range(left, right):
                    u = np.float32(min(max((column + 0.5) / across - 0.5, 0), width - 1.001))
                    i, farther = np.uintp(u), u - np.float32(int(u))
                    first = above[i] + lower * (np.float32(below[i]) - above[i])
                    second = above[i + np.uintp(1)] * (1 - lower) + lower * below[i + np.uintp(1)]
                    level = first + farther * (second - first)
                    if abs(level - 127.5) < pull:
                        colour = image[line, column]
                        from_own, from_room = _apart(colour, own), _apart(colour, room)
                        level += (
                            pull * (from_room - from_own) / (from_room + from_own + FAINT_LEVELS)
                        )
                    mask[np.uintp(line), np.uintp(column)] = 255 * (level > 127.5)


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
def _apart(colour: Array, other: tuple) -> float:
    return abs(colour[0] - other[0]) + abs(colour[1] - other[1]) + abs(colour[2] - other[2])


def filled(image: Image, cover: Mask, scene: Image, gains: Array) -> Image:
    """`image` with the smaller `scene`, brightened by `gains`, wherever there is `cover`."""
    result = image.copy()
    left, top, width, height = cv2.boundingRect(cover)
    if width:
        across, down = scene.shape[1] / image.shape[1], scene.shape[0] / image.shape[0]
        lines = slice(int(top * down), int(np.ceil((top + height) * down)))
        columns = slice(int(left * across), int(np.ceil((left + width) * across)))
        box = np.s_[
            round(lines.start / down) : round(lines.stop / down),
            round(columns.start / across) : round(columns.stop / across),
        ]
        fill = cv2.transform(scene[lines, columns], np.diag(gains))
        cv2.copyTo(cv2.resize(fill, cover[box].shape[::-1]), cover[box], result[box])
    return result
