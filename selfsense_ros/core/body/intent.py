"""Did the commands ask for this movement, or was the arm pushed?"""

import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import Commanded
from selfsense_ros.core.streams.servos import AGES_S, servo_weights

LEAST_TOLERANCE = 0.015
"""In radians or metres, for backlash and encoder noise."""
MOVING_SPEED = 0.03
MOVING_STEP = 0.002
RECENT_AGES = int(AGES_S.searchsorted(0.6))
MEMORY_S = 10.0
PLAUSIBLE_MISFIT = 2.0
DEVIATIONS = 4.0
FIRST_GUESS = 0.04, 0.1
"""A servo's error as a share of its recent commanded travel, and that guess's weight."""
SAG_S = 0.5
HOLD_S = 0.3
SATURATED = 0.7


class IntentJudge:
    """Keeps, for each joint, how well each of a family of servos has matched it so far.

    A joint is pushed when it moves outside all that its plausible servos could be doing.
    """

    def __init__(self, joint_count: int) -> None:
        self._weights = servo_weights()
        self._misfits = np.zeros((len(self._weights), joint_count), np.float32)
        self._travel = np.zeros(joint_count)
        self._sag = np.zeros(joint_count)
        self._top_speed = np.zeros(joint_count)
        self._catching_up = np.zeros(joint_count, bool)
        self._pushed_for_s = 0.0

    def step(self, errors: Array, movement: Array, interval_s: float) -> Commanded:
        """`errors` is (`AGES_S`, joints): past targets less the present pose, NaN without any."""
        moving = np.abs(movement) > max(MOVING_SPEED * interval_s, MOVING_STEP)
        uncommanded = np.isnan(errors[0])
        errors = np.where(uncommanded, 0, errors).astype(np.float32)
        ahead = self._weights @ errors
        travel = np.ptp(errors[:RECENT_AGES], axis=0) + np.ptp(errors, axis=0) / 8
        tolerance = LEAST_TOLERANCE + DEVIATIONS * self._roughness() * travel
        plausible = self._misfits <= self._misfits.min(axis=0) * PLAUSIBLE_MISFIT + 1e-5
        off = np.abs(ahead - self._sag / 2) - np.abs(self._sag) / 2 > tolerance
        astray = (off | ~plausible).all(axis=0)

        speed = np.abs(movement) / interval_s
        nearest = ahead[self._misfits.argmin(axis=0), np.arange(len(speed))]
        pushed = astray
        if not self._pushed_for_s:
            flat_out = self._catching_up | (speed > SATURATED * self._top_speed)
            self._catching_up = astray & flat_out & (nearest * movement > 0)
            pushed = astray & ~self._catching_up
            if pushed.any() and not off.any(axis=1).all():
                # One servo fits all the joints at once: this command was merely early or late.
                pushed = np.zeros_like(pushed)

        if (pushed & moving).any():
            self._pushed_for_s = HOLD_S
        elif not pushed.any():
            self._pushed_for_s = max(self._pushed_for_s - interval_s, 0.0)
        if self._pushed_for_s and (moving & (pushed if pushed.any() else ~uncommanded)).any():
            return Commanded.NO
        if not self._pushed_for_s:
            self._learn(ahead, nearest, travel, speed, interval_s)
        return Commanded.UNKNOWN if (moving & uncommanded).any() else Commanded.YES

    def _roughness(self) -> Array:
        guess, weight = FIRST_GUESS
        return np.sqrt((self._misfits.min(axis=0) + guess**2 * weight) / (self._travel + weight))

    def _learn(
        self, ahead: Array, nearest: Array, travel: Array, speed: Array, interval_s: float
    ) -> None:
        active = travel > LEAST_TOLERANCE
        kept = np.where(active, math.exp(-interval_s / MEMORY_S), 1)
        self._misfits *= kept.astype(np.float32)
        self._misfits += np.square(ahead) * (active * interval_s).astype(np.float32)
        self._travel = self._travel * kept + active * np.square(travel) * interval_s
        self._top_speed = np.maximum(self._top_speed, speed * active)
        self._sag += (nearest - self._sag) * min(interval_s / SAG_S, 1) * (speed < 4 * MOVING_SPEED)
