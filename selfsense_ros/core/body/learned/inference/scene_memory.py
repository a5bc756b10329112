"""The scene as it was last seen, kept as a panorama at twice the working size."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import MESH, bend, mere_crop, outline, translation
from selfsense_ros.core.body.learned.inference.parallax import Parallax
from selfsense_ros.core.body.learned.pixels import brighten, doubled, exposure_gain, grow
from selfsense_ros.core.body.working_size import DETAIL

NEVER = -1e9
OLDEST_S = -NEVER / 1000
"""A greater age means never."""
GAIN_DRIFT = 1.35
"""Past this change of exposure the panorama is rescaled, before it loses levels."""
OLD_S, MENDING = 3.0, 0.05
GUESS_S, GUESS_COARSENESS = 0.5, 8
"""What was never seen is guessed this often, and this roughly: inpainting is slow."""


class SceneMemory:
    def __init__(self, size: tuple[int, int], reach: Array) -> None:
        """`reach` is the panorama's left, top, right and bottom in the reference view."""
        self._size = size
        self._origin = translation(*-reach[:2])
        width, height = (-((reach[:2] - reach[2:]) // MESH) * MESH).tolist()
        self._colours = np.zeros((DETAIL * height, DETAIL * width, 3), np.uint8)
        self._seen_s = np.full((height, width), NEVER, np.float32)
        self._parallax = Parallax((width, height))
        self._place, self._turn = self._origin, np.zeros(2)
        self._crop: tuple[slice, slice] | None = None
        """Where the frame lies in the panorama, if it needs no resampling."""
        self._gain = 1.0
        self._now_s = self._guess_in_s = 0.0

    def look(self, view: Array, turn: Array, gain: float, interval_s: float) -> None:
        """Move on to a frame: its homography to the reference view, how far the joints have
        moved its centre from there, and its change of exposure."""
        self._place, self._turn = self._origin @ view, turn
        self._crop = mere_crop(self._place, self._size, self._seen_s.shape)
        self._gain *= gain
        self._now_s += interval_s
        self._guess_in_s -= interval_s
        if not 1 / GAIN_DRIFT < self._gain < GAIN_DRIFT:
            self._colours, self._gain = brighten(self._colours, self._gain), 1.0
        if self._now_s > 1000:
            # Keeps float32 times exact to a millisecond.
            self._seen_s -= self._now_s
            self._now_s = 0.0

    def recall(self) -> tuple[Image, Array]:
        """The scene in this view, in detail; and the age of each working pixel, in seconds."""
        if self._crop:
            colours, seen_s = self._colours[_in_detail(self._crop)], self._seen_s[self._crop]
        else:
            mesh = self._parallax.to_panorama(self._place, self._turn, self._size)
            colours, seen_s = bend(self._colours, mesh, DETAIL), bend(self._seen_s, mesh, 1, NEVER)
        return brighten(colours, self._gain), self._now_s - seen_s

    def store(self, detailed: Image, picture: Image, where: Mask) -> None:
        """`picture` is `detailed` at the working size."""
        detailed = brighten(detailed, 1 / self._gain)
        if not (window := self._crop):
            self._parallax.see(picture, where, self._place, self._turn)
            corners, limit = outline(self._place, self._size) / MESH, self._seen_s.shape[::-1]
            start = np.clip(MESH * np.floor(corners.min(axis=0)), 0, limit).astype(int)
            stop = np.clip(MESH * np.ceil(corners.max(axis=0)), 0, limit).astype(int)
            if (stop <= start).any():
                return
            window = slice(start[1], stop[1]), slice(start[0], stop[0])
            width, height = stop - start
            mesh = self._parallax.to_frame(self._place, self._turn, start, (width, height))
            where, detailed = bend(where, mesh, 1, 0), bend(detailed, mesh, DETAIL)
        cv2.copyTo(np.full(where.shape, self._now_s, np.float32), where, self._seen_s[window])
        cv2.copyTo(detailed, doubled(where), self._colours[_in_detail(window)])
        if self._guess_in_s <= 0:
            self._guess_in_s = GUESS_S
            self._guess_unseen()

    def mend_exposure(self, recalled: Image, picture: Image, where: Mask, age_s: Array) -> None:
        """Changes of exposure add up with their errors, which show on what was seen long ago."""
        old = where & cv2.inRange(age_s, OLD_S, OLDEST_S)
        if cv2.countNonZero(old) > old.size / 50:
            self._gain *= exposure_gain(recalled, picture, old) ** MENDING

    def _guess_unseen(self) -> None:
        unseen = never_seen(self._now_s - self._seen_s)
        coarse = tuple(side // GUESS_COARSENESS for side in unseen.shape[::-1])
        unknown = cv2.resize(grow(unseen, 2), coarse)
        guess = cv2.inpaint(cv2.resize(self._colours, coarse), unknown, 1, cv2.INPAINT_TELEA)
        guess = cv2.resize(guess, self._colours.shape[1::-1])
        cv2.copyTo(guess, doubled(unseen), self._colours)


def _in_detail(window: tuple[slice, ...]) -> tuple[slice, ...]:
    return tuple(slice(DETAIL * span.start, DETAIL * span.stop) for span in window)


def never_seen(age_s: Array) -> Mask:
    return cv2.compare(age_s, OLDEST_S, cv2.CMP_GT)
