"""Sorts each frame's pixels into body, external motion and scene, and keeps the scene memory."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.carrying import Carrying
from selfsense_ros.core.body.learned.pixels import above, difference, grow
from selfsense_ros.core.body.learned.refiner import Glimpse, features
from selfsense_ros.core.body.learned.scene_memory import DETAIL, SceneMemory, never_seen
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.shadows import shaded
from selfsense_ros.core.body.learned.steadying import Steadied, Steadier
from selfsense_ros.core.body.results import Expectation
from selfsense_ros.core.body.working_size import shrink

CHANGE_LEVELS = 18
SHADE_S = 4.0
"""A pixel that has been darker for this long is taken to be so for good."""
LINGER_S = 0.4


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
    scene: Image
    """The memory before this frame, in detail."""
    age_s: Array


class Watcher:
    def __init__(self, model: SelfModel) -> None:
        self._model = model
        self._size = model.size
        self._steadier = Steadier()
        self._carrying = Carrying()
        self._memory = SceneMemory(self._size, model.reach)
        self._last: Sight | None = None
        self._lingering = np.zeros((self._size[1] // 2, self._size[0] // 2), np.float32)

    def step(self, image: Image, expected: Expectation, interval_s: float, follows: bool) -> Sight:
        """`follows` is False for a frame that has no previous one to be compared with."""
        size = self._size
        detailed = shrink(image, (DETAIL * size[0], DETAIL * size[1]))
        picture = shrink(detailed, size)
        last = self._last
        steadied = self._steadier.step(
            picture,
            last.glimpse.picture if last else picture,
            last.body if last else np.zeros(size[::-1], np.uint8),
            self._model.camera.homography(expected.camera_rotation),
            interval_s,
        )
        self._memory.look(steadied.view, steadied.gain, interval_s)
        scene, age_s = self._memory.recall()
        glimpse = Glimpse(
            picture,
            steadied.before if follows else picture,
            shrink(scene, size),
            never_seen(age_s),
            steadied.body_before if follows else np.zeros(size[::-1], np.uint8),
            cv2.resize(expected.body, size),
            cv2.resize(expected.look, size),
        )
        with torch.inference_mode():
            body_odds, external_odds = self._model.refiner(features(glimpse))
            body_chance = cv2.convertScaleAbs(body_odds[0].sigmoid_().numpy(), alpha=255)
            moving = external_odds[0].sigmoid_().numpy()

        body = above(body_chance, 127)
        external_chance = self._carrying.discount(moving, glimpse, body, interval_s)
        covered = grow(above(body_chance, 70), 1)
        changed = above(difference(picture, glimpse.memory), CHANGE_LEVELS) & ~glimpse.unseen
        shade = shaded(picture, glimpse.memory) & cv2.compare(age_s, SHADE_S, cv2.CMP_LT)
        foreign = changed & ~shade & ~covered
        # Until a pixel has been seen once, the refiner has nothing to tell the body from.
        suspect = above(glimpse.expected, 230) | (above(glimpse.expected, 70) & glimpse.unseen)
        stored = ~(covered | shade | suspect | self._passing(moving, foreign, interval_s))
        self._memory.store(detailed, stored)
        self._last = Sight(
            glimpse,
            steadied,
            body_chance,
            body,
            external_chance,
            foreign,
            scene,
            age_s,
        )
        return self._last

    def _passing(self, external_chance: Array, foreign: Mask, interval_s: float) -> Mask:
        """The whole of each thing that has just been seen to move: it is not part of the scene."""
        self._lingering = np.maximum(
            self._lingering - interval_s, LINGER_S * (external_chance > 0.5), dtype=np.float32
        )
        if not self._lingering.any():
            return np.zeros_like(foreign)
        count, pieces = cv2.connectedComponents(grow(foreign, 1))
        moving = np.zeros(count, np.uint8)
        moving[pieces[::2, ::2][self._lingering > 0]] = 255
        moving[0] = 0
        return moving.take(pieces)
