"""Where the head in view sends its servos, given where the robot sends its own."""

import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.face.heads import SERVOS

LOW, HIGH = np.transpose(list(SERVOS.values()))
MIDDLE = (LOW + HIGH) / 2
SYMMETRIC = np.array([name not in ("gaze", "head_turn") for name in SERVOS])


class Twin:
    """Gets the same commands."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._heard = self._goal = MIDDLE
        self._habit = rng.random() < 0.5
        """Chooses between the two manners that some partners have."""

    def hear(self, goal: Array) -> None:
        if not np.allclose(goal, self._heard):
            self._goal, self._heard = self._answer(goal), goal

    def target(self, own: Array, time_s: float) -> Array:
        return own

    def _answer(self, goal: Array) -> Array:
        return goal


class Mimic(Twin):
    """Makes the robot's last expression when the robot makes the next, mirrored or not."""

    def target(self, own: Array, time_s: float) -> Array:
        return self._goal

    def _answer(self, goal: Array) -> Array:
        return np.where(SYMMETRIC | self._habit, self._heard, -self._heard)


class Stranger(Twin):
    """Makes its own expressions, at the robot's moments or at its own."""

    _next_s = 0.0

    def target(self, own: Array, time_s: float) -> Array:
        if time_s >= self._next_s:
            self._goal = self._rng.uniform(LOW, HIGH)
            self._next_s = math.inf if self._habit else time_s + self._rng.uniform(0.9, 2.4)
        return self._goal

    def _answer(self, goal: Array) -> Array:
        return self._rng.uniform(LOW, HIGH, len(LOW)) if self._habit else self._goal


class Contrary(Mimic):
    """Moves when the robot does and as far, with some servos the other way.

    Either the same servos are always reversed, perhaps only one, or it tosses a coin for each
    servo and expression, as far as its end stops allow.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._signs = self._toss()

    def _toss(self) -> Array:
        """Reversing only sideways servos would make it a mirror image, so one other is reversed."""
        signs = self._rng.choice((-1, 1), len(SERVOS))
        if (signs[SYMMETRIC] > 0).all():
            signs[self._rng.choice(np.flatnonzero(SYMMETRIC))] = -1
        return signs

    def _answer(self, goal: Array) -> Array:
        if self._habit:
            return MIDDLE + self._signs * (goal - MIDDLE)
        step = (goal - self._heard) * self._toss()
        fits = np.abs(self._goal + step - MIDDLE) <= (HIGH - LOW) / 2
        return np.clip(self._goal + np.where(fits, step, -step), LOW, HIGH)


class Still(Twin):
    def target(self, own: Array, time_s: float) -> Array:
        return MIDDLE


PARTNERS = {
    "mirror": Twin,
    "twin": Twin,
    "stranger": Stranger,
    "contrary": Contrary,
    "mimic": Mimic,
    "replay": Stranger,
    "photograph": Still,
    "nobody": Still,
}
