"""Lines each frame up with the one before, and so with the scene memory."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import corners, drift, grey, shift_between, warp
from selfsense_ros.core.body.learned.pixels import brighten, exposure_gain, grow

FORGET_S = 20.0
FORGET_TURNING_S = 2.0
"""Measured shifts add up with their errors, which are larger in a turn, so their sum fades."""
SETTLED_PX = 0.3
JOLT_S = 0.5
FRESH_CORNERS_S = 1.0


@dataclass(frozen=True, slots=True)
class Steadied:
    view: Array
    """Takes this frame's pixels to the reference view."""
    carry: Array | None
    """Takes the previous frame's pixels to this one's; None if the picture stayed put."""
    gain: float
    before: Image
    body_before: Mask
    """The previous frame and its body, in this frame's view and exposure."""
    jolt_px: float
    """How far the picture has lately shifted with no joint to explain it."""


class Steadier:
    def __init__(self) -> None:
        self._turned = self._view = np.eye(3)
        self._corners = np.empty((0, 2), np.float32)
        self._corners_age_s = self._key_age_s = math.inf
        self._key = self._key_clear = np.empty((0, 0), np.uint8)
        self._key_gain = 1.0
        self._jolt = 0j

    def step(
        self, picture: Image, before: Image, body_before: Mask, turned: Array, interval_s: float
    ) -> Steadied:
        """`turned` is the homography to the reference view that the joints account for."""
        size = picture.shape[1], picture.shape[0]
        now, then, clear, back = grey(picture), grey(before), ~body_before, None
        if cv2.norm(self._turned, turned):
            back = np.linalg.solve(self._turned, turned)
            then, clear = warp(then, back, size), warp(clear, back, size, 0)
        gain = exposure_gain(then, now, clear)
        shift = self._shift(then, now, clear, gain, interval_s, back is not None)

        self._jolt *= math.exp(-interval_s / JOLT_S)
        if shift is not None:
            back = np.linalg.inv(shift) if back is None else back @ np.linalg.inv(shift)
            self._jolt += complex(*drift(shift, size).mean(axis=0))
        self._follow(back, turned, size, interval_s)
        before, carry = brighten(before, gain), None
        if back is not None:
            # What has just come into view is taken from this frame, and so has not changed.
            fresh = warp(np.zeros_like(now), back, size, 255)
            before = cv2.copyTo(picture, fresh, warp(before, back, size))
            body_before, carry = warp(body_before, back, size), np.linalg.inv(back)
        return Steadied(self._view, carry, gain, before, body_before, abs(self._jolt))

    def _shift(
        self, then: Array, now: Array, clear: Mask, gain: float, interval_s: float, turned: bool
    ) -> Array | None:
        """Measured from a key frame, which stays until it is left, so that a slow creep adds up."""
        self._key_age_s += interval_s
        self._corners_age_s += interval_s
        if turned or self._corners_age_s > FRESH_CORNERS_S:
            self._corners, self._corners_age_s = corners(then, grow(clear, -5), 40), 0.0
        if turned or self._key_age_s > FRESH_CORNERS_S:
            self._key, self._key_clear, self._key_gain, self._key_age_s = then, clear, 1.0, 0.0
        self._key_gain *= gain
        columns, lines = self._corners.astype(int).T
        points = self._corners[clear[lines, columns] & self._key_clear[lines, columns] > 0]
        shift = shift_between(brighten(self._key, self._key_gain), now, points)
        if turned or shift is not None:
            self._key_age_s = math.inf
        return shift

    def _follow(
        self, back: Array | None, turned: Array, size: tuple[int, int], interval_s: float
    ) -> None:
        forget_s = FORGET_TURNING_S if cv2.norm(self._turned, turned) else FORGET_S
        view = self._view if back is None else self._view @ back
        if cv2.norm(view, turned):
            view = view / view[2, 2]
            view = view + (turned / turned[2, 2] - view) * (1 - math.exp(-interval_s / forget_s))
            if (
                back is None
                and np.abs(drift(np.linalg.solve(turned, view), size)).max() < SETTLED_PX
            ):
                view = turned
        self._view, self._turned = view, turned
