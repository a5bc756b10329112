"""Short moves of one group of joints, of the other, or of both: a signal that can't be foreseen."""

from collections.abc import Sequence

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.moves import progress_curves, reach, steps_in
from selfsense_ros.core.babbling.ranges import Limits
from selfsense_ros.core.errors import SelfsenseError

CHOICES = np.array([(True, False), (False, True), (True, True)])
"""Which groups move. Each choice is as likely as the others."""
GESTURE_S, PAUSE_S = 0.5, (0.2, 0.35)
SIZES = (0.75, 1.0)


class GesturePlanner:
    """Each group goes out from the start posture, and on its next turn comes back."""

    def __init__(self, limits: Limits, first: Sequence[str], rng: np.random.Generator) -> None:
        if unknown := [name for name in first if name not in limits.names]:
            raise SelfsenseError(f"`gesture_group` names {unknown[0]}, which is not in `joints`")
        free = np.flatnonzero(limits.free)
        chosen = np.isin(limits.names, first or np.take(limits.names, free[: len(free) // 2]))
        self._groups = np.array([chosen, ~chosen]) & limits.free
        if not self._groups.any(axis=1).all():
            raise SelfsenseError(
                "gestures need a moving joint in `gesture_group`, and one outside it"
            )
        half = np.array([0.5])
        farthest = reach(progress_curves(steps_in(GESTURE_S), half, half), limits)
        up, down = limits.high - limits.posture, limits.posture - limits.low
        self._step = np.where(up > down, np.minimum(farthest, up), -np.minimum(farthest, down))
        self._limits, self._rng = limits, rng
        self._opening = [0, 1]
        """Each group first moves alone, which shows an onlooker what the groups are."""

    def next_goal(self, start: Array) -> tuple[Array, float]:
        """A pose, and how long to rest there."""
        choice = self._opening.pop() if self._opening else self._rng.integers(len(CHOICES))
        limits = self._limits
        is_out = np.abs(start - limits.posture) > np.abs(self._step) / 2
        goal = limits.posture + ~is_out * self._step * self._rng.uniform(*SIZES, len(start))
        goal = np.where(CHOICES[choice] @ self._groups, goal, start)
        return np.clip(goal, limits.low, limits.high), self._rng.uniform(*PAUSE_S)
