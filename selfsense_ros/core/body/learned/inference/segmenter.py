"""One frame, sorted into scene, own shadow, body, held and other."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.body_picture import ANYWHERE
from selfsense_ros.core.body.learned.flow import translation, warp
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.alignment import Aligned, Aligner
from selfsense_ros.core.body.learned.inference.classes import (
    ROOM_FOR_ERROR,
    Contrast,
    classify,
    of_class,
)
from selfsense_ros.core.body.learned.inference.features import NetworkInput
from selfsense_ros.core.body.learned.inference.light import Lamp
from selfsense_ros.core.body.learned.inference.measures import Layers
from selfsense_ros.core.body.learned.inference.mounting import Mounting
from selfsense_ros.core.body.learned.inference.refiner import Refiner
from selfsense_ros.core.body.learned.inference.regions import SURE, Attribution, Regions
from selfsense_ros.core.body.learned.inference.room import learned_room, recognise
from selfsense_ros.core.body.learned.inference.scene import NEVER_S
from selfsense_ros.core.body.learned.pixels import above, dilate, erode
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.results import Expectation
from selfsense_ros.core.body.working_size import working_pictures

STILL_SLIP_PX, MOVING_SLIP_PX = 0.2, 0.7
LONG_GAP_S, LONGEST_STEP_S, RETRY_S = 2.0, 0.3, 1.0
RECEDE_PX_S = 8.0
"""How fast a place that the body has left comes to count as far from it."""
GREY_REACH_PX, TRAIL_PX = 4, 6
BRISK_MOTION, KNOCK_PX = 0.3, 6.0


class Segmentation(NamedTuple):
    """At the working size."""

    detail: Image
    small: Image
    """The frame under its own light, `DETAIL` times as fine and at the working size."""
    aligned: Aligned
    inputs: NetworkInput
    body: Array
    """uint8 chance."""
    contrast: Contrast
    attribution: Attribution
    jolt_px: float


class _Previous(NamedTuple):
    picture: Image
    body: Mask
    classes: Array


class Segmenter:
    aligner: Aligner
    _clear: Mask
    """Where the last frame showed the scene."""

    def __init__(self, model: SelfModel) -> None:
        self._model, self._size = model, model.size
        self._refiner = Refiner(model.refiner, model.palette)
        self.zone: Mask = np.full(self._size[::-1], 255, np.uint8)
        self._last: Segmentation | None = None
        self._accepted, self._refused_s, self._lamp = False, 0.0, Lamp()

    @property
    def complaint(self) -> str:
        """Why this camera's frames can't be judged. A knock is measured once it is over."""
        shaking = self.aligner.stabilizer.jolt_px > 1
        return self.aligner.complaint or ("" if shaking else self._mounting.complaint)

    def accept_scene(self) -> None:
        self._accepted = True

    def step(self, image: Image, expected: Expectation, seconds: float) -> Segmentation:
        detail, small = working_pictures(image, self._size)
        if self._last is None or self._is_lost(self._last, small, expected, seconds):
            self._start(small, expected)

        # Line the frame up with the scene, and compare them.
        aligned = self.aligner.step(small, expected.camera_rotation, self._clear, seconds)
        previous = self._previous(aligned)
        slip_px = STILL_SLIP_PX if aligned.back is None else MOVING_SLIP_PX
        pictures = aligned.picture, previous.picture, aligned.scene.mean
        contrast = Contrast.of(*pictures, slip_px, self._lamp.colour)

        # The pose says about where the body is, and the refiner says just where.
        inputs = self._inputs(aligned, previous, contrast, expected, seconds)
        body, moves = self._refiner.chances(inputs, contrast.changed)

        # What is left over is foreground, and its history says whose it is.
        layers = self._layers(aligned, previous, contrast, inputs, body, moves, seconds)
        self._restore_room(layers, aligned.view, contrast, slip_px)
        # What changed unwatched can't be said to have come, but who was there may still be.
        jolt_px = self.aligner.stabilizer.jolt_px
        unwatched = seconds > LONG_GAP_S or jolt_px > KNOCK_PX
        least = math.inf if self._accepted else SURE if unwatched else -math.inf
        robot_moves = bool(expected.grid.sum() > BRISK_MOTION)
        found = self._regions.step(layers, min(seconds, LONGEST_STEP_S), least, robot_moves)

        # The scene takes in each pixel at the rate of its class.
        moved, scene = aligned.back is not None, self.aligner.scene
        scene.update(
            aligned.picture, detail, aligned.gains, found.classes, seconds, moved, least > 0
        )
        shadow = of_class(found.classes, kinds.SHADOW)
        self._lamp.update(aligned.picture, aligned.scene.mean, shadow, seconds)
        self._clear, self._accepted = of_class(found.classes, kinds.SCENE, kinds.NEW_SCENE), False
        self._last = Segmentation(detail, small, aligned, inputs, body, contrast, found, jolt_px)
        return self._last

    def _is_lost(
        self, last: Segmentation, small: Image, expected: Expectation, seconds: float
    ) -> bool:
        if not self.aligner.complaint:
            changed = cv2.countNonZero(
                above(last.contrast.lit, ROOM_FOR_ERROR) & ~above(last.body, 127)
            )
            return self.aligner.has_jumped(small, changed / self.zone.size, seconds)
        self._refused_s = (self._refused_s + seconds) % RETRY_S
        if self._refused_s >= seconds:
            return False
        turned = self._model.camera.homography(expected.camera_rotation)
        found = recognise(self._model, small, turned, self._clear)
        return found.is_room and not found.complaint

    def _start(self, small: Image, expected: Expectation) -> None:
        self._mounting, self._regions = Mounting(self._size), Regions(small.shape[:2])
        self._clear = ~above(self._mounting.prior(expected)[0], ANYWHERE)
        self.aligner = Aligner(self._model, small, expected.camera_rotation, self._clear)
        self._recent_gaps: Array = np.zeros(small.shape[:2], np.float32)
        self._last, self._grey = None, not np.ptp(small, axis=2).any()

    def _previous(self, aligned: Aligned) -> _Previous:
        """The last frame, in this one's view."""
        if (last := self._last) is None:
            return _Previous(aligned.picture, np.zeros_like(self.zone), np.zeros_like(self.zone))
        picture, body, classes = last.aligned.picture, last.body, last.attribution.classes
        if (back := aligned.back) is not None:
            self._regions.carry(back)
            flags, size = cv2.WARP_INVERSE_MAP, self._size
            # What has just come into view is taken from this frame, and so has not changed.
            fresh, border = aligned.picture.copy(), cv2.BORDER_TRANSPARENT
            picture = cv2.warpPerspective(
                picture, back, size, fresh, flags | cv2.INTER_LINEAR, border
            )
            body, classes = (
                cv2.warpPerspective(x, back, size, flags=flags) for x in (body, classes)
            )
        return _Previous(picture, above(body, 127), classes)

    def _inputs(
        self,
        aligned: Aligned,
        previous: _Previous,
        contrast: Contrast,
        expected: Expectation,
        seconds: float,
    ) -> NetworkInput:
        picture, guessed = aligned.picture, aligned.scene.guessed
        bare = of_class(contrast.lit, 0) & ~guessed
        offset = self.aligner.stabilizer.offset
        self._mounting.step(picture, bare, previous.body, expected, offset, seconds)
        place = translation(*-self._model.reach[:2]) @ self.aligner.turned @ self._mounting.knock
        memory = cv2.copyTo(picture, guessed, aligned.scene.latest.copy())
        chance, look = self._mounting.prior(expected)
        base = warp(self._model.base, place, self._size, 0)
        layers = picture, previous.picture, memory, guessed, previous.body, chance, look, base
        return NetworkInput(*layers, self._lamp.colour)

    def _layers(
        self,
        aligned: Aligned,
        previous: _Previous,
        contrast: Contrast,
        inputs: NetworkInput,
        body: Array,
        moves: Array,
        seconds: float,
    ) -> Layers:
        gaps = _distances(above(body, 127))
        held = of_class(previous.classes, kinds.HELD)
        reach = cv2.min(gaps, _distances(held)) if cv2.countNonZero(held) else gaps
        self._recent_gaps = np.minimum(self._recent_gaps + np.float32(RECEDE_PX_S * seconds), reach)
        fresh, prior = aligned.scene.age_s > NEVER_S, cv2.max(inputs.expected, inputs.base)
        before = cv2.max(previous.classes, self._regions.resting & kinds.RESTING)
        # With no colour, any dark visitor passes for a shadow but for where it has just been.
        before = dilate(before, GREY_REACH_PX) if self._grey else before
        return Layers(
            classify(*contrast[:3], body, moves, gaps, prior, fresh, before),
            aligned.picture,
            aligned.scene.mean,
            contrast.shaded,
            contrast.changed & ~previous.body,
            moves,
            gaps,
            self._recent_gaps,
            aligned.scene.age_s,
            self.zone,
            previous.picture,
            previous.classes,
        )

    def _restore_room(
        self, layers: Layers, view: Array, contrast: Contrast, slip_px: float
    ) -> None:
        """Someone who was taken for scene leaves a hole, which shows the learned room again."""
        resting = of_class(layers.classes_before, kinds.RESTING)
        if not (self.aligner.is_room and cv2.countNonZero(resting)):
            return
        room, picture = learned_room(self._model, view), layers.picture
        lit = Contrast.of(picture, picture, room[..., :3].copy(), slip_px, self._lamp.colour).lit
        bare = (room[..., 3] == 255) & (lit < np.minimum(contrast.lit // 2, ROOM_FOR_ERROR))
        # Beside what remains of it, the hole is the trail of a thing that creeps.
        remains = above(lit, ROOM_FOR_ERROR) & of_class(layers.classes, kinds.SCENE)
        resting &= of_class(layers.classes, kinds.UNCLAIMED) & ~dilate(erode(remains, 1), TRAIL_PX)
        layers.classes[bare & (resting > 0)] = kinds.NEW_SCENE


def _distances(mask: Mask) -> Array:
    return cv2.distanceTransform(~mask, cv2.DIST_L1, 3, dstType=cv2.CV_8U)
