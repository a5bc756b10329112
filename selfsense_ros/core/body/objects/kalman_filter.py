"""A constant-velocity Kalman filter that learns how erratic its object is."""

import math

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.objects.view import transform

UNKNOWN_SPEED = 60.0
STEADY_AGILITY, WILDEST_AGILITY = 4.0, 20000.0
"""Spectral densities of random acceleration, in px^2/s^3."""
RESTING_DRIFT = 0.1
"""px^2/s by which a resting object's place grows doubtful."""


class KalmanFilter:
    """Both axes share one covariance."""

    def __init__(self, position: complex, noise: float) -> None:
        self.position, self.velocity = position, 0j
        self._position_variance = noise**2
        self._covariance = 0.0
        self._velocity_variance = UNKNOWN_SPEED**2
        self._agility = STEADY_AGILITY

    @property
    def uncertainty(self) -> float:
        return math.sqrt(self._position_variance)

    def turn(self, homography: Array) -> None:
        position = transform(homography, self.position)
        self.velocity = (
            transform(homography, self.position + 0.01 * self.velocity) - position
        ) * 100
        self.position = position

    def rest(self, seconds: float) -> None:
        self.velocity = 0j
        self._position_variance += RESTING_DRIFT * seconds

    def predict(self, seconds: float) -> None:
        kick = self._agility * seconds
        self.position += self.velocity * seconds
        self._position_variance += seconds * (
            2 * self._covariance + seconds * (self._velocity_variance + kick / 3)
        )
        self._covariance += seconds * (self._velocity_variance + kick / 2)
        self._velocity_variance += kick

    def correct(self, measured: complex, noise: float) -> None:
        miss = measured - self.position
        total = self._position_variance + noise**2
        excess = abs(miss) ** 2 / (2 * total)
        self._agility *= min(max(excess / 2, 0.6), 10)
        self._agility = min(max(self._agility, STEADY_AGILITY), WILDEST_AGILITY)
        self.position += miss * self._position_variance / total
        self.velocity += miss * self._covariance / total
        self._velocity_variance -= self._covariance**2 / total
        self._covariance *= noise**2 / total
        self._position_variance *= noise**2 / total
