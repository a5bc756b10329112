"""The masks and the enhanced image of one segmented frame, at the camera's size."""

from functools import cached_property

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import resizing
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.drawing import (
    Window,
    enlarged,
    filled,
    matching_windows,
    outlined,
)
from selfsense_ros.core.body.learned.inference.loads import foreign_colours
from selfsense_ros.core.body.learned.inference.scene import NEVER_S, Scene
from selfsense_ros.core.body.learned.inference.segmenter import Segmentation
from selfsense_ros.core.body.learned.pixels import above, dilate, erode

LEANING = 18


class Pictures:
    """Each is drawn only when it is asked for, which must be before the next frame."""

    def __init__(self, image: Image, seen: Segmentation, scene: Scene, palette: Array) -> None:
        self._image, self._seen, self._scene, self._palette = image, seen, scene, palette

    @cached_property
    def present(self) -> Mask:
        """What came by itself, at the working size."""
        return self.of_class(kinds.OTHER, kinds.RESTING)

    @cached_property
    def own(self) -> Mask:
        """The body, at the working size."""
        return self.of_class(kinds.BODY)

    def of_class(self, first: int, last: int | None = None) -> Mask:
        """At the working size."""
        return kinds.of_class(self._seen.attribution.classes, first, last)

    def enlarged(self, mask: Mask) -> Mask:
        return enlarged(mask, self._image)

    def body(self) -> Mask:
        """The refiner leaves pinholes, and errs on the thin side."""
        chance = cv2.convertScaleAbs(erode(dilate(self._seen.body, 1), 1), beta=LEANING)
        mask = outlined(chance, self._image, self._seen.small)
        if self._load:  # A thin strip may as well be the body's own edge.
            (window, load), radius = self._load, 2 * len(mask) // len(self._seen.detail)
            cv2.subtract(mask[window], dilate(erode(load, radius), radius), mask[window])
        return mask

    def held(self) -> Mask:
        return self._with_load(
            outlined(self.of_class(kinds.HELD), self._image, self._seen.small), 255
        )

    def shadow(self) -> Mask:
        return self._with_load(self.enlarged(self._shadow), 0)

    def enhanced(self) -> Image:
        cover = self._with_load(self.enlarged(self._hidden), 0)
        things = self.of_class(kinds.UNCLAIMED, kinds.RESTING) & dilate(self._hidden, 1)
        if cv2.countNonZero(things):
            cv2.subtract(cover, outlined(things, self._image, self._seen.small), cover)
        return filled(self._image, cover, self._background, self._seen.aligned.gains)

    def handled_colours(self) -> Array:
        """(n, 3). A sliver in the gripper is looked for only when something is missed."""
        seen = self._seen
        colours = _colours(seen.aligned.picture, self.of_class(kinds.UNCLAIMED, kinds.HELD))
        if seen.attribution.absences and self._foreign is not None:
            return np.vstack([colours, _colours(seen.detail, self._foreign) / seen.aligned.gains])
        return colours

    def foreign_share(self) -> float:
        """Of what is present, the share that has none of the body's usual colours."""
        bins = _colours(self._seen.aligned.picture, self.present) >> 3
        return np.count_nonzero(self._palette[tuple(bins.T)] < 255) / (len(bins) + 1)

    def age(self) -> Array:
        age_s = self._seen.aligned.scene.age_s
        age_s = np.where(self._hidden, np.where(age_s > NEVER_S, np.inf, age_s), 0)
        size = self._image.shape[1::-1]
        return cv2.resize(age_s.astype(np.float32), size, interpolation=cv2.INTER_NEAREST)

    def view(self) -> Array:
        smaller = resizing(self._image.shape[1::-1], self._seen.body.shape[::-1])
        return np.linalg.solve(smaller, self._seen.aligned.view @ smaller)

    @cached_property
    def _background(self) -> Image:
        return np.ascontiguousarray(self._scene.detail())

    @cached_property
    def _near_visitor(self) -> Mask:
        return dilate(self.present, 4)

    @cached_property
    def _shadow(self) -> Mask:
        """What is shaded beside a visitor is its shadow, or a grey part of it."""
        shadow = dilate(self.of_class(kinds.SHADOW) & ~self._near_visitor, 1)
        return shadow & self.of_class(kinds.SCENE, kinds.RIM)

    @cached_property
    def _hidden(self) -> Mask:
        """The body with a rim, as its outline blends into what is behind it, and its shadow."""
        return dilate(self.own, 1) | self._shadow

    @cached_property
    def _foreign(self) -> Mask | None:
        seen, body = self._seen, self.own & ~self._near_visitor
        return foreign_colours(
            seen.detail, seen.aligned.gains, self._background, body, self._palette
        )

    @cached_property
    def _load(self) -> tuple[Window, Mask] | None:
        """A window of the image, and the mask within it."""
        found = self._foreign
        if found is None or not (windows := matching_windows(found, self._image, 1)):
            return None
        cover = cv2.resize(found[windows[0]], self._image[windows[1]].shape[1::-1])
        return windows[1], above(cover, 10)

    def _with_load(self, mask: Mask, level: int) -> Mask:
        if self._load:
            window, load = self._load
            (cv2.add if level else cv2.subtract)(mask[window], load, mask[window])
        return mask


def _colours(picture: Image, where: Mask) -> Array:
    return picture.reshape(-1, 3).take(np.flatnonzero(where), axis=0)
