"""One object: its look, its motion, and whether it is where it should be."""

import math

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.kalman_filter import KalmanFilter
from selfsense_ros.core.body.objects.view import COMPACT, Blob, View, Window, corner, paste, weigh

CENTROID_NOISE = 0.3
SAME_COLOUR = 60.0
ALIKE_LEVELS = np.array([[15], [6], [6]])
SIGHTINGS_TO_CONFIRM, TRAVEL_TO_CONFIRM = 3, 2.0
RESTING_SPEED, RESTING_AFTER_S = 2.0, 0.3
BRAKING_SPEED = 15.0
HIDDEN_BELOW = 0.5
"""The share of an object that must be in view for it to count as seen."""
MOSTLY = 0.7
STEADY = 0.5
MISSED_FOR_S = 0.25
LARGEST_UNCERTAINTY = 30.0
LARGEST_DRAWN = 0.04
"""Share of the frame. Larger things, such as people, change shape while they are hidden."""


class TrackedObject:
    def __init__(self, blob: Blob) -> None:
        self.identity = 0
        """Zero until it is `confirmed`."""
        self.look = blob
        self.motion = KalmanFilter(blob.centre, CENTROID_NOISE)
        self.origin = blob.centre
        self.hidden = False
        self.went_behind = False
        """The body has hidden it since it was last seen."""
        self.missed_s = 0.0
        self.age_s = 0.0
        self._in_frame = True
        self._sightings = 1
        self._steadiness = 0.0
        """Running share of sightings in which it was compact, and as large as the time before."""
        self._usual_area = blob.area
        self._slow_s = 0.0

    @property
    def resting(self) -> bool:
        return self._slow_s >= RESTING_AFTER_S

    @property
    def slow(self) -> bool:
        return abs(self.motion.velocity) < BRAKING_SPEED

    @property
    def confirmed(self) -> bool:
        """It has been seen to move, or to keep its shape."""
        travel = abs(self.motion.position - self.origin)
        return self._sightings >= SIGHTINGS_TO_CONFIRM and (
            travel >= TRAVEL_TO_CONFIRM or self.expected
        )

    @property
    def missing(self) -> bool:
        return self.missed_s >= MISSED_FOR_S

    @property
    def lost(self) -> bool:
        return not self._in_frame or self.motion.uncertainty > LARGEST_UNCERTAINTY

    @property
    def expected(self) -> bool:
        """It keeps its shape, unlike a piece of a person, and its place is known well enough."""
        rigid = self.look.whole and self._steadiness >= STEADY
        return rigid and self.motion.uncertainty < 3 * self.look.radius

    def predict(self, seconds: float) -> None:
        self.age_s += seconds
        (self.motion.rest if self.resting else self.motion.predict)(seconds)

    def resembles(self, colour: tuple[float, ...]) -> bool:
        return math.dist(colour, self.look.colour) < SAME_COLOUR

    def distance(self, blob: Blob) -> float:
        """Below 1 if `blob` could be all of this object."""
        apart = abs(blob.centre - self.motion.position)
        # A first look may have had a shadow or a ghost attached, and so would never fit again.
        in_its_place = self._steadiness < STEADY and apart < self.look.radius
        fits = 0.5 < blob.area / self._usual_area < 2 and self.resembles(blob.colour)
        if self.look.whole and not (blob.whole and (fits or in_its_place)):
            return math.inf
        # Something that stalled behind the body comes out late, far from where it was expected.
        slack = 30 if self.went_behind or self.missed_s else 2
        reach = max(self.look.radius, blob.radius) + 3 * self.motion.uncertainty + slack
        return apart / reach

    def see(self, blob: Blob, seconds: float) -> None:
        change = abs(blob.area / self._usual_area - 1)
        steady = (
            blob.whole and change < 0.15 and blob.area > COMPACT * (max(blob.mask.shape) - 2) ** 2
        )
        if steady or not blob.contact:  # The body's fringe may have clipped it.
            self._steadiness += 0.25 * (steady - self._steadiness)
        astray = abs(blob.centre - self.motion.position) > blob.radius + 3 * self.motion.uncertainty
        if blob.whole and (not self.look.whole or astray):
            self.motion = KalmanFilter(blob.centre, CENTROID_NOISE)
            self._usual_area, self._slow_s, self.look = blob.area, 0.0, blob
        else:
            self._measure(blob.centre, blob.radius * min(change, 1), seconds)
            if blob.area >= 0.9 * self._usual_area or not self.look.whole:
                self.look = blob
            self._usual_area += 0.3 * (blob.area - self._usual_area)
        self._sightings += 1
        self.hidden = self.went_behind = False
        self.missed_s = 0.0

    def search(self, view: View, seconds: float) -> None:
        """Compare what should show of the object, where it should be, with what does."""
        margin = 2 + round(min(2 * self.motion.uncertainty, 8))
        window, top_left = self._surroundings(view, margin)
        cover, foreground = view.cover[window], view.foreground[window]
        if not cover.size:
            self._leave_frame()
            return
        alike = self._alike(view.frame[window])
        area, centre = weigh(alike & foreground)
        braking = not (self.hidden or self.resting) and self.slow
        if braking and area < MOSTLY * self.look.area:
            self._stop_if_absorbed(view, window, cv2.subtract(alike, cover))
            top_left = self.look.corner_at(self.motion.position) - corner(window)
        guess = self.motion.position
        if MOSTLY < area / self.look.area < 1 / MOSTLY:
            guess = corner(window) + centre
        footprint = self._footprint(top_left + guess - self.motion.position, cover.shape)
        in_frame = cv2.countNonZero(footprint)
        if in_frame < HIDDEN_BELOW * self.look.area:
            self._leave_frame()
            return
        exposed = cv2.subtract(footprint, cover)
        expected_area, expected_centre = weigh(exposed)
        share = expected_area / in_frame
        # It may have joined the scene. A piece of a person matches too much of any scene for that.
        may_be_scene = self.resting and self.expected
        if may_be_scene and self.resembles(cv2.mean(view.frame[window], exposed)[:3]):
            area, centre = weigh(alike & exposed)

        found = share > 0.2 and area >= 0.4 * expected_area
        self.hidden = share < HIDDEN_BELOW or not found
        self.went_behind = share < HIDDEN_BELOW or (self.went_behind and not found)
        if found:
            self.missed_s = 0.0
            if not self.hidden and area < 1.6 * expected_area:
                doubt = (1 - share) / 2 + abs(area / expected_area - 1)
                self._measure(guess + centre - expected_centre, self.look.radius * doubt, seconds)
        elif share > MOSTLY and self._nothing_hides_it(cover, foreground):
            if not (self.missed_s or self.resting or view.holds(guess, self.look.radius)):
                self.went_behind = False  # At the picture's edge, it may as well have left.
            self.missed_s += seconds

    def draw(self, view: View, enhanced: Image, gains: Array) -> None:
        """Paint the part that the body hides, unless the scene memory has it or it is a guess."""
        look = self.look
        if not self.expected or look.area > LARGEST_DRAWN * view.cover.size or self.missed_s:
            return
        window, top_left = self._surroundings(view, 1)
        cover = view.cover[window]
        if self.motion.uncertainty > 2 * look.radius or not cover.any():
            return
        footprint = self._footprint(top_left, cover.shape)
        if self.resting and self.resembles(cv2.mean(view.background[window], footprint)[:3]):
            return
        across, down = enhanced.shape[1] / view.width, enhanced.shape[0] / view.height
        rows, columns = window
        target = enhanced[
            round(rows.start * down) : round(rows.stop * down),
            round(columns.start * across) : round(columns.stop * across),
        ]
        if target.size:
            place = complex(top_left.real * across, top_left.imag * down)
            zoom = complex(across, down)
            hidden = cv2.resize(cover, target.shape[1::-1]) & paste(
                look.mask, place, target.shape, zoom
            )
            colours = paste(cv2.transform(look.colours, np.diag(gains)), place, target.shape, zoom)
            np.copyto(target, colours, where=hidden[..., None] > 127)

    def _measure(self, centre: complex, doubt: float, seconds: float) -> None:
        self.motion.correct(centre, CENTROID_NOISE + doubt)
        slow = abs(self.motion.velocity) < RESTING_SPEED
        self._slow_s = self._slow_s + seconds if slow else 0.0

    def _stop_if_absorbed(self, view: View, window: Window, alike: Mask) -> None:
        """The scene memory takes in whatever comes to rest, which is then no longer foreground."""
        remembered = view.background[window]
        patch = alike & self._alike(remembered)
        if not self.resembles(cv2.mean(remembered, patch)[:3]):
            return
        area, centre = weigh(patch)
        centre += corner(window)
        near = abs(centre - self.motion.position) < self.look.radius
        if near and MOSTLY < area / self.look.area < 1 / MOSTLY:
            self.motion, self._slow_s = KalmanFilter(centre, 2 * CENTROID_NOISE), RESTING_AFTER_S

    def _leave_frame(self) -> None:
        """A resting object is still there when the head turns back."""
        self.hidden, self._in_frame = True, self.resting

    def _nothing_hides_it(self, cover: Mask, foreground: Mask) -> bool:
        """Neither a visitor, nor the body anywhere that the object might have got to."""
        if cv2.countNonZero(foreground) > self.look.area / MOSTLY:
            return False
        return self.resting or cv2.mean(cover)[0] < 0.15 * 255

    def _surroundings(self, view: View, margin: int) -> tuple[Window, complex]:
        """A window round the object, and its look's top left corner within that."""
        top_left = self.look.corner_at(self.motion.position)
        window = view.window(top_left, self.look.mask.shape, margin)
        return window, top_left - corner(window)

    def _footprint(self, top_left: complex, shape: tuple[int, ...]) -> Mask:
        return cv2.threshold(paste(self.look.mask, top_left, shape), 127, 255, cv2.THRESH_BINARY)[1]

    def _alike(self, image: Image) -> Mask:
        """Hue is judged apart from brightness, or a shaded ball would be as like a grey wall."""
        look, seen = (
            cv2.cvtColor(each, cv2.COLOR_BGR2YCrCb) for each in (self.look.colours, image)
        )
        mean, deviation = cv2.meanStdDev(look, mask=self.look.mask)
        spread = 1.5 * deviation + ALIKE_LEVELS
        return cv2.inRange(seen, mean - spread, mean + spread)
