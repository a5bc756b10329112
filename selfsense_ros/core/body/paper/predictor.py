"""The forward model (S(t), M(t)) -> S(t+1) of section II-D."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import Expectation
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.units import radians_of

NEIGHBOURS = 3
IDLE_STEP_RAD = 0.002


class Examples:
    """The paper's knowledge base. A context is the pose before a movement, then the movement."""

    def __init__(self, poses: Array, movements: Array, grids: Array) -> None:
        self._poses = poses.astype(float)
        self._radians = radians_of(self._poses)
        self._contexts = np.hstack([self._poses - movements, movements]) / np.tile(self._radians, 2)
        self._half_squares = np.square(self._contexts).sum(axis=1) / 2
        self._half_pose_squares = np.square(self._poses).sum(axis=1) / 2
        self._grids = grids

    def grids(self, poses: Array, movements: Array) -> Array:
        """The mean grid of the three nearest examples; no motion for an idle arm (Table I)."""
        poses, movements = poses / self._radians, movements / self._radians
        contexts = np.hstack([poses - movements, movements])
        distances = self._half_squares - contexts @ self._contexts.T
        rows = np.arange(len(contexts))
        total = np.zeros((len(contexts), *self._grids.shape[1:]), np.float32)
        for _ in range(NEIGHBOURS):
            nearest = distances.argmin(axis=1)
            distances[rows, nearest] = np.inf
            total += self._grids[nearest]
        total[np.abs(movements).max(axis=1) < IDLE_STEP_RAD] = 0
        return total / NEIGHBOURS

    def distances(self, poses: Array) -> Array:
        """From each pose to the nearest example's."""
        nearest = (self._half_pose_squares - poses @ self._poses.T).argmin(axis=1)
        return np.linalg.norm(poses - self._poses[nearest], axis=1)


class PaperPredictor:
    def __init__(self, model: Model) -> None:
        arrays = model.arrays
        self._examples = Examples(arrays["poses"], arrays["movements"], arrays["grids"])
        self._reach = model.thresholds["reach"]

    def expect(self, pose: Array, movement: Array) -> Expectation:
        return Expectation(
            grid=self._examples.grids(pose[None], movement[None])[0],
            body=np.zeros((0, 0), np.uint8),
            look=np.zeros((0, 0, 3), np.uint8),
            uncertainty=float(self._examples.distances(pose[None])[0]) / self._reach,
            camera_rotation=np.zeros(3),
        )

    def expected_grids(self, poses: Array, movements: Array) -> Array:
        return self._examples.grids(poses, movements)
