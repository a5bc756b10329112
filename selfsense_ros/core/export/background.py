"""The scene behind the robot: for each pixel, the median of its nearest sightings in time."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.export.cover import Cover
from selfsense_ros.core.kernels import kernel

KEY_FRAME_S = 0.25
KEY_FRAME_BYTES = 256 * 2**20
LEAST_KEY_FRAMES = 12
SIGHTINGS = 5
GAIN_STEP_PX, GAIN_RANGE = 16, 1.35
INPAINTING_WIDTH = 80
SEEN, NEVER_SEEN = 1, 2


class Background:
    """`add` all of an episode's frames, and then ask for each `without_robot`."""

    def __init__(self, frames: int, fps: float, shape: tuple[int, ...]) -> None:
        room = max(KEY_FRAME_BYTES // (4 * shape[0] * shape[1]), LEAST_KEY_FRAMES)
        self._spacing = max(round(KEY_FRAME_S * fps), math.ceil(frames / room), 1)
        self._keys = np.zeros((frames // self._spacing + 1, *shape[:2], 4), np.uint8)
        """Blue, green, red, and whether the pixel is bare."""
        self._views = np.tile(np.eye(3), (len(self._keys), 1, 1))
        self._plate = np.zeros_like(self._keys[0])
        """What has been worked out so far, in the view of the key frame `_nearest`."""
        self._nearest = -1

    def add(self, number: int, image: Image, cover: Cover) -> None:
        key, rest = divmod(number, self._spacing)
        if not rest:
            self._keys[key], self._views[key] = cv2.merge([image, cover.bare()]), cover.view

    def without_robot(self, number: int, image: Image, cover: Cover) -> Image:
        nearest = min(round(number / self._spacing), len(self._keys) - 1)
        if nearest != self._nearest:
            self._start_plate(nearest, image, cover)
        clean, unseen = image.copy(), cover.erased()
        to_plate = np.linalg.solve(self._views[nearest], cover.view)
        sources = self._keys, self._order, self._to_keys, self._gains
        _fill(clean, unseen, to_plate, self._plate, *sources)
        return _inpainted(clean, unseen) if cv2.countNonZero(unseen) else clean

    def _start_plate(self, nearest: int, image: Image, cover: Cover) -> None:
        self._nearest = nearest
        self._plate[:] = 0
        self._order = np.argsort(np.abs(np.arange(len(self._keys)) - nearest), kind="stable")
        from_reference = np.linalg.inv(self._views)
        self._to_keys = from_reference @ self._views[nearest]
        self._gains = _gains(image, cover.bare(), self._keys, from_reference @ cover.view)


def _inpainted(image: Image, holes: Array) -> Image:
    """Smoothly, since nothing is known of what was never uncovered."""
    size = image.shape[1::-1]
    small = INPAINTING_WIDTH, max(INPAINTING_WIDTH * size[1] // size[0], 1)
    wide = cv2.dilate(cv2.resize(holes, small), np.ones((3, 3), np.uint8))
    guess = cv2.inpaint(cv2.resize(image, small), wide, 1, cv2.INPAINT_NS)
    return cv2.copyTo(cv2.resize(guess, size), holes, image)


@kernel
def _mapped(homography: Array, x: int, y: int, width: int, height: int) -> tuple[int, int, bool]:
    """The nearest pixel, and whether it is in the picture."""
    scale = homography[2, 0] * x + homography[2, 1] * y + homography[2, 2]
    if scale < 1e-6:
        return 0, 0, False
    column = math.floor(
        (homography[0, 0] * x + homography[0, 1] * y + homography[0, 2]) / scale + 0.5
    )
    row = math.floor((homography[1, 0] * x + homography[1, 1] * y + homography[1, 2]) / scale + 0.5)
    return column, row, 0 <= column < width and 0 <= row < height


@kernel
def _gains(image: Image, bare: Array, keys: Array, to_keys: Array) -> Array:
    """(keys, 3): what brings each key frame to the exposure and white balance of `image`."""
    height, width = bare.shape
    here, there = np.full((len(keys), 3), 255.0), np.full((len(keys), 3), 255.0)
    for key in range(len(keys)):
        to_key = to_keys[key]
        for y in range(0, height, GAIN_STEP_PX):
            for x in range(0, width, GAIN_STEP_PX):
                column, row, inside = _mapped(to_key, x, y, width, height)
                if inside and bare[y, x] and keys[key, row, column, 3]:
                    for channel in range(3):
                        now, then = image[y, x, channel], keys[key, row, column, channel]
                        if max(now, then) < GAIN_RANGE * min(now, then):
                            here[key, channel] += now
                            there[key, channel] += then
    return here / there


@kernel
def _fill(
    image: Image,
    holes: Array,
    to_plate: Array,
    plate: Array,
    keys: Array,
    order: Array,
    to_keys: Array,
    gains: Array,
) -> None:
    """Paints the `holes` of `image` and clears them, but for those that no key frame shows."""
    height, width = holes.shape
    sightings, colour = np.empty((3, SIGHTINGS)), np.empty(4, np.uint8)
    for y in range(height):
        for x in range(width):
            if not holes[y, x]:
                continue
            column, row, inside = _mapped(to_plate, x, y, width, height)
            if inside and plate[row, column, 3]:
                for channel in range(4):
                    colour[channel] = plate[row, column, channel]
            else:
                count = 0
                for key in order:
                    across, down, shown = _mapped(to_keys[key], column, row, width, height)
                    if shown and keys[key, down, across, 3]:
                        for channel in range(3):
                            value = keys[key, down, across, channel] * gains[key, channel]
                            place = count
                            while place and sightings[channel, place - 1] > value:
                                sightings[channel, place] = sightings[channel, place - 1]
                                place -= 1
                            sightings[channel, place] = value
                        count += 1
                        if count == SIGHTINGS:
                            break
                colour[3] = SEEN if count else NEVER_SEEN
                for channel in range(3 if count else 0):
                    colour[channel] = min(sightings[channel, count // 2] + 0.5, 255)
                for channel in range(4 if inside else 0):
                    plate[row, column, channel] = colour[channel]
            if colour[3] == SEEN:
                holes[y, x] = 0
                for channel in range(3):
                    image[y, x, channel] = colour[channel]
