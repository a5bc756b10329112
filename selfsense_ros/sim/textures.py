"""Random colours and patterns."""

import colorsys

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.sim.rendering import numbers

SIDE = 256


class Palette:
    """Draws any colours, or only shades of white."""

    def __init__(self, rng: np.random.Generator, white: bool = False) -> None:
        self._rng = rng
        self._white = white

    def colour(self) -> Array:
        hue, saturation, value = self._rng.random(3)
        if self._white:
            return np.array(colorsys.hsv_to_rgb(hue, 0.04 * saturation, 0.86 + 0.1 * value))
        return np.array(colorsys.hsv_to_rgb(hue, 0.85 * saturation, 0.25 + 0.7 * value))

    def rgba(self) -> str:
        return numbers(self.colour(), 1)

    def surface(self) -> Image:
        """Plaster, stripes, tiles or planks, in two related colours."""
        rows, columns = np.indices((SIDE, SIDE)) // (SIDE // self._rng.choice((2, 4, 8)))
        planks = self._rng.random(SIDE)[rows]
        patterns = (self._clouds(6), columns % 2, (rows + columns) % 2, planks)
        share = patterns[self._rng.integers(len(patterns))][..., None] * self._rng.uniform(0.2, 0.5)
        first, second = self.colour() / 2 + 0.45, self.colour()
        return self._grained(first + (second - first) * share)

    def poster(self) -> Image:
        picture = np.full((SIDE, SIDE, 3), self.colour())
        for _ in range(14):
            corners = self._rng.integers(0, SIDE, (3, 2), dtype=np.int32)
            colour = self.colour().tolist()
            if self._rng.random() < 0.5:
                cv2.fillConvexPoly(picture, corners, colour)
            else:
                cv2.circle(picture, corners[0].tolist(), int(corners[1, 0]) // 5, colour, -1)
        return self._grained(picture)

    def _clouds(self, cells: int) -> Array:
        coarse = self._rng.random((cells, cells))
        return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)

    def _grained(self, picture: Array) -> Image:
        grain = (self._clouds(12) + self._clouds(48) - 1) * (0.02 if self._white else 0.09)
        return np.clip(255 * picture * (1 + grain[..., None]), 0, 255).astype(np.uint8)
