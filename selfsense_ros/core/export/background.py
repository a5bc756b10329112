"""The scene behind the robot: each pixel's nearest sightings in time, with the shadow lifted."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.export.cover import Cover
from selfsense_ros.core.export.sightings import KeyFrames, fill, gains_to

KEY_FRAME_S = 0.25
KEY_FRAME_BYTES = 256 * 2**20
LEAST_KEY_FRAMES = 12
INPAINTING_WIDTH = 80
MOST_TURN = 1.5
"""In pictures to either side. What lies further out counts as never seen."""


class Background:
    """`add` all of an episode's frames, and then ask for each `without_robot`."""

    def __init__(self, frames: int, fps: float, shape: tuple[int, ...]) -> None:
        height, width = shape[:2]
        room = max(KEY_FRAME_BYTES // (4 * height * width), LEAST_KEY_FRAMES)
        self._spacing = max(round(KEY_FRAME_S * fps), math.ceil(frames / room), 1)
        self._pictures = np.zeros((frames // self._spacing + 1, height, width, 4), np.uint8)
        self._views = np.tile(np.eye(3), (len(self._pictures), 1, 1))
        self._added: list[int] = []
        self._keys: KeyFrames | None = None
        self._nearest = -1

    def add(self, number: int, image: Image, cover: Cover) -> None:
        key = number // self._spacing
        if key not in self._added[-1:]:
            self._pictures[key] = cv2.merge([image, cover.bareness()])
            self._views[key] = cover.view
            self._added.append(key)

    def without_robot(self, number: int, image: Image, cover: Cover) -> Image:
        keys = self._keys = self._keys or self._lay_out_canvas()
        order = np.array(self._added)
        order = order[np.argsort(np.abs(order - number / self._spacing), kind="stable")]
        if order[0] != self._nearest:
            self._nearest, self._plate[:] = order[0], 0
        clean, unseen = image.copy(), cover.erased()
        to_canvas = self._to_canvas @ cover.view
        fill(clean, unseen, cover.shaded(), to_canvas, self._plate, self._lit, keys, order)
        return _inpainted(clean, unseen) if cv2.countNonZero(unseen) else clean

    def _lay_out_canvas(self) -> KeyFrames:
        """It has the middle key frame's view, with room for all that a turning camera sees."""
        middle, size = self._added[len(self._added) // 2], np.array(self._pictures.shape[2:0:-1])
        to_middle = np.linalg.solve(self._views[middle], self._views)
        corners = to_middle[self._added] @ np.c_[size * ((0, 0), (0, 1), (1, 0), (1, 1)), [1] * 4].T
        places = corners[:, :2] / np.maximum(corners[:, 2:], 1e-6)
        low = np.maximum(places.min(axis=(0, 2)), -MOST_TURN * size).round()
        high = np.minimum(places.max(axis=(0, 2)), (1 + MOST_TURN) * size)
        width, height = np.ceil(high - low).astype(int)
        self._plate, self._lit = np.zeros((2, height, width, 4), np.uint8)
        shift = np.array(((1, 0, -low[0]), (0, 1, -low[1]), (0, 0, 1)))
        self._to_canvas = shift @ np.linalg.inv(self._views[middle])
        gains = gains_to(middle, self._pictures, np.linalg.inv(to_middle))
        return KeyFrames(self._pictures, np.linalg.inv(shift @ to_middle), gains)


def _inpainted(image: Image, holes: Array) -> Image:
    """Smoothly, since nothing is known of what was never uncovered."""
    size = image.shape[1::-1]
    small = INPAINTING_WIDTH, max(INPAINTING_WIDTH * size[1] // size[0], 1)
    wide = cv2.dilate(cv2.resize(holes, small), np.ones((3, 3), np.uint8))
    guess = cv2.inpaint(cv2.resize(image, small), wide, 1, cv2.INPAINT_NS)
    return cv2.copyTo(cv2.resize(guess, size), holes, image)
