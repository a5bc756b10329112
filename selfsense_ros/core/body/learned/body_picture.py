"""The body map drawn as the coarse pictures that a prediction carries."""

import cv2
import numpy as np
import torch

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import (
    BodyMap,
    claims,
    log_odds,
    monomials,
    pixel_places,
    squared_distances,
)

SOFTENING = 2.0
"""Log-odds are divided by this, as the map is less right on new poses than it is sure."""
COARSENESS = 2
_CHANCES = np.linspace(0, 1, 256, dtype=np.float32).clip(0.002, 0.998)
ODDS_OF_LEVEL = SOFTENING * np.log(_CHANCES / (1 - _CHANCES))


class BodyPainter:
    def __init__(self, net: BodyMap, size: tuple[int, int]) -> None:
        self._net = net
        self._shape = size[1] // COARSENESS, size[0] // COARSENESS
        self._basis = monomials(pixel_places(self._shape[::-1], size[1] / size[0]))

    @torch.inference_mode()
    def paint(self, pose: Array) -> tuple[Array, Array]:
        """uint8: the chance that the body covers each pixel, and its colour there."""
        parts = self._net(torch.from_numpy(pose).float())
        claim = claims(squared_distances(parts, self._basis))
        chance = torch.sigmoid(log_odds(claim)[0] / SOFTENING).view(self._shape).numpy()
        look = (self._net.colours.T @ claim[0] / claim[0].sum(dim=0)).view(3, *self._shape).numpy()
        return cv2.convertScaleAbs(chance, alpha=255), cv2.convertScaleAbs(cv2.merge(list(look)))


def expected_odds(body: Array, size: tuple[int, int]) -> Array:
    """float32: the map's log-odds again, from its picture, at the working size."""
    return cv2.resize(cv2.LUT(body, ODDS_OF_LEVEL), size)
