"""The paper's motion grid, as the body map expects it."""

import numpy as np
import torch
from scipy.optimize import nnls

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import (
    BodyMap,
    claims,
    monomials,
    pixel_places,
    squared_distances,
)
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.results import GRID_SHAPE

BRISK = 0.04
"""A step of this many half widths of the picture changes most of what it can change."""


class MotionMap:
    def __init__(self, net: BodyMap, camera: Camera) -> None:
        self._net, self._camera = net, camera
        width, height = camera.size
        self._basis = monomials(pixel_places(GRID_SHAPE[::-1], height / width))

    @torch.inference_mode()
    def causes(self, poses: Array, movements: Array) -> Array:
        """(n, cells, 4): the outline's sweep, motion on and near the body, the camera's turn."""
        both = self._net(torch.from_numpy(np.concatenate([poses, poses - movements])).float())
        claim = claims(squared_distances(both, self._basis)).numpy()
        parts, count = both.numpy(), len(poses)
        total = claim.sum(axis=1)
        cover = total / (1 + total)
        steps = np.linalg.norm(parts[:count, :, :2] - parts[count:, :, :2], axis=2)
        speed = np.tanh((steps[:, None] @ claim[:count])[:, 0] / (BRISK * total[:count]))
        turn = np.linalg.norm(movements[:, self._camera.joints] @ self._camera.axes, axis=1)
        now, before = cover[:count], cover[count:]
        return np.stack(
            [
                np.tanh(3 * np.abs(now - before)),
                speed * now,
                speed * now * (1 - now),
                np.tanh(turn / BRISK)[:, None] * (1 - now),
            ],
            axis=2,
        )

    def grids(self, poses: Array, movements: Array, weights: Array) -> Array:
        cells = (self.causes(poses, movements) @ weights).clip(0, 1)
        return cells.astype(np.float32).reshape(-1, *GRID_SHAPE)

    def fit(self, poses: Array, movements: Array, grids: Array) -> Array:
        """The weights of the causes that best give `grids`."""
        causes = self.causes(poses, movements).reshape(grids.size, -1)
        return nnls(causes, grids.ravel())[0]
