"""One frame as the tracker sees it. A point is a complex number: column + row * 1j."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask

type Window = tuple[slice, slice]

FRINGE = np.ones((5, 5), np.uint8)
"""The body's mask may be two pixels out, so nothing that near it is believed."""
TOUCH = np.ones((3, 3), np.uint8)
GRAZE = 0.05 * 255
"""A blob that the fringe clips by less than this is still whole."""
SMALLEST_AREA = 12
COMPACT = 0.35
"""The least share of the square round it that a rigid object fills."""
MOST_BLOBS = 6


@dataclass(frozen=True, slots=True)
class Blob:
    """A connected piece of foreground, cut out with its colours."""

    window: Window
    mask: Mask
    colours: Image
    centre: complex
    area: float
    colour: tuple[float, ...]
    contact: float
    """The mean of the body's cover over it and its rim."""
    touches_edge: bool

    @property
    def radius(self) -> float:
        return math.sqrt(self.area / math.pi)

    @property
    def touches_body(self) -> bool:
        return self.contact > GRAZE

    @property
    def whole(self) -> bool:
        return not (self.touches_body or self.touches_edge)

    def corner_at(self, centre: complex) -> complex:
        """Where its top left pixel would be if it moved to `centre`."""
        return corner(self.window) + centre - self.centre


class View:
    def __init__(self, frame: Image, background: Image, body: Mask, foreground: Mask) -> None:
        self.frame, self.background, self.changed = frame, background, foreground
        self.cover = cv2.dilate(body, FRINGE)
        self.foreground = cv2.subtract(foreground, self.cover)
        self.height, self.width = body.shape

    def blobs(self) -> list[Blob]:
        """The largest first."""
        outlines = cv2.findContours(self.foreground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        # An outline runs through the centres of the outermost pixels, and so encloses less.
        large = [outline for outline in outlines if cv2.contourArea(outline) >= SMALLEST_AREA / 2]
        large.sort(key=cv2.contourArea, reverse=True)
        return [self._blob(outline) for outline in large[:MOST_BLOBS]]

    def window(self, top_left: complex, shape: tuple[int, ...], margin: int = 0) -> Window:
        """As much of a rectangle as is in the frame; it may be empty."""
        left, top = round(top_left.real) - margin, round(top_left.imag) - margin
        bottom, right = top + shape[0] + 2 * margin, left + shape[1] + 2 * margin
        return (
            slice(min(max(top, 0), self.height), min(max(bottom, 0), self.height)),
            slice(min(max(left, 0), self.width), min(max(right, 0), self.width)),
        )

    def holds(self, centre: complex, radius: float) -> bool:
        x, y = centre.real, centre.imag
        return min(x, y, self.width - x, self.height - y) > radius

    def _blob(self, outline: Array) -> Blob:
        left, top, width, height = cv2.boundingRect(outline)
        window = self.window(complex(left, top), (height, width), margin=1)
        mask = np.zeros_like(self.foreground[window])
        cv2.drawContours(
            mask, [outline], 0, (255,), -1, offset=(-window[1].start, -window[0].start)
        )
        area, centre = weigh(mask)
        colours = self.frame[window].copy()
        return Blob(
            window,
            mask,
            colours,
            centre + corner(window),
            area,
            tuple(cv2.mean(colours, mask)[:3]),
            contact=cv2.mean(self.cover[window], cv2.dilate(mask, TOUCH))[0],
            touches_edge=mask.shape != (height + 2, width + 2),
        )


def corner(window: Window) -> complex:
    return complex(window[1].start, window[0].start)


def weigh(mask: Mask) -> tuple[float, complex]:
    """A mask's area and centre."""
    moments = cv2.moments(mask, True)
    return moments["m00"], complex(moments["m10"], moments["m01"]) / max(moments["m00"], 1)


def paste(patch: Array, top_left: complex, shape: tuple[int, ...], zoom: complex = 1 + 1j) -> Array:
    """`patch` on a black ground, to a fraction of a pixel and enlarged by `zoom` on each axis."""
    shift = top_left + (zoom - 1 - 1j) / 2
    affine = np.array(((zoom.real, 0, shift.real), (0, zoom.imag, shift.imag)))
    return cv2.warpAffine(patch, affine, (shape[1], shape[0]))


def transform(homography: Array, point: complex) -> complex:
    x, y, scale = (homography @ (point.real, point.imag, 1)).tolist()
    return complex(x, y) / scale
