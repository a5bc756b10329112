"""Sorts each frame's pixels into body, external motion and scene, and keeps the scene memory."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.glimpse import Glimpse
from selfsense_ros.core.body.learned.pixels import above, difference, edge_contrast, grow
from selfsense_ros.core.body.learned.refiner import Refiner
from selfsense_ros.core.body.learned.scene_memory import DETAIL, SceneMemory, never_seen
from selfsense_ros.core.body.learned.screening import Screening
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.shadows import shaded
from selfsense_ros.core.body.learned.steadying import Steadied, Steadier
from selfsense_ros.core.body.learned.tiles import TILE, Tiles
from selfsense_ros.core.body.results import Expectation
from selfsense_ros.core.body.working_size import shrink

CHANGE_LEVELS = 18
BARE_LEVELS = 10
STIR_LEVELS = 7
STIR_SLIP, CHANGE_SLIP = 0.15, 0.4
SHADE_S = 4.0
"""A pixel that has been darker for this long is taken to be so for good."""
LINGER_S = 0.4
REACH_PX = 14
"""Farther than this from where it is expected, what looks like the body is not."""
ROOT = 25
SURELY = 150
MARGIN_PX = 3
"""The refiner sees at least this far round what it has to judge."""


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
        self._refiner = Refiner(model.refiner)
        self._steadier = Steadier(model.camera.lens())
        self._memory = SceneMemory(self._size, model.reach)
        self._last: Sight | None = None
        self._nothing = np.zeros(self._size[::-1], np.uint8)
        self._lingering = np.zeros(self._nothing[::2, ::2].shape, np.float32)
        self._screening = Screening(self._lingering.shape)

    def step(self, image: Image, expected: Expectation, interval_s: float, follows: bool) -> Sight:
        """`follows` is False for a frame that has no previous one to be compared with."""
        size, last = self._size, self._last
        detailed = shrink(image, (DETAIL * size[0], DETAIL * size[1]))
        picture = shrink(detailed, size)
        steadied = self._steadier.step(
            picture,
            last.glimpse.picture if last else picture,
            last.body if last else self._nothing,
            self._camera.homography(expected.camera_rotation),
            interval_s,
        )
        self._memory.look(steadied.view, self._camera.turn(expected.camera_rotation), steadied.gain, interval_s)
        scene, age_s = self._memory.recall()
        unseen = never_seen(age_s)
        glimpse = Glimpse(
            picture,
            steadied.before if follows else picture,
            cv2.copyTo(picture, unseen, shrink(scene, size)),
            unseen,
            steadied.body_before if follows else self._nothing,
            cv2.resize(expected.body, size),
            cv2.resize(expected.look, size),
        )
        change, (stir, noise) = difference(picture, glimpse.memory), _stir(glimpse)
        if steadied.carry is not None:
            # Edges then never line up exactly, and would keep a ghost in the memory alive.
            edges = edge_contrast(picture)
            shared = cv2.min(edges, edge_contrast(glimpse.memory))
            stir = cv2.addWeighted(stir, 1, edges, -STIR_SLIP, 0)
            change = cv2.addWeighted(change, 1, shared, -CHANGE_SLIP, 0)
        stirred = above(stir, max(STIR_LEVELS, 2.2 * noise))
        shade = shaded(picture, glimpse.memory) & cv2.compare(age_s, SHADE_S, cv2.CMP_LT)
        changed, bare = (
            above(change, CHANGE_LEVELS) & ~shade,
            ~(above(change, BARE_LEVELS) | unseen),
        )
        body_chance, suspected = self._refine(glimpse, stirred)
        body, covered = above(body_chance, 127), above(body_chance, 70)
        stirred &= ~grow(covered | glimpse.body_before, 1)
        moving, external = self._screening.step(suspected, glimpse, body, stirred, interval_s)

        covered = grow(covered, 1)
        foreign = changed & ~covered
        # Until a pixel has been seen once, the refiner has nothing to tell the body from.
        likely = above(glimpse.expected, 230) | (above(glimpse.expected, 70) & unseen)
        self._memory.store(
            detailed, picture, ~(covered | shade | likely | self._passing(moving, foreign, interval_s))
        )
        self._last = Sight(
            glimpse, steadied, body_chance, body, external, foreign, bare, scene, age_s
        )
        return self._last

    def _refine(self, glimpse: Glimpse, stirred: Mask) -> tuple[Array, Array]:
        """The refiner's two chances. It looks where the outline may be or something moved."""
        hoped = above(glimpse.expected, 60)
        body = grow(above(cv2.min(glimpse.body_before, glimpse.expected), SURELY), -MARGIN_PX)
        external = np.zeros_like(self._lingering)
        tiles = Tiles(grow(stirred | (hoped | glimpse.body_before) & ~body, MARGIN_PX))
        if tiles.count:
            features = Glimpse(*map(tiles.cut, glimpse)).features()
            chances = self._refiner.chances(features.reshape(tiles.count, TILE, TILE, -1), tiles)
            tiles.paste(255 * chances[0] + 0.5, body)
            tiles.paste(chances[1], external)
        return _rooted(body & grow(hoped, REACH_PX), above(glimpse.expected, ROOT)), external

    def _passing(self, moving: Array, foreign: Mask, interval_s: float) -> Mask:
        """The whole of each thing that has just been seen to move: it is not part of the scene."""
        self._lingering -= interval_s
        self._lingering[moving > 0.5] = LINGER_S
        if self._lingering.max() <= 0:
            return self._nothing
        count, pieces = cv2.connectedComponents(grow(foreign, 1))
        passing = np.zeros(count, np.uint8)
        passing[pieces[::2, ::2][self._lingering > 0]] = 255
        passing[0] = 0
        return passing.take(pieces)


def _stir(glimpse: Glimpse) -> tuple[Array, float]:
    """How much the picture differs from the one before, and how much of that is noise."""
    change = cv2.blur(difference(glimpse.picture, glimpse.before), (3, 3))
    noise = np.sort(change[::8, ::8], axis=None)
    return change, float(noise[len(noise) // 3])


def _rooted(chance: Array, hoped: Mask) -> Array:
    """Without the islands that lie where no body is expected: they merely look like it."""
    for island in cv2.findContours(above(chance, 70), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(island)
        box = slice(top, top + height), slice(left, left + width)
        if not cv2.countNonZero(above(chance[box], 70) & hoped[box]):
            cv2.drawContours(chance, [island], 0, (0,), -1)
    return chance
