"""Lines each frame up with the one before, and so with the scene memory."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import (
    corners,
    drift,
    grey,
    inside,
    project,
    shift_between,
    warp,
)
from selfsense_ros.core.body.learned.pixels import brighten, exposure_gain, grow

FORGET_S = 20.0
"""Measured shifts add up with their errors, so their sum fades."""
SETTLED_PX = 0.3
JOLT_S = 0.5
KEY_S, KEY_PX = 1.0, 24
"""A key frame serves until it is this old, or the picture has moved this far from it."""
CORNERS = 40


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


class KeyFrame:
    """Shift and exposure are measured from one frame for a while: a slow creep then adds up,
    and errors don't."""

    def __init__(self, picture: Array, clear: Mask) -> None:
        self._picture, self._clear, self._size = picture, clear, picture.shape[::-1]
        self._corners = corners(picture, grow(clear, -5), CORNERS)
        self._from_view: Array | None = None
        self._gain = 1.0
        self._age_s = 0.0

    def is_spent(self) -> bool:
        travel_px = 0 if self._from_view is None else np.abs(self._from_view[:2, 2]).max()
        return self._age_s > KEY_S or travel_px > KEY_PX

    def move(self, back: Array) -> None:
        """`back` takes the new view's pixels to the last one's."""
        self._from_view = back if self._from_view is None else self._from_view @ back

    def compare(
        self, now: Array, clear: Mask, lens: Array, interval_s: float
    ) -> tuple[float, Array | None]:
        """The change of exposure since the last frame, and any shift from the expected view."""
        self._age_s += interval_s
        picture, was_clear, points = self._picture, self._clear, self._corners
        if self._from_view is not None:
            picture = warp(picture, self._from_view, self._size)
            was_clear = warp(was_clear, self._from_view, self._size, 0)
            points = inside(project(np.linalg.inv(self._from_view), points), self._size)
            clear = grow(clear, -3)
        earlier_gain, self._gain = self._gain, exposure_gain(picture, now, clear & was_clear)
        columns, lines = points.astype(int).T
        points = points[clear[lines, columns] > 0]
        shift = shift_between(brighten(picture, self._gain), now, points, lens)
        return self._gain / earlier_gain, shift


class Steadier:
    def __init__(self, lens: Array) -> None:
        self._lens = lens
        self._turned = self._view = np.eye(3)
        self._key: KeyFrame | None = None
        self._jolt = 0j

    def step(
        self, picture: Image, before: Image, body_before: Mask, turned: Array, interval_s: float
    ) -> Steadied:
        """`turned` is the homography to the reference view that the joints account for."""
        size, clear, back = (picture.shape[1], picture.shape[0]), ~body_before, None
        if self._key is None:
            self._turned = self._view = turned
        if self._key is None or self._key.is_spent():
            self._key = KeyFrame(grey(before), clear)
        if cv2.norm(self._turned, turned):
            back = np.linalg.solve(self._turned, turned)
            self._key.move(back)
        gain, shift = self._key.compare(grey(picture), clear, self._lens, interval_s)

        self._jolt *= math.exp(-interval_s / JOLT_S)
        if shift is not None:
            undone = np.linalg.inv(shift)
            self._key.move(undone)
            back = undone if back is None else back @ undone
            self._jolt += complex(*drift(shift, size).mean(axis=0))
        # A view that has settled is the very array of the joints' turn, and has nothing to fade.
        if back is not None or self._view is not self._turned:
            self._follow(back, turned, size, interval_s)
        before, carry = brighten(before, gain), None
        if back is not None:
            # What has just come into view is taken from this frame, and so has not changed.
            fresh = warp(np.zeros_like(clear), back, size, 255)
            before = cv2.copyTo(picture, fresh, warp(before, back, size))
            body_before, carry = warp(body_before, back, size), np.linalg.inv(back)
        return Steadied(self._view, carry, gain, before, body_before, abs(self._jolt))

    def _follow(
        self, back: Array | None, turned: Array, size: tuple[int, int], interval_s: float
    ) -> None:
        view = self._view if back is None else self._view @ back
        view = view / view[2, 2]
        view = view + (turned / turned[2, 2] - view) * (1 - math.exp(-interval_s / FORGET_S))
        if back is None and np.abs(drift(np.linalg.solve(turned, view), size)).max() < SETTLED_PX:
            view = turned
        self._view, self._turned = view, turned
