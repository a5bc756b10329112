"""Follows every face in view through an expression, and reads it. It sees no command."""

import itertools
import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.face.learned.alignment import FaceAligner, FaceFit
from selfsense_ros.core.face.learned.regressor import PoseRegressor
from selfsense_ros.core.mirror.pictures import (
    LEAST_PIXELS,
    Place,
    changed,
    difference,
    mean_place,
    paste,
)
from selfsense_ros.core.mirror.synchronizer import PosedFrame

CANDIDATES, MOST_FACES = 4, 3
FAIR_MATCH, RESTART_BELOW, GOOD_MATCH = 0.4, 0.75, 0.8
RIVAL_SHARE = 0.75
"""Of the best face's match, that another needs to count as a face."""
MOST_READ = 18
SURROUNDINGS = (1.1, 1.7)
AVERAGED = 8


@dataclass(frozen=True)
class FaceObservation:
    place: Place
    """At the end of the expression."""
    moved: bool
    ends: Array
    """(2, views, motors): as read before and after."""
    times_s: Array
    readings: Array
    """(times, 2, motors)."""


class FaceTracker:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._aligner = FaceAligner(arrays)
        self._regressor, self._read_share = PoseRegressor(arrays), float(arrays["shares"][1])
        self._fits: dict[int, FaceFit] = {}
        self._places: dict[int, deque[Place]] = {}
        """Where each face was fitted, since its surroundings last moved."""
        self._numbers = itertools.count()

    def step(
        self, before: PosedFrame, frames: Sequence[PosedFrame], search: bool
    ) -> dict[int, FaceObservation]:
        """By each face's number. Unless it is to `search`, it looks for no further faces."""
        after = frames[-1]
        moving = changed(after.thumbnail, before.thumbnail)
        moving |= changed(before.thumbnail, frames[0].thumbnail)
        self._locate(after, moving, search)
        frames = frames[:: -math.ceil(len(frames) / MOST_READ)]
        self._places = {n: self._places.get(n, deque(maxlen=AVERAGED)) for n in self._fits}
        return {number: self._observe(number, before, frames, moving) for number in self._fits}

    def _locate(self, frame: PosedFrame, moving: Array, search: bool) -> None:
        aligner, image = self._aligner, frame.image
        fits = {number: aligner.fit(image, fit.place, 2) for number, fit in self._fits.items()}
        sure = [fit.place for fit in fits.values() if fit.match >= GOOD_MATCH]
        for place in aligner.search(image, moving, CANDIDATES) if search or not sure else ():
            if not any(map(place.overlaps, sure)):
                fit = aligner.fit(image, place, 1)
                fit = aligner.refine(image, fit, 3 * (fit.match > FAIR_MATCH))
                same = (number for number, known in fits.items() if known.place.overlaps(fit.place))
                number = next(same, next(self._numbers))
                fits[number] = max(fits.get(number, fit), fit, key=lambda each: each.match)
        best = max(fits, key=lambda number: fits[number].match)
        if search and fits[best].match < RESTART_BELOW:
            fits[best] = aligner.restart(image, fits[best])
        self._fits = {}
        ranked = sorted(fits.items(), key=lambda each: -each[1].match)
        for number, fit in ranked[:MOST_FACES]:
            rival = fit.match >= max(RIVAL_SHARE * ranked[0][1].match, FAIR_MATCH)
            apart = not any(fit.place.overlaps(each.place) for each in self._fits.values())
            if not self._fits or (rival and apart):
                self._fits[number] = fit

    def _observe(
        self, number: int, before: PosedFrame, backwards: Sequence[PosedFrame], moving: Array
    ) -> FaceObservation:
        after, fit, places = backwards[0], self._fits[number], self._places[number]
        frames = sorted({f.time_s: f for f in (*backwards, before)}.items(), reverse=True)
        face, inner, outer = (
            _region(fit.place.scaled(factor), after) for factor in (1.0, *SURROUNDINGS)
        )
        # A fit takes some of a head's turn for a shift, so a steady mirror's fits are averaged.
        ring, earlier = outer & ~inner, (before, backwards[len(backwards) // 2])
        steady = all(_is_steady(after.thumbnail, each.thumbnail, ring) for each in earlier)
        if not steady or (places and not _are_close(places[-1], fit.place)):
            places.clear()
        if steady and not places:
            places.append(self._aligner.fit(before.image, fit.place, 2).place)
        places.append(fit.place)
        place = last = mean_place(places)
        readings = {}
        for time_s, frame in frames:
            if not steady and frame is not after:
                place = self._aligner.fit(frame.image, place, 1 + (frame is before)).place
            readings[time_s] = self._regressor(frame.image, place.scaled(self._read_share))
        return FaceObservation(
            last,
            not steady or int(np.count_nonzero(moving & face)) >= LEAST_PIXELS,
            np.stack([readings[before.time_s], readings[after.time_s]]),
            np.array([*readings])[::-1],
            np.stack([*readings.values()])[::-1],
        )


def _are_close(place: Place, other: Place) -> bool:
    corners = (each.transform((1, 1)) for each in (place, other))
    return bool(np.abs(np.subtract(*corners)).max() < 0.15 * place.side)


def _region(place: Place, frame: PosedFrame) -> Array:
    """In the thumbnail."""
    shrink = len(frame.thumbnail) / len(frame.image)
    small = replace(place, x=place.x * shrink, y=place.y * shrink).scaled(shrink)
    return paste(np.ones((32, 32), np.uint8), small, frame.thumbnail.shape) > 0


def _is_steady(after: Array, before: Array, ring: Array) -> bool:
    """Whether most edges in the ring have changed far less than a shift of a pixel would do."""
    shifted = cv2.copyMakeBorder(after[1:, 1:], 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    steps = cv2.absdiff(after, shifted)
    edges = ring & (steps > 12)
    change = np.abs(difference(after, before))
    return bool((change[edges] > 0.4 * steps[edges]).sum() <= 0.35 * edges.sum())
