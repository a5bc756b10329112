"""Follows external objects, in view and behind the body."""

import math
from itertools import count

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.followed import Followed
from selfsense_ros.core.body.objects.motion import Motion
from selfsense_ros.core.body.objects.results import Objects, Surprise, Track, Violation
from selfsense_ros.core.body.objects.vanishing import Absence, VanishingWatch
from selfsense_ros.core.body.objects.view import Blob, View, transform

MOST_OBJECTS = 8
LONGEST_GAP_S = 1.1
"""After a longer gap between frames, nothing can be expected of anything."""
TRIAL_S = 1.0
RECENT_NS = 1_500_000_000


class ObjectTracker:
    """Takes images and masks at the working size, and answers in the camera's pixels."""

    def __init__(self, image_size: tuple[int, int]) -> None:
        self._image_size = image_size
        self._identities = count(1)
        self._followed: list[Followed] = []
        self._watch = VanishingWatch()
        self._view: View | None = None
        self._stamp_ns = 0
        self._recent: list[tuple[int, Surprise]] = []

    def step(
        self,
        stamp_ns: int,
        frame: Image,
        background: Image,
        body: Mask,
        foreground: Mask,
        homography: Array | None = None,
    ) -> Objects:
        """Leave out repeated frames.

        `background` is the remembered scene before this frame changes it, and `foreground` what
        differs from it and is neither the body nor its shadow. `homography` takes the previous
        frame's pixels to this one's, and is None if the camera kept still.
        """
        seconds, self._stamp_ns = (stamp_ns - self._stamp_ns) / 1e9, stamp_ns
        if not 0 <= seconds <= LONGEST_GAP_S:
            self._followed, self._watch = [], VanishingWatch()
        view = self._view = View(frame, background, body, foreground)
        for followed in self._followed:
            if homography is not None:
                followed.motion.turn(homography)
                followed.origin = transform(homography, followed.origin)
            followed.predict(seconds)

        strangers = self._recognise(view, view.blobs(), seconds)
        absence = self._watch.step(view, seconds, homography)
        surprises = (self._miss(view, absence) if absence else []) + self._review(view)
        newcomers = [Followed(blob) for blob in strangers if not blob.touches_body]
        self._followed += newcomers[: MOST_OBJECTS - len(self._followed)]
        tracks = tuple(self._track(view, each) for each in self._followed if each.identity)
        self._recent = [each for each in self._recent if 0 <= stamp_ns - each[0] < RECENT_NS]
        self._recent += [(stamp_ns, surprise) for surprise in surprises]
        return Objects(stamp_ns, tracks, tuple(surprises), tuple(each for _, each in self._recent))

    def draw(self, enhanced: Image) -> None:
        """Paint hidden objects into the latest frame's enhanced image, of any size."""
        for followed in self._followed:
            if followed.identity and self._view:
                followed.draw(self._view, enhanced)

    def _recognise(self, view: View, blobs: list[Blob], seconds: float) -> list[Blob]:
        """Give blobs to objects, nearest pairs first. Returns the blobs that nothing explains."""
        pairs = sorted(
            (not followed.identity, distance, row, column)
            for row, followed in enumerate(self._followed)
            for column, blob in enumerate(blobs)
            if (distance := followed.distance(blob)) < 1
        )
        unseen, strangers = dict(enumerate(self._followed)), dict(enumerate(blobs))
        for *_, row, column in pairs:
            if row in unseen and column in strangers:
                unseen.pop(row).see(strangers.pop(column), seconds)
        for followed in unseen.values():
            if followed.identity:
                followed.search(view, seconds)
            else:
                self._followed.remove(followed)
        return [
            blob
            for blob in strangers.values()
            if not any(
                each.identity and not each.hidden and _overlap(each.motion, each.look, blob)
                for each in unseen.values()
            )
        ]

    def _miss(self, view: View, absence: Absence) -> list[Surprise]:
        """A remembered thing is gone. That is no surprise if it has been seen to go."""
        alike = [
            each for each in self._followed if each.identity and each.resembles(absence.colour)
        ]
        if not all(each.hidden and each.slow for each in alike):
            return []
        identity = 0
        if alike:
            nearest = min(alike, key=lambda each: abs(each.motion.position - absence.centre))
            self._followed.remove(nearest)
            identity = nearest.identity
        return [self._surprise(view, Violation.VANISHED, identity, absence.centre, absence.area)]

    def _review(self, view: View) -> list[Surprise]:
        """Name the objects that have moved, and give up those that are lost or missing."""
        surprises, kept = [], []
        for each in self._followed:
            if not each.identity and each.has_moved:
                each.identity = next(self._identities)
            if each.missing and each.went_behind and each.expected:
                violation = Violation.VANISHED if each.resting else Violation.DID_NOT_EMERGE
                place = each.motion.position, each.look.area
                surprises.append(self._surprise(view, violation, each.identity, *place))
            if not (each.missing or each.lost) and (each.identity or each.age_s < TRIAL_S):
                kept.append(each)
        self._followed = kept
        return surprises

    def _track(self, view: View, followed: Followed) -> Track:
        motion, (across, down) = followed.motion, self._zoom(view)
        return Track(
            followed.identity,
            *self._in_image(view, motion.position, followed.look.area)[:2],
            motion.velocity.real * across,
            motion.velocity.imag * down,
            followed.look.radius * across,
            motion.uncertainty * across,
            followed.hidden,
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


def _overlap(motion: Motion, look: Blob, blob: Blob) -> bool:
    return abs(blob.centre - motion.position) < look.radius + blob.radius
