"""Tells a camera that was knocked from a robot that was turned, camera and all.

Both shift the room in the picture. Only a knock shifts the body with it.
"""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.calibration import smooth
from selfsense_ros.core.body.learned.flow import project, resizing, warp
from selfsense_ros.core.body.learned.inference.stabilizer import NO_OFFSET
from selfsense_ros.core.body.learned.pixels import above, difference
from selfsense_ros.core.body.results import Expectation

NEGLIGIBLE_PX = 1.5
FARTHEST_SHARE = 0.115
"""Of the picture's width. A tenth must pass, whatever the error of measuring it."""
WRONG_LEVELS = 60
DECIDE_S = 0.5


class Mounting:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self.knock = NO_OFFSET
        """Takes the frame's pixels to those of the camera as it was mounted in learning."""
        self._advantage: float | None = None
        self._share = 0.0

    @property
    def complaint(self) -> str:
        if self._share <= FARTHEST_SHARE:
            return ""
        return (
            f"the camera has moved since learning, by {self._share:.0%} of the picture's "
            "width: put it back or learn again"
        )

    def step(
        self,
        picture: Image,
        bare: Mask,
        seen: Mask,
        expected: Expectation,
        offset: Array,
        seconds: float,
    ) -> None:
        """The room has shifted by `offset`, and is known to show where it is `bare`. The body
        was last `seen` there."""
        middle = np.divide(self._size, 2)
        shift_px = 0.0 if offset is NO_OFFSET else math.dist(project(offset, middle), middle)
        if shift_px < NEGLIGIBLE_PX:
            self.knock, self._advantage, self._share = NO_OFFSET, None, 0.0
            return
        turned, knocked = (
            self._misfit(picture, bare, seen, expected, x) for x in (NO_OFFSET, offset)
        )
        earlier = turned - knocked if self._advantage is None else self._advantage
        self._advantage = smooth(earlier, turned - knocked, seconds, DECIDE_S)
        self.knock = offset if self._advantage > 0 else NO_OFFSET
        self._share = shift_px / self._size[0] * (self._advantage > 0)

    def prior(self, expected: Expectation, knock: Array | None = None) -> list[Array]:
        """The expected body and its look, at the working size."""
        knock, layers = self.knock if knock is None else knock, (expected.body, expected.look)
        if knock is NO_OFFSET:
            return [cv2.resize(layer, self._size) for layer in layers]
        coarse = resizing(self._size, expected.body.shape[::-1]) @ knock
        return [warp(layer, coarse, self._size) for layer in layers]

    def _misfit(
        self, picture: Image, bare: Mask, seen: Mask, expected: Expectation, knock: Array
    ) -> float:
        body, look = self.prior(expected, knock)
        wrong = cv2.min(difference(picture, look) | bare, WRONG_LEVELS)
        hoped = above(body, 127)
        missed = cv2.countNonZero(hoped ^ seen) / (cv2.countNonZero(hoped | seen) + 1)
        return cv2.mean(wrong, hoped)[0] + WRONG_LEVELS * missed
