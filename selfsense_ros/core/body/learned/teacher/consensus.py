"""Lets the key frames that show the same thing at the same place agree on what it is."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.flow import project, warp
from selfsense_ros.core.body.learned.pixels import (
    brighten,
    difference,
    edge_contrast,
    exposure_gain,
)

SAME_LEVELS = 6
UNLIKE, ALIKE = 0.3, 0.6
"""Cosines of two patches. Colour alone would take a white arm for the white wall behind it."""
OWN_VOTES = 2


class Consensus:
    """All layers are (key frames, height, width), at the working size."""

    def __init__(self, pictures: Array, features: Array, places: Array) -> None:
        """`places` take each picture's pixels to one common view."""
        self._size = size = pictures.shape[2:0:-1]
        self._carries = [[np.linalg.solve(other, own) for other in places] for own in places]
        self._weights = np.zeros((len(pictures), *pictures.shape[:3]), np.uint8)
        patch = np.divide(size, features.shape[2:0:-1])
        centres = (np.indices(features.shape[1:3])[::-1].transpose(1, 2, 0) + 0.5) * patch - 0.5
        for own, (picture, carries) in enumerate(zip(pictures, self._carries, strict=True)):
            tolerance = SAME_LEVELS + edge_contrast(picture) / np.float32(4)
            for other in np.delete(np.arange(len(pictures)), own):
                seen = warp(pictures[other], carries[other], size, 0)
                change = difference(picture, brighten(seen, exposure_gain(seen, picture)))
                same = np.clip(2.4 - 2 * cv2.blur(change / tolerance, (3, 3)), 0, 1)
                x, y = ((project(carries[other], centres) + 0.5) // patch).astype(int).T
                index = np.ravel_multi_index((y.T, x.T), features.shape[1:3], "clip")
                cosines = (features[own] * np.vstack(features[other])[index]).sum(axis=2)
                alike = np.clip((cosines - UNLIKE) / (ALIKE - UNLIKE), 0, 1)
                self._weights[own, other] = 255 * same * cv2.resize(alike, size)
        self._totals = self._weights.sum(axis=1, dtype=np.float32) / 255

    @property
    def permanence(self) -> Array:
        """The share of the key frames in which each pixel looks as it does in its own."""
        return self._totals / len(self._totals)

    def agreed(self, chances: Array) -> Array:
        return (OWN_VOTES * chances + self.gathered(chances)) / (OWN_VOTES + self._totals)

    def gathered(self, votes: Array) -> Array:
        """The sum of the other frames' `votes`, where they show the same."""
        sums = np.zeros_like(votes)
        for other in np.flatnonzero(votes.any(axis=(1, 2))):
            for own, carries in enumerate(self._carries):
                sums[own] += self._weights[own, other] * warp(
                    votes[other], carries[other], self._size, 0
                )
        return sums / 255
