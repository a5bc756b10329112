"""Snaps coarse evidence to the things that SAM 2 sees in one key frame.

Evidence is float32 and covers the whole picture, from -1 for the room to 1 for the body.
"""

from typing import Any

import cv2
import numpy as np
from scipy.special import expit

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.teacher.networks import RASTER, Sam

PART_PROMPTS = 10
INSIDE_CLICKS, OUTSIDE_CLICKS = 10, 3
OWN_WEIGHT = 0.3
"""Of a pixel's own evidence, against that of a part which SAM fully trusts."""
LEAST_AREA = 20
CLICK_RADIUS = 2
MARGIN, LEAST_SIDE = 0.06, 0.4
"""Of the window that SAM sees, in shares of the picture's sides."""


class Parts:
    def __init__(self, sam: Sam, picture: Image, likely: Array, clicks: Array) -> None:
        """SAM sees only the window round the `clicks` and the patches that are `likely` the body.

        It sees that in more detail, for the same time.
        """
        self._sam, self._size = sam, picture.shape[1::-1]
        places = np.vstack(
            [(np.argwhere(likely)[:, ::-1] + 0.5) / likely.shape[::-1], clicks[:, :2]]
        )
        low, high = (
            (places.min(axis=0), places.max(axis=0)) if len(places) else np.indices((2, 2))[0]
        )
        sides = np.clip(np.abs(high - low) + 2 * MARGIN, LEAST_SIDE, 1)
        corner = np.clip((low + high - sides) / 2, 0, 1 - sides)
        (left, top), (right, bottom) = np.rint(
            np.array([corner, corner + sides]) * self._size
        ).astype(int)
        self._embedding: Any = sam.embed(picture[top:bottom, left:right])
        self._corner = np.divide((left, top), self._size)
        self._sides = np.divide((right - left, bottom - top), self._size)
        self._clicks = np.column_stack([(clicks[:, :2] - self._corner) / self._sides, clicks[:, 2]])
        scores = np.where(self._cut(likely.astype(np.float32), RASTER // 4) > 0.5, 1, 0.1)
        scores *= np.random.default_rng(int(picture.sum())).uniform(0.85, 1, scores.shape)
        self._parts, self._trust = self._parts_at(_spread(scores, PART_PROMPTS, 0.5))

    def pooled(self, evidence: Array) -> Array:
        """Each pixel takes on the mean evidence of the parts that it belongs to."""
        evidence = evidence.clip(-1, 1)
        own, parts = self._cut(evidence).ravel(), self._parts.reshape(len(self._parts), -1)
        votes = self._trust * (parts @ own) / (parts.sum(axis=1) + 1)
        pooled = (votes @ parts + OWN_WEIGHT * own) / (self._trust @ parts + OWN_WEIGHT)
        return (2 * self._pasted(pooled.reshape(RASTER, RASTER), evidence)).clip(-1, 1)

    def outlined(self, evidence: Array) -> Array:
        """The body's log-odds at the picture's size, from SAM prompted with the `evidence`."""
        whole, coarse = cv2.resize(evidence, self._size), self._cut(evidence, RASTER // 4)
        if coarse.max() <= 0.2:
            return 4 * whole
        inside = cv2.GaussianBlur(coarse / 2 + 0.5, (0, 0), 0.7)
        outside = cv2.dilate((coarse > 0).view(np.uint8), None, iterations=3) * (1 - inside)
        points = _spread(inside, INSIDE_CLICKS, 0.7), _spread(outside, OUTSIDE_CLICKS, 0.85)
        labels = np.r_[np.ones(INSIDE_CLICKS), np.zeros(OUTSIDE_CLICKS), self._clicks[:, 2]]
        prompt, odds = np.vstack([*points, self._clicks[:, :2]]), 6 * self._cut(evidence)
        for _ in range(2):  # The first answer still has the blur of its prompt.
            odds = self._sam.segment(self._embedding, prompt, labels, odds)
        return self._pasted(odds, 4 * whole) + whole

    def clicked(self, moving: Array) -> Array:
        """Evidence for the thing under each click, and 0 elsewhere, at the size of `moving`.

        That is the part that SAM trusts most, among those that hold no click of the other kind.
        A part that is `moving` is less likely to be what "not robot" means.
        """
        if not len(self._clicks):
            return np.zeros_like(moving)
        points, kinds = self._clicks[:, :2], self._clicks[:, 2].astype(int)
        pixels = (points * RASTER).astype(int).clip(0, RASTER - 1)
        parts, trust = self._parts_at(points)
        still = 1 - (parts * self._cut(moving)).sum(axis=(1, 2)) / (parts.sum(axis=(1, 2)) + 1)
        votes = np.zeros((2, RASTER, RASTER), np.float32)
        for number, kind in enumerate(kinds):
            own, (columns, lines) = slice(3 * number, 3 * number + 3), pixels[kinds != kind].T
            clean = ~(parts[own][:, lines, columns] > 0.5).any(axis=1)
            if clean.any():
                best = (clean * (trust[own] + 1e-3) * (1 if kind else still[own])).argmax()
                votes[kind] = np.maximum(votes[kind], parts[own][best])
            cv2.circle(votes[kind], pixels[number].tolist(), CLICK_RADIUS, (1,), -1)
        self._parts, self._trust = np.r_[self._parts, parts], np.r_[self._trust, trust]
        return self._pasted(votes[1] - votes[0], np.zeros_like(moving))

    def _parts_at(self, points: Array) -> tuple[Array, Array]:
        """Their cover, and how far to trust each: a crisp outline counts for more."""
        odds, trust = self._sam.parts(self._embedding, points)
        core, fringe = ((odds > level).sum(axis=(1, 2)) for level in (1, -1))
        trust = np.square(trust.clip(0) * core / (fringe + 1)) * (core > LEAST_AREA)
        return expit(2 * odds), trust.astype(np.float32)

    def _cut(self, layer: Array, side: int = RASTER) -> Array:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(
            layer, self._to(layer), (RASTER,) * 2, None, flags, cv2.BORDER_REPLICATE
        )
        return cv2.resize(window, (side, side), interpolation=cv2.INTER_AREA)

    def _pasted(self, window: Array, layer: Array) -> Array:
        size, placed = layer.shape[1::-1], self._to(layer)
        inside = cv2.warpAffine(np.ones_like(window), placed, size, flags=cv2.INTER_NEAREST)
        return np.where(
            inside, cv2.warpAffine(window, placed, size, borderMode=cv2.BORDER_REPLICATE), layer
        )

    def _to(self, layer: Array) -> Array:
        """Takes the pixels of SAM's raster to those of a layer over the whole picture."""
        scale = self._sides * layer.shape[1::-1] / RASTER
        return np.column_stack(
            [np.diag(scale), self._corner * layer.shape[1::-1] + scale / 2 - 0.5]
        )


def _spread(scores: Array, count: int, level: float) -> Array:
    """(count, 2): places far apart that score above `level`, in shares of the picture's sides."""
    lines, columns = np.nonzero(scores >= min(level, 0.9 * scores.max()))
    places, merits = np.column_stack([columns, lines]), scores[lines, columns] ** 4
    distances, chosen = np.full(len(places), float(sum(scores.shape))), []
    for _ in range(count):
        chosen.append(places[(merits * distances).argmax()])
        distances = np.minimum(distances, np.linalg.norm(places - chosen[-1], axis=1))
    return (np.array(chosen) + 0.5) / scores.shape[::-1]
