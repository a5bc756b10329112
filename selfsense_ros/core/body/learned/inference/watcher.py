"""Sorts each frame's pixels into body, external motion and scene, and keeps the scene memory."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import translation, warp
from selfsense_ros.core.body.learned.inference.contrast import Contrast
from selfsense_ros.core.body.learned.inference.fleeting import Fleeting
from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.outlining import COVERED, outline_body
from selfsense_ros.core.body.learned.inference.refiner import Refiner
from selfsense_ros.core.body.learned.inference.scene_memory import SceneMemory, never_seen
from selfsense_ros.core.body.learned.inference.screening import Screening
from selfsense_ros.core.body.learned.inference.steadying import Steadied, Steadier
from selfsense_ros.core.body.learned.pixels import above, brighten, exposure_gain, grow
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.results import Expectation
from selfsense_ros.core.body.working_size import shrink, working_pictures

SHAKEN_PX = 2.5


@dataclass(frozen=True, slots=True)
class Sight:
    """One frame, sorted. All but `scene` is at the working size."""

    glimpse: Glimpse
    steadied: Steadied
    body_chance: Array
    """uint8."""
    body: Mask
    external_chance: Array
    """float32, at half the working size."""
    foreign: Mask
    """Differs from the memory, and is neither the body nor a shadow."""
    bare: Mask
    """Looks just as the remembered scene does."""
    scene: Image
    """The memory before this frame, in detail."""
    age_s: Array


class Watcher:
    def __init__(self, model: SelfModel) -> None:
        self._camera, self._size = model.camera, model.size
        self._base, self._room = model.base, model.room
        self._to_panorama = translation(*-model.reach[:2])
        self._refiner = Refiner(model.refiner)
        self._steadier = Steadier(model.camera.lens())
        self._memory = SceneMemory(self._size, model.reach)
        self._last: Sight | None = None
        self._nothing = np.zeros(self._size[::-1], np.uint8)
        self._fleeting = Fleeting(self._size)
        self._screening = Screening()

    def step(self, image: Image, expected: Expectation, interval_s: float, follows: bool) -> Sight:
        """`follows` is False for a frame that has no previous one to be compared with."""
        size, last = self._size, self._last
        detailed, picture = working_pictures(image, size)
        steadied = self._steadier.step(
            picture,
            last.glimpse.picture if last else picture,
            last.body if last else self._nothing,
            self._camera.homography(expected.camera_rotation),
            interval_s,
        )
        turn = self._camera.turn(expected.camera_rotation)
        self._memory.look(steadied.view, turn, steadied.gain, interval_s)
        scene, age_s = self._memory.recall()
        unseen = never_seen(age_s)
        place = self._to_panorama @ steadied.view
        glimpse = Glimpse(
            picture,
            steadied.before if follows else picture,
            cv2.copyTo(picture, unseen, shrink(scene, size)),
            unseen,
            steadied.body_before if follows else self._nothing,
            cv2.resize(expected.body, size),
            cv2.resize(expected.look, size),
            warp(self._base, place, size, 0),
        )
        stirred, shade, changed, bare = Contrast.of(glimpse, age_s, steadied.carry is not None)
        body_chance, suspected = outline_body(self._refiner, self._filled(glimpse, place), stirred)
        body, covered = above(body_chance, 127), above(body_chance, COVERED)
        stirred &= ~grow(covered | glimpse.body_before, 1)
        moving, external = self._screening.step(suspected, glimpse, body, stirred, interval_s)

        covered = grow(covered, 1)
        foreign = changed & ~covered
        # Until a pixel has been seen once, the refiner has nothing to tell the body from.
        prior = glimpse.prior
        likely = above(prior, 230) | (above(prior, 70) & unseen)
        if steadied.jolt_px > SHAKEN_PX:  # The body may then be off its map, and would be missed.
            likely = grow(above(prior, 127), round(2 * steadied.jolt_px))
        fleeting = self._fleeting.step(covered, foreign, moving, stirred, interval_s)
        lasting = ~(covered | shade | likely | fleeting)
        self._memory.store(detailed, picture, lasting)
        if steadied.carry is not None:
            self._memory.mend_exposure(glimpse.memory, picture, lasting, age_s)
        if last is None:  # Only now is there a guess at what the body hides.
            scene, _ = self._memory.recall()
        self._last = Sight(
            glimpse, steadied, body_chance, body, external, foreign, bare, scene, age_s
        )
        return self._last

    def _filled(self, glimpse: Glimpse, place: Array) -> Glimpse:
        """What has not been seen yet is compared with the room as it was while learning."""
        room = warp(self._room, place, self._size, 0)
        known = above(cv2.extractChannel(room, 3), 254)
        if not cv2.countNonZero(filled := known & glimpse.unseen):
            return glimpse
        room = cv2.cvtColor(room, cv2.COLOR_BGRA2BGR)
        room = brighten(room, exposure_gain(room, glimpse.picture, known))
        memory = cv2.copyTo(room, filled, glimpse.memory.copy())
        return glimpse._replace(memory=memory, unseen=glimpse.unseen & ~filled)
