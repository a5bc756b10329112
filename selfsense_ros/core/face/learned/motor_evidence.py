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
CONFIRMED, SUSPECT = 2.0, -5.0
"""A motor's log odds of following."""
WRONG_WAY, RECOVERY = -2.5, 0.5
"""The odds of a single move that count against a motor, and how they fade with each expression."""
PATIENCE = 8
"""After this many expressions a motor that shows nothing, as if broken, is not waited for."""
GAINS, WIDTHS, PRIOR = np.transpose(
    [(1, 0.5, 0.6), (1, 1, 0.25), (1, 2, 0.08), (0.55, 1, 0.05), (0.15, 1, 0.02)]
)
"""In a new room a motor may be read more or less sharply than in learning, or show less."""
FORGETTING = 0.05
TARGETS = (np.arange(32) + 0.5) / 16 - 1


class MotorEvidence(SequentialTest):
    """What the robot might have done is modelled in two ways.

    One knows its size and tosses a coin for its direction. The other knows where the motor was,
    and that its target is drawn evenly from its range. The e-value is valid against either.
    """

    def __init__(self, arrays: Mapping[str, Array], error_rate: float) -> None:
        super().__init__(error_rate, views=2)
        self._slope, self.sideways = arrays["reading_slope"], arrays["sideways"]
        self._coupling = arrays.get("reading_coupling", np.zeros((len(self._slope),) * 2))
        self._noise = math.sqrt(2) * np.maximum(arrays["reading_noise"], LEAST_NOISE)
        self.motors = np.zeros((2, len(self._slope)))
        """By view and motor, the log odds of following against doing the opposite."""
        self._worst = np.zeros_like(self.motors)
        self._weights = np.tile(PRIOR, (*self.motors.shape, 1))
        self._travel, self._counts = np.zeros(len(self._slope)), np.zeros(2)

    @property
    def awaited(self) -> Array:
        """Motors that have yet to be seen to follow, or have lately gone the wrong way."""
        odds, patient = self.motors[self.view], self._counts[self.view] < PATIENCE
        unseen = patient & (self._slope > 0) & (self._travel > 0.1) & (odds < CONFIRMED)
        return unseen | (odds < SUSPECT) | (self._worst[self.view] < WRONG_WAY)

    def is_telling(self, change: Array) -> bool:
        """Whether some motor's change could be told from its opposite."""
        expected = self._slope * change
        return bool((np.abs(expected) > 2 * self._spread(expected)).any())

    def add(self, capital: float, before: Array, after: Array, ends: Array) -> None:
        """`before` and `after` are the robot's own poses; `ends` is as in `FaceObservation`."""
        # Whoever follows after a stranger is someone new, and is not judged by those moves.
        anew = self.rejects("undecided")
        self.motors[anew] = self._worst[anew] = self._counts[anew] = 0
        self._weights[anew], self.side = PRIOR, self.side * (not anew.all())
        change, slopes = after - before, np.maximum(self._slope + ends @ self._coupling.T, 0)
        targets = np.vstack([after, before - change, TARGETS[:, None] + np.zeros(len(after))])
        expected = slopes[1] * targets[:, None] - slopes[0] * before
        components = self._likelihoods(ends[1] - ends[0], expected)
        follows, opposes, *others = components.sum(axis=-1)
        redrawn = np.mean(others, axis=0)
        chance = np.stack([(follows + opposes + NEITHER) / 2, redrawn])
        self.update(capital, follows, chance)
        odds = np.log(follows / opposes)
        self.motors = np.clip(self.motors + odds, -MOTOR_CAP, MOTOR_CAP)
        self._worst = np.minimum(self._worst + RECOVERY, odds)
        telling = self.sideways & (np.abs(change) > 0.1)
        self.weigh_side(np.log(follows[MIRROR] / follows[TWIN]) @ telling)
        self._travel, self._counts = self._travel + np.abs(change), self._counts + 1
        posterior = components[0] / follows[..., None]
        self._weights = (1 - FORGETTING) * posterior + FORGETTING * PRIOR

    def _likelihoods(self, read: Array, expected: Array) -> Array:
        """By component of the mixture."""
        spreads = self._spread(expected)[..., None] * WIDTHS
        misses = (read[..., None] - expected[..., None] * GAINS) / spreads
        return self._weights * (np.exp(-np.square(misses) / 2) / WIDTHS + MISREADING)

    def _spread(self, expected: Array) -> Array:
        return np.hypot(self._noise, SIZE_ERROR * expected)
