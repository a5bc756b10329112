"""Follows each piece of foreground, and weighs whether it came by itself or is the robot's doing.

A region takes the log-odds of the pieces that its pixels came from, and adds each frame's cues.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.comotion import moves_with
from selfsense_ros.core.body.learned.inference.cues import (
    PARTED_S,
    PIECE,
    SOLID_AREA,
    TOUCH_PX,
    Region,
    activity,
    evidence,
    grip,
    is_ghost,
    is_piece,
    is_solid,
)
from selfsense_ros.core.body.learned.inference.measures import Layers, Measures, measure, sources_of
from selfsense_ros.core.body.learned.pixels import dilate

LEAST_AREA, MOST_REGIONS = 5, 16
OWN, UNDECIDED, VISITOR, SURE = -9.0, -1.0, 3.0, 8.0
ODDS_A_PIXEL = 0.2
"""Past `SURE`: a person can stand much contrary evidence, and a crumb little."""
UNMATCHED_WEIGHT = 0.3
COMPARE_S, AGREEMENT_RATE = 0.095, 0.3
REST_S, UNDECIDED_S, LEFT_BEHIND_S, HOLD_S = 0.3, 4.0, 10.0, 30.0
BODY_SHARE = 0.8
"""With more of its colours in the body beside it, a region is a part that the mask missed."""
EXTENT_S, IN_PLACE_IOU = 3.0, 0.5
CARRIED_SHARE = 0.1
"""Of a thing that is carried, at least this share changes from frame to frame."""


class Attribution(NamedTuple):
    classes: Array
    motion: float = 0.0
    """How much of what came by itself moves, in blocks of 2x2 pixels."""
    presence: float = 0.0
    """Its area in the zone."""
    absences: tuple[Mask, ...] = ()
    """Of things that were in the scene until the body hid them."""


class Regions:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._labels: Array = np.zeros(shape, np.int32)
        self._regions: dict[int, Region] = {}
        self.resting: Mask = np.zeros(shape, np.uint8)
        """Where visitors have stopped, in view or behind the body."""
        self._uncompared_s = self._deserted_s = 0.0

    def carry(self, back: Array) -> None:
        """`back` takes the new frame's pixels to the last one's."""
        if self._regions:
            flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, self._labels.shape[::-1]
            self._labels = cv2.warpPerspective(self._labels, back, size, flags=flags)
            self.resting = cv2.warpPerspective(self.resting, back, size, flags=flags)

    def step(self, layers: Layers, seconds: float, least: float, robot_moves: bool) -> Attribution:
        """A region whose log-odds are below `least` becomes scene."""
        classes = layers.classes
        visible = kinds.of_class(classes, kinds.UNCLAIMED)
        foreground = visible | self.resting & kinds.of_class(classes, kinds.RIM, kinds.BODY)
        if not cv2.countNonZero(foreground):
            self._regions, self.resting = {}, foreground
            return Attribution(classes)
        count, labels = cv2.connectedComponents(dilate(foreground, 1))
        count += self._part_own(layers, visible, labels, count, seconds)
        last_label = max(self._regions, default=0)
        measures, sources = measure(layers, labels, count, self._labels, last_label, seconds)
        comparing = self._uncompared_s + seconds >= COMPARE_S
        self._uncompared_s = 0.0 if comparing else self._uncompared_s + seconds

        regions, absences, motion, presence = {}, [], 0.0, 0.0
        visitors: list[bool] = []  # For each, whether it has been left behind.
        leaving, largest = False, 0.0
        fates = np.full(count, kinds.NEW_SCENE if least > OWN else kinds.SHADOW, np.uint8)
        areas = measures[:, 0] + measures[:, 1]
        for label in np.argsort(-areas)[: min(np.sum(areas >= LEAST_AREA), MOST_REGIONS)].tolist():
            now = Measures(*measures[label].tolist())
            region = self._heir(sources[label].tolist(), now)
            waiting = now.hidden > SOLID_AREA and region.odds > SURE
            if region.odds < least or (now.area < LEAST_AREA and not waiting):
                continue
            if now.gap <= TOUCH_PX and now.area < PIECE / 2 * min(region.extent, largest):
                # A piece that a larger visitor has lost to the body was more likely the robot's.
                region.odds = min(region.odds, UNDECIDED)
            if now.gap > TOUCH_PX or not now.changed:
                region.together = None
            elif (
                comparing
                and activity(now)
                and (region.odds < 4 * SURE or region.parted_s < PARTED_S)
            ):
                _compare(region, now, _pixels(labels, label, visible), layers)
            region.outlived |= leaving and not activity(now)
            _update(region, now, seconds, robot_moves)
            fates[label] = fate = self._fate(region, now, visited=not all(visitors))
            if fate != kinds.NEW_SCENE:
                regions[label] = region
            elif region.uncovered and is_ghost(now):
                absences.append(_pixels(labels, label, visible))
            if fate >= kinds.OTHER:
                visitors.append(bool(region.still_s) and is_piece(region, now))
                largest = max(largest, now.area)
                leaving |= fate == kinds.OTHER and now.at_border > 0
                presence += now.in_zone + now.hidden
            moving = max(now.moving, now.changed / 8 * (region.odds > 2 * VISITOR))
            motion += moving / (1 + math.exp(-region.odds))

        self._deserted_s = self._deserted_s + seconds if visitors and all(visitors) else 0.0
        self._regions, self._labels = regions, labels
        fate_map = fates.take(labels)
        cv2.copyTo(fate_map, visible, classes)
        resting = kinds.of_class(fate_map, kinds.RESTING) & foreground
        self.resting = resting | self.resting if _only_stirs(classes, self.resting) else resting
        return Attribution(classes, motion, presence, tuple(absences))

    def _part_own(
        self, layers: Layers, visible: Mask, labels: Array, count: int, seconds: float
    ) -> int:
        """Gives what the robot moves labels of its own, or a visitor would merge with it."""
        odds = [each.odds for each in self._regions.values()]
        if min(odds, default=0) >= 0 or max(odds) <= VISITOR:
            return 0
        own = np.zeros(max(self._regions) + 2, np.uint8)
        own[[label for label, each in self._regions.items() if each.odds < 0]] = 255
        near = dilate(own.take(self._labels, mode="clip"), 3) & visible
        labels[own.take(sources_of(layers, near, self._labels, seconds), mode="clip") > 0] += count
        return count

    def _heir(self, sources: list[float], now: Measures) -> Region:
        parents = [(sources[n], each) for n, each in self._regions.items() if sources[n]]
        if not parents:
            uncovered = now.stale > now.area / 2
            return Region(extent=now.area, uncovered=uncovered, aloof=not uncovered)
        matched = sum(share for share, _ in parents)
        total = matched + UNMATCHED_WEIGHT * (sum(sources) - matched)
        odds = sum(share * parent.odds for share, parent in parents) / total
        return replace(max(parents, key=lambda each: each[0])[1], odds=odds)

    def _fate(self, region: Region, now: Measures, visited: bool) -> int:
        resting, touching = region.still_s >= REST_S, now.gap <= TOUCH_PX
        ghost = is_ghost(now, _doubt(region, now))
        if resting and ghost and (now.gap > 1 or region.odds > VISITOR):
            return kinds.NEW_SCENE
        if region.odds > VISITOR:
            if self._deserted_s > LEFT_BEHIND_S:
                return kinds.NEW_SCENE
            return kinds.RESTING if resting else kinds.OTHER
        held = region.carried and touching and now.like_body < BODY_SHARE * now.samples
        if region.aloof:
            settled = region.still_s > UNDECIDED_S
        else:
            patience_s = HOLD_S if held else 3 * REST_S if touching else REST_S
            settled = region.still_s > patience_s or region.loose_s > 3 * REST_S
        # What the body uncovers, and has not handled, may well be more of a visitor behind it.
        settled &= not visited or region.agreement > 0 or is_ghost(now)
        return kinds.NEW_SCENE if settled else kinds.HELD if held else kinds.UNCLAIMED


def _doubt(region: Region, now: Measures) -> float:
    """Where someone matches the room by chance, the edges are the room's, as with a ghost. So a
    ghost must be plainer the surer the visitor was, and the more of it is still there."""
    remaining = now.area / max(region.extent, now.area, 1)
    return 1 if region.outlived else min(max(remaining * region.odds / SURE, 1), 2)


def _only_stirs(classes: Array, rested: Mask) -> bool:
    """Whether visitors move, but still show where they `rested`. Then so does what is hidden."""
    if not (cv2.countNonZero(rested) and cv2.countNonZero(kinds.of_class(classes, kinds.OTHER))):
        return False
    seen = kinds.of_class(classes, kinds.OTHER, kinds.RESTING)
    expected = rested & ~kinds.of_class(classes, kinds.RIM, kinds.BODY)
    return cv2.countNonZero(seen & expected) > IN_PLACE_IOU * cv2.countNonZero(seen | expected)


def _compare(region: Region, now: Measures, thing: Mask, layers: Layers) -> None:
    body = kinds.of_class(layers.classes, kinds.BODY)
    together = moves_with(thing, body, layers.picture, layers.before)
    # The body's edge also draws corners along as it slides over something that stands still.
    region.together = None if together and now.changed < CARRIED_SHARE * now.area else together
    if region.together is not None:
        region.agreement += AGREEMENT_RATE * (2 * region.together - 1 - region.agreement)


def _update(region: Region, now: Measures, seconds: float, robot_moves: bool) -> None:
    if activity(now) > 0.3:
        region.still_s = region.loose_s = 0.0
        region.parted_s += seconds * (now.gap > TOUCH_PX)
        region.extent = max(now.area, region.extent * math.exp(-seconds / EXTENT_S))
    else:
        region.still_s += seconds
        region.loose_s += seconds * robot_moves
    region.aloof &= now.far > now.area / 2
    # The robot's shadow stirs a part of someone who stands still.
    in_place = region.still_s or (now.changed < now.area / 2 and now.area > PIECE * region.extent)
    stays = in_place and not grip(region) and region.odds > SURE and is_solid(region, now)
    if now.area >= LEAST_AREA and not stays:
        odds = region.odds + evidence(region, now, robot_moves) * seconds
        odds = max(odds, UNDECIDED if region.aloof and region.still_s else OWN)
        region.odds = min(odds, SURE + ODDS_A_PIXEL * (now.solid + now.area / 4 + now.hidden))
    if region.odds <= OWN and region.together:  # It has been picked up, whatever it did before.
        region.parted_s = 0.0
    region.carried = region.odds < (VISITOR if region.carried else 0 if region.together else OWN)


def _pixels(labels: Array, label: int, among: Mask) -> Mask:
    return kinds.of_class(labels, label) & among
