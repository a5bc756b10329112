"""The scene as it was last seen, kept as a panorama at twice the working size."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import outline, translation, warp
from selfsense_ros.core.body.learned.pixels import brighten, grow

DETAIL = 2
_TO_DETAIL = np.array([[DETAIL, 0, (DETAIL - 1) / 2], [0, DETAIL, (DETAIL - 1) / 2], [0, 0, 1]])
_FROM_DETAIL = np.linalg.inv(_TO_DETAIL)
NEVER = -1e9
GAIN_DRIFT = 1.35
"""Past this change of exposure the panorama is rescaled, before it loses levels."""
INPAINT_COARSENESS = 8


class SceneMemory:
    def __init__(self, size: tuple[int, int], reach: Array) -> None:
        """`reach` is the panorama's left, top, right and bottom in the reference view."""
        self._size = size
        self._origin = translation(*-reach[:2])
        width, height = (reach[2:] - reach[:2]).tolist()
        self._colours = np.zeros((DETAIL * height, DETAIL * width, 3), np.uint8)
        self._seen_s = np.full((height, width), NEVER, np.float32)
        self._place = self._origin
        self._gain = 1.0
        self._now_s = 0.0

    def look(self, view: Array, gain: float, interval_s: float) -> None:
        """Move on to a frame: its homography to the reference view, and its change of exposure."""
        self._place = self._origin @ view
        self._gain *= gain
        self._now_s += interval_s
        if not 1 / GAIN_DRIFT < self._gain < GAIN_DRIFT:
            self._colours, self._gain = brighten(self._colours, self._gain), 1.0
        if self._now_s > 1000:
            # Keeps float32 times exact to a millisecond.
            self._seen_s -= self._now_s
            self._now_s = 0.0

    def recall(self) -> tuple[Image, Array]:
        """The scene in this view, in detail; and the age of each working pixel, in seconds."""
        width, height = self._size
        detailed = _TO_DETAIL @ self._place @ _FROM_DETAIL
        colours = warp(self._colours, detailed, (DETAIL * width, DETAIL * height))
        seen_s = warp(self._seen_s, self._place, self._size, NEVER)
        return brighten(colours, self._gain), self._now_s - seen_s

    def store(self, detailed: Image, where: Mask) -> None:
        corners = outline(self._place, self._size)
        limit = self._seen_s.shape[::-1]
        left, top = np.clip(np.floor(corners.min(axis=0)), 0, limit).astype(int).tolist()
        right, bottom = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, limit).astype(int).tolist()
        if right <= left or bottom <= top:
            return
        to_view = np.linalg.solve(self._place, translation(left, top))
        where = cv2.compare(warp(where, to_view, (right - left, bottom - top), 0), 250, cv2.CMP_GT)
        np.copyto(self._seen_s[top:bottom, left:right], self._now_s, where=where > 0)
        size = DETAIL * (right - left), DETAIL * (bottom - top)
        cv2.copyTo(
            warp(brighten(detailed, 1 / self._gain), _TO_DETAIL @ to_view @ _FROM_DETAIL, size),
            cv2.resize(where, size, interpolation=cv2.INTER_NEAREST),
            self._colours[DETAIL * top : DETAIL * bottom, DETAIL * left : DETAIL * right],
        )


def never_seen(age_s: Array) -> Mask:
    return cv2.compare(age_s, -NEVER / 1000, cv2.CMP_GT)


def inpainted(scene: Image, unseen: Mask, picture: Image, cover: Mask) -> Image:
    """`scene` with a smooth guess at what is unseen, from its surroundings and the live picture.

    All but `scene` are at the working size; `cover` is where the picture shows the body.
    """
    size = scene.shape[1::-1]
    coarse = cover.shape[1] // INPAINT_COARSENESS, cover.shape[0] // INPAINT_COARSENESS
    known = cv2.copyTo(picture, ~cover, cv2.resize(scene, cover.shape[::-1]))
    unknown = cv2.resize(unseen & grow(cover, 1), coarse, interpolation=cv2.INTER_AREA)
    guess = cv2.inpaint(cv2.resize(known, coarse), unknown, 2, cv2.INPAINT_TELEA)
    holes = cv2.resize(unseen, size, interpolation=cv2.INTER_NEAREST)
    return cv2.copyTo(cv2.resize(guess, size), holes, scene.copy())
