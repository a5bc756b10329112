"""Cutting faces out of frames, and telling which pixels have changed."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image

THUMBNAIL_WIDTH = 200
LEAST_CHANGE = 9.0
"""Grey levels."""
LEAST_PIXELS = 3


@dataclass(frozen=True)
class Place:
    """A square in a picture, in pixels."""

    x: float
    y: float
    side: float

    def scaled(self, factor: float) -> "Place":
        return Place(self.x, self.y, self.side * factor)

    def transform(self, size: tuple[int, int]) -> Array:
        """The affine map from a crop of this width and height to the picture."""
        across, down = self.side / size[0], self.side / size[1]
        left, top = self.x - across * (size[0] - 1) / 2, self.y - down * (size[1] - 1) / 2
        return np.array([[across, 0, left], [0, down, top]])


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
