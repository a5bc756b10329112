"""Finds a mark: a small patch that has changed since the robot first knew itself, and stays."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.mirror.body.gestures import NEIGHBOURS, Gesture, differing

LEAST_PIXELS, LARGEST = 8, 0.05
"""The second is a share of the robot's area."""
MOST_PATCHES = 3
"""With more, it is the light or the robot's place that has changed."""


@dataclass(frozen=True)
class Mark:
    mask: Mask
    centre: Array
    on_me: bool
    on_rim: bool


@dataclass(frozen=True)
class Unmarked:
    """Pictures with the arms in their several poses, and where the robot is."""

    images: Sequence[Image]
    body: Array
    rim: Array

    def find_mark(self, gestures: Sequence[Gesture]) -> Mark | None:
        """It must look the same after both of the last two gestures, where things seldom move."""
        before, now = (each.after.image for each in gestures[-2:])
        restless = np.sum([gesture.changed for gesture in gestures], axis=0) >= 2
        patches = differing(before, self.images[-1]) & ~differing(now, before) & ~restless
        for image in self.images:
            if patches.any():
                patches &= differing(now, image)
        patches = cv2.morphologyEx(patches, cv2.MORPH_OPEN, NEIGHBOURS)
        _, labels, stats, centres = cv2.connectedComponentsWithStats(patches)
        areas = stats[:, cv2.CC_STAT_AREA]
        found = np.flatnonzero(areas >= LEAST_PIXELS)[1:]
        if len(found) > MOST_PATCHES:
            return None
        marks = [
            self._mark(mask, centres[label])
            for label in found[np.argsort(-areas[found])]
            if (mask := labels == label).sum() <= LARGEST * self.body.sum()
        ]
        return max(marks, key=lambda mark: mark.on_me, default=None)

    def _mark(self, mask: Array, centre: Array) -> Mark:
        x, y = centre.round().astype(int)
        on_me = bool(self.body[mask].mean() > 0.5)
        return Mark(mask * np.uint8(255), centre, on_me, bool(self.rim[y, x]))
