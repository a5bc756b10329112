"""Cutting faces out of frames, and telling which pixels have changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image

THUMBNAIL_WIDTH = 200
LEAST_CHANGE = 9.0
"""Grey levels."""
LEAST_PIXELS = 3


@dataclass(frozen=True)
class Place:
    """A square in a picture, in pixels, as a linear map `shape` turns and skews it."""

    x: float
    y: float
    side: float
    shape: Array = field(default_factory=lambda: np.eye(2))

    def scaled(self, factor: float) -> "Place":
        return replace(self, side=self.side * factor)

    def warped(self, change: Array) -> "Place":
        """After a small affine `change`, (2, 3), in units of its own side."""
        x, y = (self.x, self.y) + self.side * self.shape @ change[:, 2]
        return Place(x, y, self.side, self.shape @ (np.eye(2) + change[:, :2]))

    def overlaps(self, other: "Place") -> bool:
        return bool(np.hypot(self.x - other.x, self.y - other.y) < (self.side + other.side) / 4)

    def transform(self, size: tuple[int, int]) -> Array:
        """The affine map from a crop of this width and height to the picture."""
        linear = self.shape * self.side / size
        return np.c_[linear, (self.x, self.y) - linear @ np.subtract(size, 1) / 2]


def mean_place(places: Iterable[Place]) -> Place:
    transform = np.mean([place.transform((1, 1)) for place in places], axis=0)
    side = float(np.sqrt(abs(np.linalg.det(transform[:, :2]))))
    return Place(transform[0, 2], transform[1, 2], side, transform[:, :2] / side)


def halve_to(image: Array, width: int) -> Array:
    while image.shape[1] > width and image.shape[0] > 1:
        # Two halvings at once skip pixels, and so most of the cost of a large frame.
        factor = 4 if image.shape[1] > max(2 * width, 1000) and image.shape[0] > 3 else 2
        image = cv2.resize(image, (image.shape[1] // factor, image.shape[0] // factor))
    return image


def cut(image: Array, place: Place, size: tuple[int, int]) -> Array:
    if place.side > 1.5 * max(size):
        return cv2.resize(cut(image, place, (2 * size[0], 2 * size[1])), size)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        image, place.transform(size), size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def paste(crop: Array, place: Place, shape: tuple[int, ...]) -> Array:
    """The reverse of `cut`, on a black picture of this height and width."""
    transform = place.transform((crop.shape[1], crop.shape[0]))
    return cv2.warpAffine(crop, transform, (shape[1], shape[0]))


def grey(image: Image) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def thumbnail(image: Image) -> Array:
    return halve_to(grey(image), THUMBNAIL_WIDTH)


def difference(after: Array, before: Array) -> Array:
    """Of two grey pictures, allowing for a change of exposure."""
    gain = (cv2.mean(after)[0] + 1) / (cv2.mean(before)[0] + 1)
    return cv2.addWeighted(after, 1, before, -gain, 0, dtype=cv2.CV_32F)


def changed(after: Array, before: Array) -> Array:
    """Which pixels of two thumbnails differ by more than their noise."""
    change = np.abs(cv2.blur(difference(after, before), (2, 2)))
    sample = change[::7, ::7].ravel()
    return change > max(
        LEAST_CHANGE, 9 * float(np.partition(sample, len(sample) // 2)[len(sample) // 2])
    )


def moved(after: Array, before: Array) -> bool:
    return int(np.count_nonzero(changed(after, before))) >= LEAST_PIXELS
