"""What the refiner is shown of one moment."""

from typing import NamedTuple

import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

FEATURES = 14
_LEVELS = np.arange(256)
_LOG = np.rint(255 * np.log1p(_LEVELS / 16) / np.log1p(255 / 16)).astype(np.int32)
_CHANGE = np.rint(127 * _LEVELS**1.5 / (_LEVELS**1.5 + 100)).astype(np.float32)
_CHANCES = (_LEVELS / 255).clip(0.002, 0.998)
_ODDS = np.rint(20 * np.log(_CHANCES / (1 - _CHANCES))).astype(np.float32)


class NetworkInput(NamedTuple):
    """Pictures of one size, aligned and under one light."""

    picture: Image
    before: Image
    memory: Image
    """The same as `picture` where it is `unseen`."""
    unseen: Mask
    body_before: Array
    expected: Array
    look: Image
    base: Array
    """uint8: where the body is in every pose."""
    lamp: Array = np.ones(3)
    """The colour of the light that shadows lack."""

    def features(self, corners: Array | None = None, side: int = 0) -> Array:
        """(n, lines, columns, 4 * FEATURES) by blocks of 2x2 pixels: of the squares with these top
        left `corners`, or else of the whole picture."""
        shape = (side, side) if side else self.unseen.shape
        corners = np.zeros((1, 2), int) if corners is None else corners
        blocks = np.empty((len(corners), shape[0] // 2, shape[1] // 2, 4 * FEATURES), np.float32)
        _describe(NetworkInput(*map(np.ascontiguousarray, self)), corners, blocks)
        return blocks


@kernel
def _describe(inputs: NetworkInput, corners: Array, blocks: Array) -> None:
    picture, before, memory, unseen = inputs.picture, inputs.before, inputs.memory, inputs.unseen
    body_before, expected, look, base = (
        inputs.body_before,
        inputs.expected,
        inputs.look,
        inputs.base,
    )
    shade = np.float32(inputs.lamp[0] / inputs.lamp[1]), np.float32(inputs.lamp[2] / inputs.lamp[1])
    for n in range(len(corners)):
        for line in range(2 * blocks.shape[1]):
            for column in range(2 * blocks.shape[2]):
                y, x = np.uintp(corners[n, 0] + line), np.uintp(corners[n, 1] + column)
                now = _colour(picture, y, x)
                features = (
                    *(np.float32(now[0] - 128), np.float32(now[1] - 128), np.float32(now[2] - 128)),
                    *_compare(now, _colour(memory, y, x), shade),
                    *_compare(now, _colour(before, y, x), shade),
                    _ODDS[expected[y, x]],
                    np.float32(0.4 * unseen[y, x]),
                    np.float32(0.4 * body_before[y, x]),
                    np.float32(min(_distance(now, _colour(look, y, x)), 191) - 64),
                    np.float32(0.4 * base[y, x]),
                )
                first = FEATURES * (2 * (line % 2) + column % 2)
                for i in range(FEATURES):
                    blocks[n, line // 2, column // 2, first + i] = features[i] * np.float32(1 / 64)


@kernel
def _colour(image: Image, y: np.uintp, x: np.uintp) -> tuple:
    return np.int32(image[y, x, 0]), np.int32(image[y, x, 1]), np.int32(image[y, x, 2])


@kernel
def _distance(first: tuple, second: tuple) -> int:
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]), abs(first[2] - second[2]))


@kernel
def _compare(now: tuple, other: tuple, shade: tuple) -> tuple:
    """How much a pixel changed, its brightening, and its change of hue, which a shadow lacks."""
    blue, green, red = _ratio(now[0], other[0]), _ratio(now[1], other[1]), _ratio(now[2], other[2])
    hue = min(max(abs(blue - shade[0] * green), abs(red - shade[1] * green)) + 0.5, 255)
    return _CHANGE[np.uintp(_distance(now, other))], np.float32(green), _CHANGE[np.uintp(hue)]


@kernel
def _ratio(now: int, other: int) -> int:
    return min(max(_LOG[np.uintp(now)] - _LOG[np.uintp(other)], -128), 127)
