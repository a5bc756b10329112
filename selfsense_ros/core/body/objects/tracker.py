"""Follows external objects, in view and behind the body."""

import math
from collections.abc import Sequence
from itertools import count

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.kalman_filter import KalmanFilter
from selfsense_ros.core.body.objects.results import Objects, Surprise, Track, Violation
from selfsense_ros.core.body.objects.tracked_object import SAME_COLOUR, TrackedObject
from selfsense_ros.core.body.objects.view import (
    COMPACT,
    SMALLEST_AREA,
    Blob,
    View,
    transform,
    weigh,
)

MOST_OBJECTS = 8
LONGEST_GAP_S = 1.1
"""After a longer gap between frames, nothing can be expected of anything."""
TRIAL_S = 1.0
RECENT_NS = 1_500_000_000
NO_COLOURS = np.empty((0, 3), np.uint8)


class ObjectTracker:
    """Takes images and masks at the working size, and answers in the camera's pixels."""

    def __init__(self, image_size: tuple[int, int]) -> None:
        self._image_size = image_size
        self._identities = count(1)
        self._tracked: list[TrackedObject] = []
        self._view: View | None = None
        self._stamp_ns = 0
        self._recent: list[tuple[int, Surprise]] = []
        self._handled: list[tuple[int, Array]] = []

    def step(
        self,
        stamp_ns: int,
        frame: Image,
        background: Image,
        body: Mask,
        foreground: Mask,
        homography: Array | None = None,
        absences: Sequence[Mask] = (),
        handled: Array = NO_COLOURS,
    ) -> Objects:
        """Leave out repeated frames.

        `background` is the remembered scene, and `foreground` what came by itself. `homography`
        takes the previous frame's pixels to this one's, and is None if the camera kept still.
        `absences` are the places of things that have gone from behind the body, and `handled` the
        colours of the pixels that the robot moves.
        """
        seconds, self._stamp_ns = (stamp_ns - self._stamp_ns) / 1e9, stamp_ns
        if not 0 <= seconds <= LONGEST_GAP_S:
            self._tracked = []
        view = self._view = View(frame, background, body, foreground)
        for tracked in self._tracked:
            if homography is not None:
                tracked.motion.turn(homography)
                tracked.origin = transform(homography, tracked.origin)
            tracked.predict(seconds)

        self._handled = [each for each in self._handled if 0 <= stamp_ns - each[0] < RECENT_NS]
        if len(handled):
            self._handled.append((stamp_ns, handled))
        strangers = self._recognise(view, view.blobs(), seconds)
        missed = [each for absence in absences for each in self._miss(view, absence, body)]
        surprises = missed + self._review(view)
        newcomers = [TrackedObject(blob) for blob in strangers if not blob.touches_body]
        self._tracked += newcomers[: MOST_OBJECTS - len(self._tracked)]
        tracks = tuple(self._track(view, each) for each in self._tracked if each.identity)
        self._recent = [each for each in self._recent if 0 <= stamp_ns - each[0] < RECENT_NS]
        self._recent += [(stamp_ns, surprise) for surprise in surprises]
        return Objects(stamp_ns, tracks, tuple(surprises), tuple(each for _, each in self._recent))

    def draw(self, enhanced: Image, gains: Array) -> None:
        """Paint hidden objects into the latest frame's enhanced image, of any size."""
        for tracked in self._tracked:
            if tracked.identity and self._view:
                tracked.draw(self._view, enhanced, gains)

    def _recognise(self, view: View, blobs: list[Blob], seconds: float) -> list[Blob]:
        """Give blobs to objects, nearest pairs first. Returns the blobs that nothing explains."""
        pairs = sorted(
            (not tracked.identity, distance, row, column)
            for row, tracked in enumerate(self._tracked)
            for column, blob in enumerate(blobs)
            if (distance := tracked.distance(blob)) < 1
        )
        unseen, strangers = dict(enumerate(self._tracked)), dict(enumerate(blobs))
        for *_, row, column in pairs:
            if row in unseen and column in strangers:
                unseen.pop(row).see(strangers.pop(column), seconds)
        for tracked in unseen.values():
            if tracked.identity:
                tracked.search(view, seconds)
            else:
                self._tracked.remove(tracked)
        return [
            blob
            for blob in strangers.values()
            if not any(
                each.identity and not each.hidden and _overlap(each.motion, each.look, blob)
                for each in unseen.values()
            )
        ]

    def _miss(self, view: View, absence: Mask, body: Mask) -> list[Surprise]:
        """A remembered thing is gone. That is no surprise if it was seen to go, if the robot has
        lately handled its like, or if it was a piece of the robot."""
        (area, centre), colour = weigh(absence), cv2.mean(view.background, absence)[:3]
        if area < max(2 * SMALLEST_AREA, COMPACT * max(cv2.boundingRect(absence)[2:]) ** 2):
            return []
        handled = [each for _, each in self._handled]
        if (
            _count_alike(colour, handled) > area / 4
            or _count_alike(colour, [view.frame[body > 0]]) > 4 * area
        ):
            return []
        alike = [each for each in self._tracked if each.identity and each.resembles(colour)]
        if not all(each.hidden and each.slow for each in alike):
            return []
        identity = 0
        if alike:
            nearest = min(alike, key=lambda each: abs(each.motion.position - centre))
            self._tracked.remove(nearest)
            identity = nearest.identity
        return [self._surprise(view, Violation.VANISHED, identity, centre, area)]

    def _review(self, view: View) -> list[Surprise]:
        """Name the objects that are confirmed, and give up those that are lost or missing."""
        surprises, kept = [], []
        for each in self._tracked:
            if not each.identity and each.confirmed:
                each.identity = next(self._identities)
            if each.missing and each.went_behind and each.expected:
                violation = Violation.VANISHED if each.resting else Violation.DID_NOT_EMERGE
                place = each.motion.position, each.look.area
                surprises.append(self._surprise(view, violation, each.identity, *place))
            if not (each.missing or each.lost) and (each.identity or each.age_s < TRIAL_S):
                kept.append(each)
        self._tracked = kept
        return surprises

    def _track(self, view: View, tracked: TrackedObject) -> Track:
        motion, (across, down) = tracked.motion, self._zoom(view)
        return Track(
            tracked.identity,
            *self._in_image(view, motion.position, tracked.look.area)[:2],
            motion.velocity.real * across,
            motion.velocity.imag * down,
            tracked.look.radius * across,
            motion.uncertainty * across,
            tracked.hidden,
        )

    def _surprise(
        self, view: View, violation: Violation, identity: int, centre: complex, area: float
    ) -> Surprise:
        return Surprise(violation, identity, *self._in_image(view, centre, area))

    def _in_image(self, view: View, centre: complex, area: float) -> tuple[float, float, float]:
        across, down = self._zoom(view)
        radius = math.sqrt(area * across * down / math.pi)
        return (centre.real + 0.5) * across - 0.5, (centre.imag + 0.5) * down - 0.5, radius

    def _zoom(self, view: View) -> tuple[float, float]:
        return self._image_size[0] / view.width, self._image_size[1] / view.height


def _count_alike(colour: Sequence[float], batches: list[Array]) -> int:
    return sum(
        np.sum(np.linalg.norm(x - np.array(colour), axis=1) < SAME_COLOUR / 1.5) for x in batches
    )


def _overlap(motion: KalmanFilter, look: Blob, blob: Blob) -> bool:
    return abs(blob.centre - motion.position) < look.radius + blob.radius
