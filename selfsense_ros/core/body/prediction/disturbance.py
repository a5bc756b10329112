"""Did the commands ask for this movement, or was the arm pushed?"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import Commanded
from selfsense_ros.core.streams.servos import AGES_S, servo_weights

LEAST_TOLERANCE = 0.015
"""In radians or metres, for backlash and encoder noise."""
MOVING_SPEED = 0.03
MOVING_STEP = 0.002
RECENT_AGES = int(AGES_S.searchsorted(0.5))
DEVIATIONS = 3.5
PLAUSIBLE_MISFIT = 1.5
GUESSED_ROUGHNESS, GUESS_WEIGHT = 0.03, 0.03
MEMORY_S = 10.0
SAG_S = 1.5
UNSEEN_SAG = 0.05
LONGEST_PUSH_S = 4.0
"""A small misfit that lasts longer is taken as a new habit, such as that of a load."""
DOUBT_S = 0.5
"""A push may go unnoticed for this long, so only habits of this age are trusted."""
HOLD_S = 0.4
GLANCE_S = 0.3
FLAT_OUT = 0.08
JOLT_SHARES = 0.8 * np.exp(-np.maximum(AGES_S[1:-1, None], 0) / 0.4, dtype=np.float32)
"""No servo follows a step linearly. This share of one, by its age, is allowed for."""


@dataclass(frozen=True)
class _Habits:
    """How the joints have followed their commands so far."""

    age_s: float
    misfits: Array
    """(servos, joints): the fading sum of each servo's squared error."""
    travel: Array
    """The same sum for the commanded travel."""
    sag: Array
    top_speed: Array

    def tolerance(self, travel: Array) -> Array:
        misfit = self.misfits.min(axis=0) + GUESSED_ROUGHNESS**2 * GUESS_WEIGHT
        roughness = np.sqrt(misfit / (self.travel + GUESS_WEIGHT))
        unseen_sag = UNSEEN_SAG * math.exp(-self.age_s / SAG_S)
        return LEAST_TOLERANCE + unseen_sag + DEVIATIONS * roughness * travel

    def after(self, ahead: Array, travel: Array, speed: Array, interval_s: float) -> "_Habits":
        weight = (travel > LEAST_TOLERANCE) * np.float32(interval_s)
        kept = np.exp(-weight / MEMORY_S)
        misfits = self.misfits * kept + np.square(ahead - self.sag) * weight
        best = ahead[misfits.argmin(axis=0), np.arange(len(speed))]
        return _Habits(
            age_s=self.age_s + interval_s,
            misfits=misfits,
            travel=self.travel * kept + np.square(travel) * weight,
            sag=self.sag + (best - self.sag) * np.float32(min(interval_s / SAG_S, 1)),
            top_speed=np.maximum(self.top_speed, speed * (weight > 0)),
        )


class DisturbanceDetector:
    """Matches each joint against a family of servos: prompt, late, sluggish and ringing.

    A joint is pushed when it moves away from all that the servos which match it could be doing.
    Positions are in radians, or their like.
    """

    def __init__(self, joint_count: int) -> None:
        self.suspects = np.zeros(joint_count, bool)
        """The joints to which the latest `NO` was due."""
        self._weights = servo_weights()
        zeros = np.zeros(joint_count, np.float32)
        habits = _Habits(
            0.0, np.zeros((len(self._weights), joint_count), np.float32, "F"), zeros, zeros, zeros
        )
        self._habits = deque([habits])
        self._strain = np.zeros(len(self._weights))
        """Each servo's worst recent error on any joint, in tolerances."""
        self._catching_up = np.zeros(joint_count, bool)
        self._hold_s = self._pushed_s = self._unweighed_s = 0.0
        self._usual: tuple[Array, Array, Array] | None = None
        """Each joint's best servo, sag and a safe bound: enough for most frames."""

    def step(self, errors: Array, movement: Array, interval_s: float) -> Commanded:
        """`errors` is (`AGES_S`, joints): past targets less the present pose, NaN without any."""
        self._unweighed_s += interval_s
        if self._usual is not None and self._unweighed_s < GLANCE_S:
            weights, sag, bound = self._usual
            misfits = np.abs(np.einsum("ja,aj->j", weights, errors) - sag)
            if not np.count_nonzero(misfits >= bound):
                return _unless_unexplained(np.isnan(misfits), movement, interval_s)
        verdict = self._weigh(errors, movement, interval_s)
        self._unweighed_s = 0.0
        return verdict

    def release(self) -> None:
        """No command is in force, so neither is a push against one."""
        self._hold_s = 0.0

    def _weigh(self, errors: Array, movement: Array, interval_s: float) -> Commanded:
        speed = np.abs(movement) / interval_s
        moving = _moving(movement, interval_s)
        uncommanded = np.isnan(errors[0])
        # Column-major, since nearly every reduction runs down a joint's column.
        errors = np.where(uncommanded, 0, errors).astype(np.float32, "F")
        ahead = (errors.T @ self._weights.T).T
        travel = np.ptp(errors[:RECENT_AGES], axis=0) + np.ptp(errors, axis=0) / 16
        jolt = (np.abs(np.diff(errors, 2, axis=0)) * JOLT_SHARES).max(axis=0)
        habits, top_speed = self._habits[0], self._habits[-1].top_speed

        tolerance = habits.tolerance(travel) + jolt
        strain = (np.abs(ahead - habits.sag / 2) - np.abs(habits.sag) / 2) / tolerance
        self._strain = np.maximum(
            self._strain * math.exp(-self._unweighed_s / DOUBT_S), strain.max(axis=1)
        )
        plausible = habits.misfits <= habits.misfits.min(axis=0) * PLAUSIBLE_MISFIT + 1e-5
        pushed = ~(plausible & (strain < 1)).any(axis=0)
        if not self._hold_s and (pushed.any() or self._catching_up.any()):
            flat_out = np.abs(speed - top_speed) < FLAT_OUT * top_speed
            towards = (errors[:RECENT_AGES] * movement > 0).any(axis=0)
            self._catching_up = towards & moving & (flat_out | (self._catching_up & pushed))
            # If one servo fits all the joints, this command merely came early or late.
            pushed &= ~self._catching_up & (self._strain.min() > 1)
            pushed &= np.abs(errors[0]) > LEAST_TOLERANCE

        if (pushed & moving).any():
            if not self._hold_s:
                self._habits, self._pushed_s = deque([self._habits[0]]), 0.0
            self._hold_s = HOLD_S
        elif not pushed.any():
            self._hold_s = max(self._hold_s - interval_s, 0.0)
        self._pushed_s += interval_s
        if not self._hold_s or (
            self._pushed_s > LONGEST_PUSH_S
            and (np.abs(ahead).min(axis=0) < UNSEEN_SAG + travel / 8).all()
        ):
            self._learn(ahead, travel, speed, self._unweighed_s)
        self._usual = None
        if not self._hold_s and habits.age_s > SAG_S and not self._catching_up.any():
            best = self._weights[habits.misfits.argmin(axis=0)]
            self._usual = best, habits.sag, (tolerance - jolt) / 2

        self.suspects = moving & (pushed if pushed.any() else ~uncommanded)
        if self._hold_s and self.suspects.any():
            return Commanded.NO
        return _unless_unexplained(uncommanded, movement, interval_s)

    def _learn(self, ahead: Array, travel: Array, speed: Array, interval_s: float) -> None:
        self._habits.append(self._habits[-1].after(ahead, travel, speed, interval_s))
        while self._habits[1].age_s < self._habits[-1].age_s - DOUBT_S:
            self._habits.popleft()


def _moving(movement: Array, interval_s: float) -> Array:
    return np.abs(movement) > max(MOVING_SPEED * interval_s, MOVING_STEP)


def _unless_unexplained(uncommanded: Array, movement: Array, interval_s: float) -> Commanded:
    if np.count_nonzero(uncommanded) and _moving(movement, interval_s)[uncommanded].any():
        return Commanded.UNKNOWN
    return Commanded.YES
