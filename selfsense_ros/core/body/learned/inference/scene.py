"""The scene without the robot and without visitors, kept as a panorama."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import MESH, bend, mere_crop, outline, translation
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.parallax import Parallax
from selfsense_ros.core.body.learned.pixels import dilate, erode
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.working_size import DETAIL, shrink
from selfsense_ros.core.kernels import kernel

MARGIN_PX = 8
"""Beyond the model's reach, for a camera that has been knocked."""
NEVER_S = 1e8
UNCHANGED_LEVELS = 4
GUESS_COARSENESS = 8
SCENE_S, MOVED_S, SHADOW_S = 10.0, 0.3, 20.0
"""How long the mean takes to follow. As the camera moves, near things slip against far ones."""
_KEPT = np.isin(np.arange(256), (kinds.SCENE, kinds.NEW_SCENE, kinds.RESTING)).astype(np.uint8)


class Recalled(NamedTuple):
    """The scene as one frame should see it."""

    mean: Image
    latest: Image
    """As it was last seen, with the things that have come to rest in it."""
    age_s: Array
    """Of `latest`; past `NEVER_S` where it is the learned room or a guess."""
    guessed: Mask
    """Where neither this run nor the learning has seen it."""


class Scene:
    def __init__(self, model: SelfModel, room: Image, known: Mask) -> None:
        """It starts as the `room`, where that is `known`."""
        self._size = model.size
        self._origin = translation(*(MARGIN_PX - model.reach[:2]))
        borders = [(MARGIN_PX, MARGIN_PX + -side % MESH) for side in known.shape]
        self._guessed = ~np.pad(known, borders)
        self._latest = _filled(np.pad(room, [*borders, (0, 0)]), self._guessed)
        self._shown, self._mean = self._latest.copy(), self._latest.astype(np.float32)
        self._detail = cv2.resize(self._latest, None, fx=DETAIL, fy=DETAIL)
        self._seen_s = np.full(self._guessed.shape, -10 * NEVER_S, np.float32)
        self._parallax = Parallax(self._guessed.shape[::-1])
        self._place, self._turn = self._origin, np.zeros(2)
        self._crop: tuple[slice, slice] | None = None
        """Where the frame lies in the panorama, if it needs no resampling."""
        self._now_s = 0.0

    def recall(self, view: Array, turn: Array) -> Recalled:
        """For a frame's homography to the reference view, and how far the joints have moved its
        centre from there."""
        self._place, self._turn = self._origin @ view, turn
        self._crop = mere_crop(self._place, self._size, self._seen_s.shape)
        layers = self._shown, self._latest, self._seen_s, self._guessed
        if self._crop:
            seen = [np.ascontiguousarray(layer[self._crop]) for layer in layers]
        else:
            mesh = self._parallax.to_panorama(self._place, turn, self._size)
            seen = bend(layers, mesh, 1, (None, None, -10 * NEVER_S, 255))
        return Recalled(seen[0], seen[1], self._now_s - seen[2], seen[3])

    def detail(self) -> Image:
        """`latest` in the view last recalled, `DETAIL` times as fine."""
        if self._crop:
            lines, columns = (slice(DETAIL * x.start, DETAIL * x.stop) for x in self._crop)
            return self._detail[lines, columns]
        mesh = self._parallax.to_panorama(self._place, self._turn, self._size)
        return bend([self._detail], mesh, DETAIL, [None])[0]

    def update(
        self,
        picture: Image,
        detail: Image,
        gains: Array,
        classes: Array,
        seconds: float,
        moved: bool,
        accepted: bool,
    ) -> None:
        """`detail` is the same as `picture`, but still brighter than the scene by the `gains`."""
        rates = np.zeros(kinds.RESTING + 1, np.float32)
        rates[kinds.SCENE] = -math.expm1(-seconds / (MOVED_S if moved else SCENE_S))
        rates[kinds.SHADOW] = -math.expm1(-seconds / (SCENE_S if moved else SHADOW_S))
        rates[kinds.NEW_SCENE] = 1
        if accepted:
            rates[: kinds.RIM] = 1
        self._now_s += seconds
        if self._now_s > 1000:  # Keeps float32 times exact to a millisecond.
            self._seen_s -= self._now_s
            self._now_s = 0.0
        if self._crop:
            start = np.array([self._crop[1].start, self._crop[0].start])
        else:
            self._parallax.see(
                picture, kinds.of_class(classes, kinds.SCENE, kinds.SHADOW), self._place, self._turn
            )
            corners, limit = outline(self._place, self._size) / MESH, self._seen_s.shape[::-1]
            start = np.clip(MESH * np.floor(corners.min(axis=0)), 0, limit).astype(int)
            stop = np.clip(MESH * np.ceil(corners.max(axis=0)), 0, limit).astype(int)
            if (stop <= start).any():
                return
            mesh = self._parallax.to_frame(self._place, self._turn, start, tuple(stop - start))
            picture, classes = bend((picture, classes), mesh, 1, (None, kinds.RIM))
            (detail,) = bend([detail], mesh, DETAIL, [None])
        _blend(picture, classes, rates, start, self._mean, self._shown, self._guessed)
        # The edge of a shadow or a thing is too faint to be classed, and would leave a trail.
        keep = erode(cv2.LUT(classes, _KEPT), 1) | kinds.of_class(classes, kinds.NEW_SCENE)
        _keep(
            picture,
            detail,
            gains,
            keep,
            start,
            self._latest,
            self._detail,
            self._seen_s,
            self._now_s,
        )


def _filled(room: Image, unknown: Mask) -> Image:
    coarse = tuple(side // GUESS_COARSENESS for side in unknown.shape[::-1])
    holes = cv2.resize(dilate(unknown, GUESS_COARSENESS // 2), coarse)
    guess = cv2.inpaint(shrink(room, coarse), holes, 1, cv2.INPAINT_TELEA)
    return cv2.copyTo(cv2.resize(guess, unknown.shape[::-1]), unknown, room)


@kernel
def _blend(
    picture: Image,
    classes: Array,
    rates: Array,
    start: Array,
    mean: Array,
    shown: Image,
    guessed: Mask,
) -> None:
    (height, width), (left, top) = classes.shape, start
    levels = np.empty((width, 3), np.float32)
    for y in range(height):
        unknown = guessed[top + y, left : left + width]
        for x in range(width):
            rate = rates[classes[y, x]]
            levels[x, 0] = levels[x, 1] = levels[x, 2] = rate
            unknown[x] *= rate == 0
        weights, now = levels.ravel(), picture[y].ravel()
        means, rounded = mean[top + y].ravel()[3 * left :], shown[top + y].ravel()[3 * left :]
        for i in range(3 * width):
            means[i] += weights[i] * (now[i] - means[i])
            rounded[i] = np.int32(means[i] + np.float32(0.5))


@kernel
def _keep(
    picture: Image,
    detail: Image,
    gains: Array,
    keep: Mask,
    start: Array,
    latest: Image,
    latest_detail: Image,
    seen_s: Array,
    now_s: float,
) -> None:
    zoom, (height, width), (left, top) = len(detail) // len(picture), keep.shape, start
    changes = np.empty(3 * width, np.uint8)
    for y in range(height):
        now, was = picture[y].ravel(), latest[top + y].ravel()[3 * left :]
        times_s = seen_s[top + y, left:]
        for i in range(3 * width):
            changes[i] = max(now[i], was[i]) - min(now[i], was[i]) > UNCHANGED_LEVELS
        for x in range(width):
            if not keep[y, x]:
                continue
            is_new, times_s[x] = times_s[x] < -NEVER_S, now_s
            if not is_new | changes[3 * x] | changes[3 * x + 1] | changes[3 * x + 2]:
                continue
            for c in range(3):
                was[3 * x + c] = now[3 * x + c]
                for line in range(zoom * y, zoom * y + zoom):
                    for column in range(zoom * x, zoom * x + zoom):
                        level = min(detail[line, column, c] / gains[c] + 0.5, 255)
                        latest_detail[zoom * top + line, zoom * left + column, c] = level
