"""Lines each frame up with the one before, and so with the scene memory."""

import math
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import corners, grey, outline, shift_between, warp
from selfsense_ros.core.body.learned.pixels import brighten, exposure_gain, grow

FORGET_S = 20.0
"""Measured shifts add up with their errors, so their sum fades over this time."""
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
        self._turned = np.eye(3)
        self._view = np.eye(3)
        self._corners = np.empty((0, 2), np.float32)
        self._corners_age_s = math.inf
        self._jolt = np.zeros(2)

    def step(
        self, picture: Image, before: Image, body_before: Mask, turned: Array, interval_s: float
    ) -> Steadied:
        """`turned` is the homography to the reference view that the joints account for."""
        size = picture.shape[1], picture.shape[0]
        back = np.linalg.solve(self._turned, turned)
        turning = not np.array_equal(self._turned, turned)
        now, then = grey(picture), warp(grey(before), back, size)
        clear = ~warp(body_before, back, size, 255)
        gain = exposure_gain(then, now, clear)
        self._corners_age_s += interval_s
        if turning or self._corners_age_s > FRESH_CORNERS_S:
            self._corners, self._corners_age_s = corners(then, grow(clear, -5), 40), 0.0
        columns, lines = self._corners.astype(int).T
        shift = shift_between(brighten(then, gain), now, self._corners[clear[lines, columns] > 0])

        self._jolt *= math.exp(-interval_s / JOLT_S)
        if shift is not None:
            back = back @ np.linalg.inv(shift)
            self._jolt += (outline(shift, size) - outline(np.eye(3), size)).mean(axis=0)
        view = self._view @ back
        view /= view[2, 2]
        nominal = turned / turned[2, 2]
        view += (nominal - view) * (1 - math.exp(-interval_s / FORGET_S))
        if shift is None and np.abs(outline(view, size) - outline(nominal, size)).max() < 0.3:
            view = nominal
        self._view, self._turned = view, turned
        return Steadied(
            view,
            np.linalg.inv(back) if turning or shift is not None else None,
            gain,
            _carried(brighten(before, gain), back, picture),
            warp(body_before, back, size),
            float(np.hypot(*self._jolt)),
        )


def _carried(before: Image, back: Array, picture: Image) -> Image:
    """What has just come into view is taken from `picture`, and so has not changed."""
    size = picture.shape[1], picture.shape[0]
    carried = warp(before, back, size)
    if carried.base is None:
        fresh = warp(np.zeros(picture.shape[:2], np.uint8), back, size, 255)
        np.copyto(carried, picture, where=fresh[..., None] > 0)
    return carried
