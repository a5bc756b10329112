"""How far a pose is from those that were learned."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selfsense_ros.core.arrays import Array

MAX_POSES = 600
PAST_RANGE = 0.4
"""A joint may go this share of its learned range past either end."""
LEAST_ALLOWANCE = 1.2
"""Of the learned poses' spread about their mean."""


@dataclass(frozen=True)
class OutOfDistributionTest:
    scale: Array
    poses: Array
    """Some learned poses, times `scale`."""
    low: Array
    high: Array
    slack: Array
    """The learned range of each joint, and how far past it is too far."""
    allowance: Array
    """(1,): the distance to the nearest of them at which a pose is too far."""

    @classmethod
    def of(cls, poses: Array, held_aside: Array, scale: Array) -> "OutOfDistributionTest":
        standard = poses * scale
        learned = np.delete(standard, held_aside, axis=0)[::3]
        nearest = [np.linalg.norm(learned - pose, axis=1).min() for pose in standard[held_aside]]
        slack = np.maximum(PAST_RANGE * np.ptp(standard, axis=0), 1.0)
        return cls(
            scale,
            standard[:: len(poses) // MAX_POSES + 1].astype(np.float32),
            standard.min(axis=0),
            standard.max(axis=0),
            slack,
            np.array(
                [
                    max(
                        2 * np.quantile(nearest, 0.95),
                        np.sqrt(standard.var(axis=0).sum()) * LEAST_ALLOWANCE,
                    )
                ]
            ),
        )

    def uncertainty(self, pose: Array) -> float:
        """Above 1, the pose is too far to judge."""
        standard = (pose * self.scale).astype(np.float32)
        nearest = math.dist(
            standard, self.poses[(self.poses @ standard - self._halved_squares).argmax()]
        )
        outside = np.maximum(self.low - standard, standard - self.high) / self.slack
        return float(max(nearest / self.allowance[0], outside.max()))

    @cached_property
    def _halved_squares(self) -> Array:
        return np.square(self.poses).sum(axis=1) / 2
