"""The scene as it was last seen, kept as a panorama at twice the working size."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import mere_crop, outline, translation, warp
from selfsense_ros.core.body.learned.pixels import above, brighten

DETAIL = 2
_TO_DETAIL = np.array([[DETAIL, 0, (DETAIL - 1) / 2], [0, DETAIL, (DETAIL - 1) / 2], [0, 0, 1]])
_FROM_DETAIL = np.linalg.inv(_TO_DETAIL)
NEVER = -1e9
GAIN_DRIFT = 1.35
"""Past this change of exposure the panorama is rescaled, before it loses levels."""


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
        colours = _warp_detail(self._colours, self._place, self._size)
        seen_s = warp(self._seen_s, self._place, self._size, NEVER)
        return brighten(colours, self._gain), self._now_s - seen_s

    def store(self, detailed: Image, where: Mask) -> None:
        detailed = brighten(detailed, 1 / self._gain)
        if not (window := mere_crop(self._place, self._size, self._seen_s.shape)):
            corners, limit = outline(self._place, self._size), self._seen_s.shape[::-1]
            left, top = np.clip(corners.min(axis=0), 0, limit).astype(int).tolist()
            right, bottom = np.clip(corners.max(axis=0) + 2, 0, limit).astype(int).tolist()
            if right <= left or bottom <= top:
                return
            window, size = (slice(top, bottom), slice(left, right)), (right - left, bottom - top)
            to_view = np.linalg.solve(self._place, translation(left, top))
            where = above(warp(where, to_view, size, 0), 250)
            detailed = _warp_detail(detailed, to_view, size)
        np.copyto(self._seen_s[window], self._now_s, where=where > 0)
        lines, columns = (slice(DETAIL * span.start, DETAIL * span.stop) for span in window)
        where = cv2.resize(where, detailed.shape[1::-1])
        cv2.copyTo(detailed, above(where, 127), self._colours[lines, columns])


def _warp_detail(detailed: Image, to_source: Array, size: tuple[int, int]) -> Image:
    """`to_source` and `size` are in working pixels."""
    return warp(
        detailed, _TO_DETAIL @ to_source @ _FROM_DETAIL, (DETAIL * size[0], DETAIL * size[1])
    )


def never_seen(age_s: Array) -> Mask:
    return cv2.compare(age_s, -NEVER / 1000, cv2.CMP_GT)
