"""What covers the scene in one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask

BODY, SHADOW, HELD, PRESENT = 1, 2, 4, 8
THIN_RIM, RIM, WIDE_RIM, SHADOW_RIM = 0.002, 0.006, 0.01, 0.04
"""Of the picture's width. An outline blends into what is behind it, and a mask may fall short."""


@dataclass(frozen=True, slots=True)
class Cover:
    layers: Array
    """uint8: a bit for each of the four masks."""
    view: Array
    """The homography from the frame's pixels to a view that the whole episode shares."""

    @classmethod
    def of(cls, body: Mask, shadow: Mask, held: Mask, present: Mask, view: Array) -> "Cover":
        return cls(body & BODY | shadow & SHADOW | held & HELD | present & PRESENT, view)

    def mask(self, bits: int) -> Mask:
        return cv2.compare(self.layers & bits, 0, cv2.CMP_GT)

    def erased(self) -> Mask:
        """What is to be filled in."""
        return self._grown(BODY, RIM) & ~self.mask(HELD | PRESENT) | self.mask(BODY)

    def shaded(self) -> Mask:
        """What may lie in the robot's shadow."""
        return self._grown(SHADOW, SHADOW_RIM) & ~self.mask(HELD | PRESENT)

    def bareness(self) -> Array:
        """uint8: 2 where the scene surely shows, lit or not, 1 where it may, and otherwise 0."""
        surely = ~self._grown(BODY | HELD | PRESENT, WIDE_RIM)
        return (surely & 1) + (~self._grown(BODY | PRESENT, THIN_RIM) & 1)

    def _grown(self, bits: int, rim: float) -> Mask:
        side = 2 * max(round(rim * self.layers.shape[1]), 1) + 1
        return cv2.dilate(self.mask(bits), np.ones((side, side), np.uint8))
