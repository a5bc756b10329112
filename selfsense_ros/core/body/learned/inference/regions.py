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
    TOUCH_PX,
    Region,
    activity,
    evidence,
    grip,
)
from selfsense_ros.core.body.learned.inference.measures import Layers, Measures, measure, sources_of
from selfsense_ros.core.body.learned.pixels import dilate

LEAST_AREA, SOLID_AREA, MOST_REGIONS = 5, 18, 16
OWN, UNDECIDED, VISITOR, SURE = -9.0, -1.0, 3.0, 8.0
ODDS_A_PIXEL = 0.2
"""Past `SURE`: a person can stand much contrary evidence, and a crumb little."""
UNMATCHED_WEIGHT = 0.3
COMPARE_S, AGREEMENT_RATE = 0.095, 0.3
REST_S, UNDECIDED_S, LEFT_BEHIND_S, HOLD_S = 0.3, 4.0, 10.0, 30.0
BODY_SHARE = 0.8
"""With more of its colours in the body beside it, a region is a part that the mask missed."""
GHOST_EDGES, SOFT_LEVELS = 1.8, 20
PIECE, EXTENT_S = 0.5, 3.0
"""A region below this share of what it lately was has been parted from the rest."""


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
        self._resting: Mask = np.zeros(shape, np.uint8)
        self._uncompared_s = self._deserted_s = 0.0

    def carry(self, back: Array) -> None:
        """`back` takes the new frame's pixels to the last one's."""
        if self._regions:
            flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, self._labels.shape[::-1]
            self._labels = cv2.warpPerspective(self._labels, back, size, flags=flags)
            self._resting = cv2.warpPerspective(self._resting, back, size, flags=flags)

    def step(self, layers: Layers, seconds: float, least: float, robot_moves: bool) -> Attribution:
        """A region whose log-odds are below `least` becomes scene."""
        classes = layers.classes
        visible = kinds.of_class(classes, kinds.UNCLAIMED)
        foreground = visible | self._resting & kinds.of_class(classes, kinds.RIM, kinds.BODY)
        if not cv2.countNonZero(foreground):
            self._regions = {}
            return Attribution(classes)
        count, labels = cv2.connectedComponents(dilate(foreground, 1))
        count += self._part_own(layers, visible, labels, count, seconds)
        last_label = max(self._regions, default=0)
        measures, sources = measure(layers, labels, count, self._labels, last_label, seconds)
        comparing = self._uncompared_s + seconds >= COMPARE_S
        self._uncompared_s = 0.0 if comparing else self._uncompared_s + seconds

        regions, absences, motion, presence = {}, [], 0.0, 0.0
        visitors: list[bool] = []  # For each, whether it has been left behind.
        fates = np.full(count, kinds.NEW_SCENE if least > OWN else kinds.SHADOW, np.uint8)
        areas = measures[:, 0] + measures[:, 1]
        for label in np.argsort(-areas)[: min(np.sum(areas >= LEAST_AREA), MOST_REGIONS)].tolist():
            now = Measures(*measures[label].tolist())
            region = self._heir(sources[label].tolist(), now)
            waiting = now.hidden > SOLID_AREA and region.odds > SURE
            if region.odds < least or (now.area < LEAST_AREA and not waiting):
                continue
            if visitors and now.gap <= TOUCH_PX and now.area < PIECE / 2 * region.extent:
                # A piece that a larger visitor has lost to the body was more likely the robot's.
                region.odds = min(region.odds, UNDECIDED)
            if now.gap > TOUCH_PX or not now.changed:
                region.together = None
            elif (
                comparing
                and activity(now)
                and (region.odds < 4 * SURE or region.parted_s < PARTED_S)
            ):
                thing, body = _pixels(labels, label, visible), kinds.of_class(classes, kinds.BODY)
                region.together = moves_with(thing, body, layers.picture, layers.before)
                if region.together is not None:
                    region.agreement += AGREEMENT_RATE * (
                        2 * region.together - 1 - region.agreement
                    )
            _update(region, now, seconds, robot_moves)
            fates[label] = fate = self._fate(region, now, visited=not all(visitors))
            if fate != kinds.NEW_SCENE:
                regions[label] = region
            elif region.uncovered and _is_ghost(now):
                absences.append(_pixels(labels, label, visible))
            if fate >= kinds.OTHER:
                visitors.append(_is_left_behind(region, now))
                presence += now.in_zone + now.hidden
            moving = max(now.moving, now.changed / 8 * (region.odds > 2 * VISITOR))
            motion += moving / (1 + math.exp(-region.odds))

        self._deserted_s = self._deserted_s + seconds if visitors and all(visitors) else 0.0
        self._regions, self._labels = regions, labels
        fate_map = fates.take(labels)
        self._resting = kinds.of_class(fate_map, kinds.RESTING) & foreground
        cv2.copyTo(fate_map, visible, classes)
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
        if resting and _is_ghost(now) and (now.gap > 1 or region.odds > VISITOR):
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
        settled &= not visited or region.agreement > 0 or _is_ghost(now)
        return kinds.NEW_SCENE if settled else kinds.HELD if held else kinds.UNCLAIMED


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
    stays = in_place and not grip(region) and region.odds > SURE and _is_solid(region, now)
    if now.area >= LEAST_AREA and not stays:
        odds = region.odds + evidence(region, now, robot_moves) * seconds
        odds = max(odds, UNDECIDED if region.aloof and region.still_s else OWN)
        region.odds = min(odds, SURE + ODDS_A_PIXEL * (now.solid + now.area / 4 + now.hidden))
    if region.odds <= OWN and region.together:  # It has been picked up, whatever it did before.
        region.parted_s = 0.0
    region.carried = region.odds < (VISITOR if region.carried else 0 if region.together else OWN)


def _pixels(labels: Array, label: int, among: Mask) -> Mask:
    return kinds.of_class(labels, label) & among


def _is_solid(region: Region, now: Measures) -> bool:
    """As against the crumbs and shadows that a visitor leaves."""
    area = now.area + now.hidden
    sharp = now.edges_now > GHOST_EDGES * now.edges_before and now.solid > SOLID_AREA / 2
    soft = now.edges_now < SOFT_LEVELS * now.outline and now.solid < now.area / 8
    whole = area > PIECE * region.extent and not soft
    return area > SOLID_AREA and (sharp or whole)


def _is_left_behind(region: Region, now: Measures) -> bool:
    """What reaches out of the picture is more likely someone who has drawn back."""
    piece = PIECE / 4 if now.at_border else PIECE
    return bool(region.still_s) and now.area + now.hidden < piece * region.extent


def _is_ghost(now: Measures) -> bool:
    """A thing that left has its edges in the scene; one that came has them in the frame."""
    return now.edges_before > GHOST_EDGES * now.edges_now + now.area / 20
