"""Made-up rooms and visitors, for training."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image

SIDE = 64
"""Of the square crops that training uses."""
WALL = 768
SHAPES = 400


class Synthetic:
    def __init__(self, samples: Array, random: np.random.Generator) -> None:
        """`samples` are real frames, whose textures the made-up rooms borrow."""
        self._random = random
        self._wall = self._paint_wall(samples)
        self._shapes = [self._cut_shape() for _ in range(SHAPES)]

    def wallpaper(self) -> Image:
        top, left = self._random.integers(WALL - SIDE, size=2)
        return self._wall[top : top + SIDE, left : left + SIDE]

    def shape(self) -> Array:
        """uint8: the cover of something in the middle of a crop, from tiny to most of it."""
        return self._shapes[self._random.integers(SHAPES)]

    def coat(self) -> Image:
        """A thing's surface: wallpaper, or one colour with a trace of it."""
        trace = 1.0 if self._random.random() < 0.35 else self._random.uniform(0, 0.3)
        return cv2.add(cv2.convertScaleAbs(self.wallpaper(), alpha=trace), self._colour(1 - trace))

    def _colour(self, strength: float = 1.0) -> tuple[float, ...]:
        colour, vivid = self._random.uniform(0, 255, 3), self._random.random() ** 0.4
        return (*(strength * (vivid * colour + (1 - vivid) * self._random.uniform(20, 250))), 0)

    def _paint_wall(self, samples: Array) -> Image:
        random = self._random
        wall = np.empty((WALL, WALL, 3), np.uint8)
        for top, left in np.ndindex(WALL // 96, WALL // 96):
            tile = cv2.resize(samples[random.integers(len(samples))], (96, 96))
            trace = float(random.choice([0.1, 0.5, 1.0]))
            tile = cv2.convertScaleAbs(tile[..., random.permutation(3)], alpha=trace)
            wall[top * 96 : (top + 1) * 96, left * 96 : (left + 1) * 96] = cv2.add(
                tile, self._colour(1 - trace)
            )
        for _ in range(700):
            box = (
                random.uniform(0, WALL, 2),
                2 * 25 ** random.random(2),
                float(random.choice([0, 0, 30, 70])),
            )
            cv2.fillConvexPoly(
                wall, cv2.boxPoints(box).astype(np.int32), self._colour(), cv2.LINE_AA
            )
        return wall

    def _cut_shape(self) -> Array:
        random = self._random
        radius = 2 * 2.3 * 11 ** random.random()
        cover = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
        for piece in range(random.integers(1, 4)):
            centre = SIDE + random.normal(0, 0.5 * radius, 2) * bool(piece)
            box = centre, 2 * radius * random.uniform([0.8, 0.4], [1.3, 1]), random.uniform(0, 180)
            if random.random() < 0.6:
                cv2.ellipse(cover, box, (255,), -1)
            else:
                cv2.fillConvexPoly(cover, cv2.boxPoints(box).astype(np.int32), (255,))
        return cv2.resize(cover, (SIDE, SIDE))


def moved(layer: Array, offset: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    slide = np.array([[1, 0, offset[0]], [0, 1, offset[1]]])
    return cv2.warpAffine(layer, slide, layer.shape[1::-1], borderMode=border)


def overlaid(under: Image, over: Image, cover: Array) -> Image:
    weight = cover.astype(np.float32)
    return cv2.blendLinear(over, under, weight, 255 - weight)
