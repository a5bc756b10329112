"""Cuts the stream into gestures: which joints moved, and which pixels changed meanwhile."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.mirror.synchronizer import PosedFrame

REST_S = 0.09
SKIPPED_S = 0.18
"""At the start of a gesture a late camera still shows the one before."""
LEAST_SHARE, LEAST_NOISES = 0.1, 4
"""A joint takes part if it travels this share of the farthest, and this many times its noise."""
LEAST_LEVELS = 14
KEPT_FRAMES = 60
NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Gesture:
    joints: Array
    changed: Array
    """Both are boolean."""
    after: PosedFrame


class GestureFinder:
    def __init__(self, joint_noise: float) -> None:
        self._noise = joint_noise
        self._frames: deque[PosedFrame] = deque(maxlen=KEPT_FRAMES)
        self._before: PosedFrame | None = None
        self._moved_s = 0.0

    def add(self, frame: PosedFrame) -> Gesture | None:
        frames = self._frames
        if frames and joints_moved(frame, frames[-1], self._noise):
            self._before, self._moved_s = self._before or frames[-1], frame.time_s
        frames.append(frame)
        if self._before is None or frame.time_s - self._moved_s < REST_S:
            return None
        before, self._before = self._before, None
        travel = np.nan_to_num(np.abs(frame.pose - before.pose))
        joints = travel > max(LEAST_SHARE * travel.max(), LEAST_NOISES * self._noise)
        shown = [each.image for each in frames if each.time_s >= before.time_s + SKIPPED_S]
        if not joints.any() or len(shown) < 2:
            return None
        changed = cv2.dilate(differing(shown[-1], shown[0]), NEIGHBOURS, iterations=2)
        return Gesture(joints, changed > 0, frame)


def joints_moved(frame: PosedFrame, earlier: PosedFrame, noise: float) -> bool:
    return bool((np.abs(frame.pose - earlier.pose) > noise).any())


def differing(image: Image, other: Image) -> Array:
    """1 where two pictures differ by more than noise, exposure or a shake of one pixel explains."""
    first, second = (cv2.blur(each, (2, 2)) for each in (image, other))
    gain = np.median((first[::8, ::8, 1] + 1.0) / (second[::8, ::8, 1] + 1.0))
    second = cv2.convertScaleAbs(second, alpha=float(gain))
    excess = cv2.max(_beyond(first, second), _beyond(second, first))
    excess[:2] = excess[-2:] = excess[:, :2] = excess[:, -2:] = 0
    return 1 - cv2.inRange(excess, np.zeros(3), np.full(3, float(LEAST_LEVELS))) // 255


def _beyond(image: Image, other: Image) -> Array:
    low, high = cv2.erode(other, NEIGHBOURS), cv2.dilate(other, NEIGHBOURS)
    return cv2.max(cv2.subtract(image, high), cv2.subtract(low, image))
