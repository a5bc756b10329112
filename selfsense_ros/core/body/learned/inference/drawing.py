"""Draws what was seen at the working size onto the camera's own pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.inference.watcher import Sight
from selfsense_ros.core.body.learned.pixels import above, grow
from selfsense_ros.core.body.working_size import DETAIL

PULL = 100
"""The most that a pixel's colour changes its chance, of 255."""
FAINT_LEVELS = 20
_SURENESS = np.linspace(0, 1, 256, dtype=np.float32) ** 4 + np.float32(1e-5)


def enlarged_mask(chance: Array, size: tuple[int, int]) -> Mask:
    """Where a uint8 chance is over a half, with a smooth outline. Only its box is resampled."""
    mask = np.zeros(size[::-1], np.uint8)
    if box := _Box.round(above(chance, 127), size):
        mask[box.large] = above(cv2.resize(chance[box.small(1)], box.size), 127)
    return mask


def body_mask(sight: Sight, image: Image) -> Mask:
    """Each of the camera's pixels near the outline leans to the side whose colour it has."""
    mask = np.zeros(image.shape[:2], np.uint8)
    if not (box := _Box.round(grow(sight.body, 2), image.shape[1::-1])):
        return mask
    small = sight.body_chance[box.small(1)]
    chance = cv2.resize(small, box.size)
    if (rim := cv2.findNonZero(cv2.inRange(chance, 128 - PULL, 127 + PULL))) is not None:
        columns, lines = rim.reshape(-1, 2).T
        near = (lines * len(small) // box.size[1]) * small.shape[1]
        near += columns * small.shape[1] // box.size[0]
        colours, picture = image[box.large][lines, columns], sight.glimpse.picture[box.small(1)]
        from_body, from_room = (
            np.abs(_mean_colours(picture, side).take(near, 0) - colours) @ np.ones(3, np.float32)
            for side in (small, ~small)
        )
        lean = (from_room - from_body) / (from_room + from_body + FAINT_LEVELS)
        chance[lines, columns] = 255 * (chance[lines, columns] + PULL * lean > 127)
    mask[box.large] = above(chance, 127)
    return mask


def _mean_colours(picture: Image, chance: Array) -> Array:
    """(pixels, 3): round each pixel, of those that very likely belong."""
    weights = cv2.LUT(chance, _SURENESS)[..., None]
    sums = cv2.blur(np.dstack([picture * weights, weights]), (5, 5)).reshape(-1, 4)
    return sums[:, :3] / sums[:, 3:]


def hidden(sight: Sight) -> Mask:
    """The body with a rim, as its outline blends into what is behind it."""
    return grow(above(sight.body_chance, 100), 1)


def enhanced(sight: Sight, image: Image) -> Image:
    result, cover = image.copy(), hidden(sight)
    if box := _Box.round(cover, image.shape[1::-1]):
        cv2.copyTo(
            cv2.resize(sight.scene[box.small(DETAIL)], box.size),
            above(cv2.resize(cover[box.small(1)], box.size), 127),
            result[box.large],
        )
    return result


def ages(sight: Sight, size: tuple[int, int]) -> Array:
    age_s = np.where(sight.glimpse.unseen, np.float32(np.inf), sight.age_s)
    age_s[hidden(sight) == 0] = 0
    return cv2.resize(age_s, size, interpolation=cv2.INTER_NEAREST)


@dataclass(frozen=True, slots=True)
class _Box:
    """One rectangle, at the working size and at the camera's."""

    corners: tuple[int, int, int, int]
    large: tuple[slice, slice]
    size: tuple[int, int]

    @classmethod
    def round(cls, mask: Mask, size: tuple[int, int]) -> "_Box | None":
        x, y, width, height = cv2.boundingRect(mask)
        if not width:
            return None
        left, top = max(x - 1, 0), max(y - 1, 0)
        right, bottom = min(x + width + 1, mask.shape[1]), min(y + height + 1, mask.shape[0])
        across, down = size[0] / mask.shape[1], size[1] / mask.shape[0]
        columns = slice(math.floor(left * across), math.ceil(right * across - 1e-6))
        lines = slice(math.floor(top * down), math.ceil(bottom * down - 1e-6))
        extent = columns.stop - columns.start, lines.stop - lines.start
        return cls((left, top, right, bottom), (lines, columns), extent)

    def small(self, zoom: int) -> tuple[slice, slice]:
        left, top, right, bottom = self.corners
        return slice(zoom * top, zoom * bottom), slice(zoom * left, zoom * right)
