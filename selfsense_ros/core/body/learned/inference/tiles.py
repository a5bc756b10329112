"""A choice among the squares of a picture, so that the rest of it costs nothing."""

from functools import cache

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask

TILE = 8
"""The side of a tile, in working pixels."""


class Tiles:
    def __init__(self, wanted: Mask) -> None:
        """The tiles that hold any of `wanted`."""
        lines, self._columns = wanted.shape[0] // TILE, wanted.shape[1] // TILE
        strips = np.ascontiguousarray(wanted).view(np.uint64).reshape(lines, TILE, self._columns)
        chosen = np.bitwise_or.reduce(strips, axis=1).astype(bool).view(np.uint8)
        bordered = cv2.copyMakeBorder(chosen, 1, 1, 1, 1, cv2.BORDER_CONSTANT).ravel()
        places = bordered.nonzero()[0]
        self.count = len(places)
        numbers = np.full(len(bordered), self.count)
        numbers[places] = np.arange(self.count)
        around, strip_numbers = _layout(lines, self._columns)
        self._neighbours = numbers.take(around.take(places, 0))
        self._strips = strip_numbers.take(places, 0)
        self._taps: dict[tuple[int, int], Array] = {}

    def cut(self, picture: Array) -> Array:
        """(tiles, TILE * TILE, ...): an image with a tile in each line."""
        strips = picture.reshape(len(picture) * self._columns, -1).take(self._strips, 0)
        return strips.reshape(self.count, TILE * TILE, *picture.shape[2:])

    def paste(self, tiles: Array, picture: Array) -> None:
        """Put (tiles, side, side) into a picture of one channel, at the working size or half it."""
        side = tiles.shape[1]
        line, column = np.divmod(self._strips[:, 0], TILE * self._columns)
        picture.reshape(-1, side, self._columns, side)[line, :, column] = tiles

    def neighbourhoods(self, layer: Array, stride: int) -> Array:
        """The 3x3 places round every `stride`th place of (tiles + 1, side, side, channels).

        Those that lie in no chosen tile come from the extra one.
        """
        side = layer.shape[1]
        if (side, stride) not in self._taps:
            neighbour, place = _taps(side, stride)
            self._taps[side, stride] = (self._neighbours * side**2).take(neighbour, 1) + place
        return layer.reshape(-1, layer.shape[3]).take(self._taps[side, stride], 0, mode="clip")


@cache
def _layout(lines: int, columns: int) -> tuple[Array, Array]:
    """For each place in a grid with a border: the nine round it, and its strips of pixels."""
    line, column = np.indices((lines + 2, columns + 2)).reshape(2, -1, 1)
    down, across = np.indices((3, 3)).reshape(2, -1) - 1
    return (
        (line + down) * (columns + 2) + column + across,
        ((line - 1) * TILE + np.arange(TILE)) * columns + column - 1,
    )


@cache
def _taps(side: int, stride: int) -> tuple[Array, Array]:
    """For each input of a convolution over one tile: which of the nine tiles, and where in it."""
    line, column, down, across = np.indices((side // stride, side // stride, 3, 3)).reshape(4, -1)
    tile_line, line = np.divmod(line * stride + down - 1 + side, side)
    tile_column, column = np.divmod(column * stride + across - 1 + side, side)
    return 3 * tile_line + tile_column, line * side + column
