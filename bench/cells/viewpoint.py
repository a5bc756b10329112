"""Where the camera stands."""

import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.rendering import CAMERA, numbers

WIDTH, HEIGHT = 640, 480
HEAD = {"head_pan": (-0.3, 0.3), "head_tilt": (-0.12, 0.12)}
LENS_AHEAD_M = 0.04
"""Of the head's axes, so that turning it shows parallax."""
FRAMED = 0.9


class Viewpoint:
    """As near as keeps `points` in the picture, wherever a head turns."""

    def __init__(self, points: Array, azimuth: float, head: bool, rng: np.random.Generator) -> None:
        self.azimuth, self._head = azimuth, head
        elevation = rng.uniform(0.3, 0.6)
        self._fovy = rng.uniform(56, 60) if head else rng.uniform(42, 52)
        self.right = np.array((-math.sin(azimuth), math.cos(azimuth), 0))
        back = np.r_[math.cos(elevation) * np.cross(self.right, (0, 0, 1))[:2], math.sin(elevation)]
        self._axes = np.array((self.right, np.cross(back, self.right), back))
        half_angles = np.arctan(math.tan(math.radians(self._fovy / 2)) * np.r_[WIDTH / HEIGHT, 1])
        self._slopes = np.tan(half_angles - head * np.array([high for _, high in HEAD.values()]))

        local, slopes = points @ self._axes.T, FRAMED * self._slopes
        high, low = ((sign * local[:, :2] + slopes * local[:, 2:]).max(axis=0) for sign in (1, -1))
        self.position = np.r_[(high - low) / 2, ((high + low) / 2 / slopes).max()] @ self._axes

    def sees(self, points: Array) -> bool:
        local = (points - self.position) @ self._axes.T
        return bool((np.abs(local[:, :2]) < -local[:, 2:] * self._slopes).all())

    def mjcf(self) -> str:
        hinges = "".join(
            f'<joint name="{name}" axis="{numbers(axis)}"/>'
            for name, axis in zip(HEAD, (self._axes[:, 2], (1, 0, 0)), strict=True)
            if self._head
        )
        mount = self.position + LENS_AHEAD_M * self._axes[2]
        return (
            f'<body pos="{numbers(mount)}" xyaxes="{numbers(*self._axes[:2])}">{hinges}'
            f'<camera name="{CAMERA}" pos="0 0 {-LENS_AHEAD_M}" fovy="{self._fovy}"/></body>'
        )
