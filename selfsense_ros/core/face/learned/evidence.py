"""A sequential test of whether each motor in view moves the way the robot's did.

With f the likelihood of a change as read, given the robot's own change s, each motor and
expression multiplies a stake by 2 f(s) / (f(s) + f(-s) + c). A partner to whom s and -s are
equally likely can expect no gain, so by Ville's inequality its stake ever reaches 1 / a with
a probability of at most a.
"""

import math
from collections.abc import Mapping

import numpy as np

from selfsense_ros.core.arrays import Array

MIRROR, TWIN = 0, 1
"""The face is read as it is, and flipped: a twin is a mirror image seen the other way round."""
MISREADING = 0.004
"""The floor of f, which bounds what one bad reading can do."""
NEITHER = 0.02
"""c: makes a change that fits neither direction count against."""
SIZE_ERROR = 0.22
LEAST_NOISE = 0.06
HEADROOM = 5.0
"""Evidence is capped, so that a new partner is judged within an expression or two."""
MOTOR_CAP, SIDE_CAP = 8.0, 10.0
SHARP = 0.33


class Evidence:
    def __init__(self, arrays: Mapping[str, Array], error_rate: float) -> None:
        self.needed = -math.log(error_rate)
        self._slope, self.sideways = arrays["reading_slope"], arrays["sideways"]
        self._noise = math.sqrt(2) * np.maximum(arrays["reading_noise"], LEAST_NOISE)
        self._sharp = arrays["reading_noise"] < SHARP * self._slope
        self.stakes = np.zeros(2)
        """The logarithm of the stake, in each view."""
        self.gains = np.zeros(2)
        """What the latest expression added to it."""
        self.motors = np.zeros((2, len(self._slope)))
        """By view and motor, the log odds of following against doing the opposite."""
        self.side = 0.0
        """The log odds of a mirror against a twin."""
        self._travel = np.zeros(len(self._slope))

    @property
    def view(self) -> int:
        """Both stakes may reach their cap when the sideways motors are faint, so `side` leads."""
        if abs(self.side) > 2:
            return MIRROR if self.side > 0 else TWIN
        return int(np.argmax(self.stakes))

    @property
    def unconfirmed(self) -> Array:
        """The easily read motors that have moved, but have yet to be seen to follow."""
        return self._sharp & (self._travel > 0.1) & (self.motors[self.view] < 2.0)

    def clarity(self, expected: Array) -> Array:
        """How well each motor's expected change could be told from its opposite, from 0 to 1."""
        return -np.expm1(-2 * np.square(expected / self._spread(expected)) / 3)

    def is_telling(self, change: Array) -> bool:
        return bool(self.clarity(self._slope * change).max() > 0.9)

    def add(self, change: Array, read: Array) -> None:
        """`change` is the robot's own; `read` is (2, motors)."""
        expected = self._slope * change
        follows, opposes = (
            np.exp(-np.square((read - sign * expected) / self._spread(expected)) / 2) + MISREADING
            for sign in (1, -1)
        )
        self.gains = np.log(2 * follows / (follows + opposes + NEITHER)).sum(axis=1)
        self.stakes = np.clip(self.stakes + self.gains, -self.needed - 2, self.needed + HEADROOM)
        self.motors = np.clip(self.motors + np.log(follows / opposes), -MOTOR_CAP, MOTOR_CAP)
        side = np.log(follows[MIRROR] / follows[TWIN]) @ (self.sideways * (np.abs(change) > 0.1))
        self.side = float(np.clip(self.side + side, -SIDE_CAP, SIDE_CAP))
        self._travel += np.abs(change)

    def _spread(self, expected: Array) -> Array:
        return np.hypot(self._noise, SIZE_ERROR * expected)
