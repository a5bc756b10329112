"""Notices that something in the remembered scene was taken away while the body hid it."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.view import (
    SMALLEST_AREA,
    TOUCH,
    Blob,
    View,
    corner,
    transform,
    weigh,
)

REACH = 18
"""Half the side of the largest object that can be missed."""
CHANGE_LEVELS = 30.0
PATIENCE_S = 3.0
MOST_SUSPICIONS = 3
EDGE_RATIO = 2.0


@dataclass(slots=True)
class Suspicion:
    """A place that looked different as the body began to uncover it."""

    top_left: complex
    remembered: Image
    start: complex
    """Where the difference began, from `top_left`."""
    age_s: float = 0.0
    reported: bool = False


@dataclass(frozen=True, slots=True)
class Absence:
    centre: complex
    area: float
    colour: tuple[float, ...]


class VanishingWatch:
    def __init__(self) -> None:
        self._suspicions: list[Suspicion] = []
        self._matched: Mask | None = None
        """Pixels that looked as remembered when they were last seen."""
        self._covered: Mask | None = None

    def step(
        self, view: View, blobs: list[Blob], seconds: float, homography: Array | None
    ) -> list[Absence]:
        """`blobs` are those that no track explains."""
        for suspicion in self._suspicions:
            suspicion.age_s += seconds
            if homography is not None:
                start = transform(homography, suspicion.top_left + suspicion.start)
                suspicion.top_left = start - suspicion.start
        if self._matched is None or self._covered is None:
            self._matched = self._covered = np.zeros_like(view.cover)
        elif homography is not None:
            size = view.width, view.height
            self._matched, self._covered = (
                cv2.warpAffine(
                    mask, homography[:2] / homography[2, 2], size, flags=cv2.INTER_NEAREST
                )
                for mask in (self._matched, self._covered)
            )
        for blob in blobs:
            uncovered = self._matched[blob.window] & self._covered[blob.window]
            if cv2.mean(uncovered, blob.mask)[0] > 0.3 * 255:
                self._suspect(view, blob)
        self._matched = cv2.copyTo(self._matched, view.cover, ~view.foreground)
        self._covered = view.cover

        absences, waiting = [], []
        for suspicion in self._suspicions:
            settled, absence = (False, None) if suspicion.reported else _examine(view, suspicion)
            if absence:
                absences.append(absence)
                suspicion.reported = True
            if not settled and suspicion.age_s < PATIENCE_S:
                waiting.append(suspicion)
        self._suspicions = waiting
        return absences

    def _suspect(self, view: View, blob: Blob) -> None:
        if len(self._suspicions) >= MOST_SUSPICIONS:
            return
        if max(blob.mask.shape) > 2 * REACH:
            return
        if any(abs(blob.centre - s.top_left - s.start) < REACH for s in self._suspicions):
            return
        window = view.window(blob.centre, (1, 1), REACH)
        remembered = view.background[window].copy()
        self._suspicions.append(Suspicion(corner(window), remembered, blob.centre - corner(window)))


def _examine(view: View, suspicion: Suspicion) -> tuple[bool, Absence | None]:
    """Once all of the change shows: does its outline belong to the memory, or to the frame?"""
    remembered = suspicion.remembered
    window = view.window(suspicion.top_left, remembered.shape)
    seen, cover = view.frame[window], view.cover[window]
    if seen.shape != remembered.shape:
        return True, None
    column, row = round(suspicion.start.real), round(suspicion.start.imag)
    if cover[row, column]:
        return False, None
    same = cv2.inRange(cv2.absdiff(seen, remembered), np.zeros(3), np.full(3, CHANGE_LEVELS))
    changed = cv2.morphologyEx(~cv2.bitwise_or(same, cover), cv2.MORPH_OPEN, TOUCH)
    outlines = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    near = [each for each in outlines if cv2.pointPolygonTest(each, (column, row), True) > -2]
    if not near:
        return not cover[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4].any(), None
    shape = cv2.drawContours(np.zeros_like(changed), near, -1, (255,), -1)
    rim = cv2.dilate(shape, TOUCH) - shape
    area, centre = weigh(shape)
    covered_share = cv2.mean(cover, rim)[0] / 255
    if covered_share > 0.3 or area < 2 * SMALLEST_AREA:
        return not covered_share, None
    outline = cv2.subtract(
        cv2.morphologyEx(shape, cv2.MORPH_GRADIENT, TOUCH), cv2.dilate(cover, TOUCH)
    )
    was, now = (
        sum(cv2.mean(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, TOUCH), outline))
        for image in (remembered, seen)
    )
    enclosed = area == cv2.countNonZero(shape[1:-1, 1:-1])
    if not enclosed or was < EDGE_RATIO * now:
        return True, None
    return False, Absence(centre + corner(window), area, tuple(cv2.mean(remembered, shape)[:3]))
