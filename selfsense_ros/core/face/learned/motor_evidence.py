"""Whether each motor in view went where the robot's did."""

import math
from collections.abc import Mapping

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.mirror.evidence import MIRROR, TWIN, SequentialTest

MISREADING = 0.004
"""The floor of the likelihood, which bounds what one bad reading can do."""
NEITHER = 0.02
"""Makes a change that fits neither direction count against."""
SIZE_ERROR = 0.22
LEAST_NOISE = 0.06
MOTOR_CAP = 8.0
DOUBT, CONFIRMED = -1.0, 2.0
SHARP = 0.33
GAINS, GAIN_PRIOR = np.array([1.0, 0.55, 0.15]), np.array([0.85, 0.11, 0.04])
"""In a new room, or under glare, a motor may show less than it did in learning."""
FORGETTING = 0.05
TARGETS = (np.arange(32) + 0.5) / 16 - 1


class MotorEvidence(SequentialTest):
    """What the robot might have done is the better of two guesses at each motor's change.

    One knows its size and tosses a coin for its direction. The other knows where the motor was,
    and that its target is drawn evenly from its range. The e-value is valid against either.
    """

    def __init__(self, arrays: Mapping[str, Array], error_rate: float) -> None:
        super().__init__(error_rate, views=2)
        self._slope, self.sideways = arrays["reading_slope"], arrays["sideways"]
        self._noise = math.sqrt(2) * np.maximum(arrays["reading_noise"], LEAST_NOISE)
        self._sharp = arrays["reading_noise"] < SHARP * self._slope
        self.motors = np.zeros((2, len(self._slope)))
        """By view and motor, the log odds of following against doing the opposite."""
        self._gain_weights = np.tile(GAIN_PRIOR, (*self.motors.shape, 1))
        self._travel = np.zeros(len(self._slope))

    @property
    def unconfirmed(self) -> Array:
        """Motors that seem to go the other way, and easily read ones not yet seen to follow."""
        shows = self._sharp & (self._gain_weights[self.view, :, -1] < 0.5)
        odds = self.motors[self.view]
        return (odds < DOUBT) | (shows & (self._travel > 0.1) & (odds < CONFIRMED))

    def is_telling(self, change: Array) -> bool:
        """Whether some motor's change could be told from its opposite."""
        expected = self._slope * change
        return bool((np.abs(expected) > 2 * self._spread(expected)).any())

    def add(self, capital: float, before: Array, after: Array, read: Array) -> None:
        """`before` and `after` are the robot's own poses; `read` is the change, (2, motors)."""
        change = after - before
        follows, opposes = (self._likelihood(read, sign * change) for sign in (1, -1))
        redrawn = self._likelihood(read, TARGETS[:, None, None] - before).mean(axis=0)
        chance = np.maximum((follows + opposes + NEITHER) / 2, redrawn)
        self.update(capital, follows, chance)
        self.motors = np.clip(self.motors + np.log(follows / opposes), -MOTOR_CAP, MOTOR_CAP)
        telling = self.sideways & (np.abs(change) > 0.1)
        self.weigh_side(np.log(follows[MIRROR] / follows[TWIN]) @ telling)
        self._travel += np.abs(change)
        posterior = self._by_gain(read, change) / follows[..., None]
        self._gain_weights = (1 - FORGETTING) * posterior + FORGETTING * GAIN_PRIOR

    def _likelihood(self, read: Array, change: Array) -> Array:
        return self._by_gain(read, change).sum(axis=-1)

    def _by_gain(self, read: Array, change: Array) -> Array:
        expected = self._slope * change
        misses = (read[..., None] - expected[..., None] * GAINS) / self._spread(expected)[..., None]
        return self._gain_weights * (np.exp(-np.square(misses) / 2) + MISREADING)

    def _spread(self, expected: Array) -> Array:
        return np.hypot(self._noise, SIZE_ERROR * expected)
