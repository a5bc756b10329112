"""The sequential test behind every verdict: an e-process for each figure in view.

Each observation multiplies a figure's e-value by f(what the robot did) / E f(what it might have
done), with f the likelihood of what was seen. A partner that can't see the robot's present choice
expects a factor of at most 1. E-values start at 0 and are fed from one `ErrorBudget`, so their
sum, less all that the budget has given, is a supermartingale. By Ville's inequality the chance
that any reaches 1 / a is at most a times that amount: 0.9 a at once, and 0.1 a more each hour.
Capping an e-value, or dropping it, only lowers the sum. Where there are several models of what the
robot might have done, each has its own process and the least counts, which is valid under any.
"""

import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.mirror.results import Verdict

MIRROR, TWIN = 0, 1
"""The picture is read as it is, and flipped: a twin is a mirror image seen the other way round."""
OPENING, HOURLY = 0.9, 0.1
KEPT = 0.03
"""The share of an e-value that is not put at risk, which bounds what one misreading can do."""
HEADROOM = 5.0
"""Log e-values are capped this far above the threshold, so that a swap is soon noticed."""
REJECTED = -6.0
SIDE_NEEDED, SIDE_CAP = math.log(200), 10.0


class ErrorBudget:
    def __init__(self) -> None:
        self._balance = OPENING
        self._time_s = math.inf

    def draw(self, time_s: float) -> float:
        """All that there is, to be shared between the figures in view."""
        self.refund(HOURLY * max(time_s - self._time_s, 0) / 3600)
        balance, self._balance, self._time_s = self._balance, 0.0, time_s
        return balance

    def refund(self, amount: float) -> None:
        """Takes the e-value of a figure that is no longer followed."""
        self._balance = min(self._balance + amount, OPENING)


class SequentialTest:
    """About one figure, by view."""

    def __init__(self, error_rate: float, views: int = 1) -> None:
        self._error_rate = error_rate
        self.needed = -math.log(error_rate)
        self._processes = np.zeros((1, views))
        self.gains = np.zeros(views)
        """The logarithm of the latest factor."""
        self.side = 0.0
        """The log odds of a mirror against a twin."""

    @property
    def values(self) -> Array:
        return self._processes.min(axis=0)

    @property
    def e_value(self) -> float:
        """Of the mirror, which alone can lead to `self`."""
        return float(self.values[MIRROR])

    @property
    def logs(self) -> Array:
        return np.log(self.values + 1e-300)

    @property
    def view(self) -> int:
        """Both e-values may reach their cap when sideways movements are faint, so `side` leads."""
        if abs(self.side) > 2 and len(self.values) > 1:
            return MIRROR if self.side > 0 else TWIN
        return int(np.argmax(self.logs))

    def update(self, capital: float, follows: Array, chance: Array) -> None:
        """f(what it did) as (views, separate choices); E f(what it might have done) by model."""
        factors = np.prod(KEPT + (1 - KEPT) * follows / chance, axis=-1)
        self._processes = (self._processes + capital) * factors
        self.gains = np.log(factors.min(axis=0))
        self.cap(HEADROOM)

    def cap(self, headroom: float) -> None:
        self._processes = np.minimum(self._processes, math.exp(self.needed + headroom))

    def weigh_side(self, log_odds: float) -> None:
        self.side = float(np.clip(self.side + log_odds, -SIDE_CAP, SIDE_CAP))

    def accepts(self, standing: Verdict) -> bool:
        return bool(self.logs[self.view] >= _ease(standing) * self.needed)

    def rejects(self, standing: Verdict) -> Array:
        """By view."""
        return self.logs <= (0.0 if standing == "other" else REJECTED)

    def mirror_or_twin(self, standing: Verdict, can_tell: bool) -> Verdict:
        """Of a figure that is accepted. If no movement `can_tell` them apart, it is the mirror."""
        ease = _ease(standing)
        if can_tell and abs(self.side) < ease * SIDE_NEEDED:
            return "undecided"
        if can_tell and self.side < 0:
            return "twin"
        return "self" if self.logs[MIRROR] >= ease * self.needed else "undecided"

    def p_self(self, verdict: Verdict, can_tell: bool) -> float:
        """The e-value as odds, times the chance of mirror against twin. At most 1/2 undecided."""
        chance = self.e_value / (1 + self.e_value) / (1 + can_tell * math.exp(-self.side))
        return min(chance, {"self": 1.0, "undecided": 0.5}.get(verdict, self._error_rate))


def _ease(standing: Verdict) -> float:
    """A verdict is harder to reach than to keep, so that one misreading does not flicker it."""
    return 0.5 if standing in ("self", "twin") else 1.0
