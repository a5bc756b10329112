"""The paper's motion grid, as the body map expects it."""

from typing import NamedTuple

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import (
    BodyMap,
    claims,
    conics,
    monomials,
    pixel_places,
)
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.results import GRID_SHAPE

BRISK = 0.04
"""A step of this many half widths of the picture changes most of what it can change."""


class Motion(NamedTuple):
    causes: Array
    """(4, n, cells): the outline's sweep, motion on and near the body, and the camera's turn."""
    quadratics: Array
    """The `conics` of the poses."""

    def grids(self, weights: Array) -> Array:
        return np.minimum(weights @ self.causes.reshape(4, -1), 1).reshape(-1, *GRID_SHAPE)


class MotionMap:
    def __init__(self, body_map: BodyMap, camera: Camera) -> None:
        self._body_map, self._camera = body_map, camera
        width, height = camera.size
        self._basis = monomials(pixel_places(GRID_SHAPE[::-1], height / width))

    def motion(self, poses: Array, movements: Array) -> Motion:
        count = len(poses)
        parts = self._body_map.parts(np.concatenate([poses, poses - movements], dtype=np.float32))
        quadratics = conics(parts)
        claim = claims(quadratics, self._basis)
        total = claim.sum(axis=1)
        cover = total / (1 + total)
        now, before = cover[:count], cover[count:]
        steps = parts[:count] - parts[count:]
        lengths = np.hypot(steps[:, None, :, 0], steps[:, None, :, 1])
        stirred = now * np.tanh((lengths @ claim[:count])[:, 0] / (BRISK * total[:count]))
        turn = movements[:, self._camera.joints] @ self._camera.axes
        turning = np.tanh(np.sqrt((turn * turn).sum(axis=1, keepdims=True)) / BRISK)
        causes = (
            np.tanh(3 * np.abs(now - before)),
            stirred,
            stirred * (1 - now),
            turning * (1 - now),
        )
        return Motion(np.array(causes, np.float32), quadratics[:count])
