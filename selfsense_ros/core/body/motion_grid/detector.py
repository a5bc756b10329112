"""The first stage: where the picture moved (Bechtle, Schillaci and Hafner, section II-C)."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.motion_grid.blindness import blindness
from selfsense_ros.core.body.motion_grid.exposure import match_exposure
from selfsense_ros.core.body.results import GRID_SHAPE, MotionGrid
from selfsense_ros.core.body.working_size import shrink
from selfsense_ros.core.streams.clock import SECOND_NS, Step, StreamClock
from selfsense_ros.core.streams.samples import Frame

DETECTION_SIZE = (320, 240)
BLUR = (5, 5)
THRESHOLD = 15
"""The change of a blurred grey pixel above which it counts as moving."""
CELL_HEIGHT = DETECTION_SIZE[1] // GRID_SHAPE[0]
CELL_WIDTH = DETECTION_SIZE[0] // GRID_SHAPE[1]

MAX_REPEATS = 2
LONGEST_REPEAT_NS = 150_000_000
STILL_PIXELS = 8
MOVING_PIXELS = 60
ROUNDING = 1


class MotionDetector:
    def __init__(self) -> None:
        self._clock = StreamClock()
        self._reference: Array | None = None
        self._reference_ns = 0
        self._repeats_allowed = 0
        self._latest_new: Array | None = None
        self._blind = ""
        self._counts = {"frames": 0, "repeated frames": 0, "gaps between frames": 0}

    def step(self, frame: Frame) -> MotionGrid:
        step = self._clock.tick(frame.stamp_ns, frame.received_ns)
        sharp = shrink(cv2.cvtColor(frame.reduced, cv2.COLOR_BGR2GRAY), DETECTION_SIZE)
        grey = cv2.GaussianBlur(sharp, BLUR, 0)
        was_blind, self._blind = self._blind, blindness(sharp)
        if was_blind or self._blind:
            self._reference = None
        interval_ns = self._clock.time_ns - self._reference_ns
        if self._reference is not None and step in (Step.NEXT, Step.SAME) and interval_ns > 0:
            changed = _changed(self._reference, grey)
        else:
            changed, interval_ns = np.zeros_like(grey), 0
        count = cv2.countNonZero(changed)

        # Repeats are often re-encoded, so they show as motion that stops dead for a frame or two.
        repeated = (
            0 < interval_ns < LONGEST_REPEAT_NS
            and count <= STILL_PIXELS
            and self._repeats_allowed > 0
        )
        if repeated:
            self._repeats_allowed -= 1
        else:
            self._repeats_allowed = MAX_REPEATS if count >= MOVING_PIXELS else 0
            self._reference, self._reference_ns = grey, self._clock.time_ns

        self._counts["frames"] += 1
        self._counts["repeated frames"] += repeated
        self._counts["gaps between frames"] += step is Step.GAP
        return MotionGrid(
            stamp_ns=frame.time_ns,
            received_ns=frame.received_ns,
            cells=_cell_shares(changed),
            interval_s=interval_ns / SECOND_NS,
            repeated=repeated,
            stamped=frame.stamp_ns != 0,
            unchanged=self._is_unchanged(sharp),
            blind=self._blind,
        )

    def health(self) -> dict[str, str]:
        counts = {name: str(count) for name, count in self._counts.items()}
        return counts | ({"warning: camera": self._blind} if self._blind else {})

    def _is_unchanged(self, grey: Array) -> bool:
        """Against the latest picture that was new, so that a slow change adds up."""
        latest = self._latest_new
        if latest is not None and cv2.norm(latest, grey, cv2.NORM_INF) <= ROUNDING:
            return True
        self._latest_new = grey
        return False


def _changed(before: Array, after: Array) -> Array:
    difference = cv2.absdiff(before, after)
    if matched := match_exposure(before, after, difference):
        # A pixel with a clipped channel follows the exposure only part of the way.
        brighter, darker = cv2.subtract(after, matched[0]), cv2.subtract(before, matched[1])
        difference = cv2.max(brighter, darker)
    return cv2.threshold(difference, THRESHOLD, 1, cv2.THRESH_BINARY)[1]


def _cell_shares(changed: Array) -> Array:
    corners = cv2.integral(changed)[::CELL_HEIGHT, ::CELL_WIDTH]
    strips = corners[1:] - corners[:-1]
    return (strips[:, 1:] - strips[:, :-1]).astype(np.float32) / (CELL_HEIGHT * CELL_WIDTH)
