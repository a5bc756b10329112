"""Notices that something in the remembered scene was taken away while the body hid it."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.ghosts import is_ghost
from selfsense_ros.core.body.objects.view import (
    COMPACT,
    FRINGE,
    SMALLEST_AREA,
    TOUCH,
    View,
    corner,
    transform,
    weigh,
)

REACH = 18
"""Half the side of the largest object that can be missed."""
SHORTEST_SLIVER = 3
SAME_PLACE = 5
CHANGE_LEVELS = 30.0
PATIENCE_S = 2.5
MOST_SUSPICIONS = 4
SLIP = 4
HIDING_S = 0.3
"""A briefer cover may be a slip of the body's mask."""
SETTLING_S = 0.5
"""What was seen for less than this before it was covered may be a slip of the memory."""


@dataclass(slots=True)
class Suspicion:
    """A place that looked different as the body began to uncover it.

    It keeps its own copy of the memory, which takes in the change as fast as it appears.
    """

    top_left: complex
    remembered: Image
    unsettled: Array
    """Also what was in plain view, or has since been seen in place: that can't go unseen."""
    start: complex
    """Where the difference began, from `top_left`."""
    age_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Absence:
    centre: complex
    area: float
    colour: tuple[float, ...]


class VanishingWatch:
    def __init__(self) -> None:
        self._suspicions: list[Suspicion] = []
        self._before: list[Array] = []
        """For each pixel: 255 while in view, falling to 0 while covered; and 255 after a change,
        falling to 0 while in view."""
        self._quiet_s = 0.0

    def step(self, view: View, seconds: float, homography: Array | None) -> Absence | None:
        for suspicion in self._suspicions:
            suspicion.age_s += seconds
            if homography is not None:
                start = transform(homography, suspicion.top_left + suspicion.start)
                suspicion.top_left = start - suspicion.start
        shown, unsettled = self._before or (~view.cover, np.zeros_like(view.cover))
        if homography is not None:
            size = view.width, view.height
            shown, unsettled = (
                cv2.warpPerspective(each, homography, size, flags=cv2.INTER_NEAREST)
                for each in (shown, unsettled)
            )
        self._quiet_s -= seconds
        if self._quiet_s <= 0:
            self._suspect(view, view.changed & (shown == 0), unsettled | shown)
        # A fingertip that the mask misses enters the memory, but is never seen apart from the body.
        beside = cv2.dilate(view.cover, FRINGE)
        self._before = [
            _fallen(shown, seconds / HIDING_S) | ~view.cover,
            cv2.copyTo(unsettled, beside, _fallen(unsettled, seconds / SETTLING_S)) | view.changed,
        ]

        waiting = []
        for suspicion in self._suspicions[-MOST_SUSPICIONS:]:
            settled, absence = _examine(view, suspicion)
            if absence:
                # The rest of the same object is still coming into view.
                self._suspicions, self._quiet_s = [], PATIENCE_S / 2
                return absence
            if not settled and suspicion.age_s < PATIENCE_S:
                waiting.append(suspicion)
        self._suspicions = waiting
        return None

    def _suspect(self, view: View, uncovered: Mask, unsettled: Array) -> None:
        for outline in cv2.findContours(uncovered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(outline)
            place = complex(left + width // 2, top + height // 2)
            if SHORTEST_SLIVER <= max(width, height) <= 2 * REACH and all(
                abs(place - each.top_left - each.start) > SAME_PLACE for each in self._suspicions
            ):
                window = view.window(place, (1, 1), REACH)
                memory = view.background[window].copy(), unsettled[window].copy()
                self._suspicions.append(Suspicion(corner(window), *memory, place - corner(window)))


def _fallen(levels: Array, share: float) -> Array:
    return cv2.subtract(levels, np.array([255.0 * min(share, 1)]))


def _examine(view: View, suspicion: Suspicion) -> tuple[bool, Absence | None]:
    """Whether enough of the change shows to settle it, and what is absent if anything is."""
    remembered = suspicion.remembered
    window = view.window(suspicion.top_left, remembered.shape)
    seen, cover = view.frame[window], view.cover[window]
    if seen.shape != remembered.shape:
        return True, None
    same = cv2.inRange(cv2.absdiff(seen, remembered), np.zeros(3), np.full(3, CHANGE_LEVELS))
    suspicion.unsettled |= same & ~cover
    column, row = round(suspicion.start.real), round(suspicion.start.imag)
    if cover[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].any():
        return False, None
    changed = cv2.morphologyEx(~cv2.bitwise_or(same, cover), cv2.MORPH_OPEN, TOUCH)
    outlines = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    near = [each for each in outlines if cv2.pointPolygonTest(each, (column, row), True) > -3]
    if not near:
        return not cover[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4].any(), None
    shape = cv2.drawContours(np.zeros_like(changed), near, -1, (255,), -1)
    area, centre = weigh(shape)
    if area > cv2.countNonZero(shape[1:-1, 1:-1]):
        return True, None
    covered_share = cv2.mean(cover, cv2.dilate(shape, TOUCH) - shape)[0] / 255
    if covered_share > 0.3 or area < 2 * SMALLEST_AREA:
        return not covered_share, None
    if np.mean(suspicion.unsettled[shape > 0] > 0) > 0.6:
        return True, None
    if not is_ghost(shape, cover, remembered, seen):
        return not covered_share, None
    if area < COMPACT * max(cv2.boundingRect(shape)[2:]) ** 2 or _slipped(shape, remembered, seen):
        return not covered_share, None
    return True, Absence(centre + corner(window), area, tuple(cv2.mean(remembered, shape)[:3]))


def _slipped(shape: Mask, remembered: Image, seen: Image) -> bool:
    """The thing is still there, a little way from where the memory has it."""
    around = cv2.copyMakeBorder(seen, *[SLIP] * 4, cv2.BORDER_REPLICATE)
    errors = cv2.matchTemplate(around, remembered, cv2.TM_SQDIFF, mask=shape)
    return errors.min() < 0.3 * errors[SLIP, SLIP]
