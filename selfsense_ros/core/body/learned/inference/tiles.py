"""A choice among the squares of a picture, so that the rest of it costs nothing.

An inference engine takes whole pictures: with PyTorch the refiner takes 2.6 times as long.
"""

from functools import cache

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask

TILE = 8
"""The side of a tile, in working pixels."""


class Tiles:
    def __init__(self, wanted: Mask) -> None:
        """The tiles that hold any of `wanted`."""
        lines, columns = wanted.shape[0] // TILE, wanted.shape[1] // TILE
        strips = np.ascontiguousarray(wanted).view(np.uint64).reshape(lines, TILE, columns)
        chosen = np.bitwise_or.reduce(strips, axis=1).astype(bool).view(np.uint8)
        bordered = cv2.copyMakeBorder(chosen, 1, 1, 1, 1, cv2.BORDER_CONSTANT).ravel()
        places = bordered.nonzero()[0]
        self.count = len(places)
        numbers = np.full(len(bordered), self.count)
        numbers[places] = np.arange(self.count)
        line, column = np.divmod(places, columns + 2)
        self.corners = TILE * (np.column_stack([line, column]) - 1)
        around = np.add.outer((columns + 2) * np.arange(-1, 2), np.arange(-1, 2)).ravel()
        self._neighbours = numbers.take(places[:, None] + around)
        self._taps: dict[tuple[int, int], Array] = {}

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
def _taps(side: int, stride: int) -> tuple[Array, Array]:
    """For each input of a convolution over one tile: which of the nine tiles, and where in it."""
    line, column, down, across = np.indices((side // stride, side // stride, 3, 3)).reshape(4, -1)
    tile_line, line = np.divmod(line * stride + down - 1 + side, side)
    tile_column, column = np.divmod(column * stride + across - 1 + side, side)
    return 3 * tile_line + tile_column, line * side + column
