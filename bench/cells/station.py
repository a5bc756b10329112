"""The part of the table that an arm works over."""

import math
from itertools import product

import numpy as np

from cells.kinematics import Kinematics
from selfsense_ros.core.arrays import Array

HALF_ANGLE = 0.45
CUBE_M, CUBES = 0.042, 4
CUBE_SPACING_M = 0.13
HEIGHTS_M = (0.06, 0.3)


class Station:
    """A sector around the base, at `azimuth` from the x axis."""

    def __init__(self, kinematics: Kinematics, azimuth: float, rng: np.random.Generator) -> None:
        self.kinematics, self.azimuth = kinematics, azimuth
        self._reach = kinematics.arm.reach
        self.middle = self.place(np.mean(self._reach), 0, 0.2)
        self.home = kinematics.solve(self.middle, kinematics.home)
        corners = product(self._reach, (-HALF_ANGLE, 0, HALF_ANGLE), HEIGHTS_M)
        self.extremes = np.array([kinematics.solve(self.place(*at), self.home) for at in corners])
        """Poses at the edges of the work space."""
        self.cubes: list[Array] = []
        """x, y, z and yaw of each cube when a take begins."""
        for _ in range(CUBES):
            self.cubes.append(self.free_place(rng, self.cubes))

    def place(self, radius: float, angle: float, height: float) -> Array:
        """x, y, z and the gripper's usual yaw there."""
        angle += self.azimuth
        yaw = self.kinematics.home_yaw + angle
        return np.array((radius * math.cos(angle), radius * math.sin(angle), height, yaw))

    def free_place(self, rng: np.random.Generator, cubes: list[Array]) -> Array:
        """Where a cube can lie with room for the fingers: the roomiest of some random places."""
        places = [
            self.place(rng.uniform(*self._reach), rng.uniform(-1, 1) * HALF_ANGLE, CUBE_M / 2)
            for _ in range(100)
        ]
        best = max(places, key=lambda place: min(clearance(place, cubes), CUBE_SPACING_M))
        return best + np.array((0, 0, 0, rng.uniform(-0.3, 0.3)))


def clearance(place: Array, cubes: list[Array]) -> float:
    return min((math.dist(place[:2], cube[:2]) for cube in cubes), default=math.inf)
