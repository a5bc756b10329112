"""Finds the lag between camera and joints with no model: the picture moves when the joints do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.pairing import MAX_LAG_NS

COARSE_STEP_NS = 40_000_000
FINE_STEP_NS = 5_000_000
NEGLIGIBLE_LEAD_NS = 12_000_000
MIN_FRAMES = 20


@dataclass(frozen=True)
class LagFit:
    lag_ns: int
    explained: float
    """The share of the picture's changing motion that the joints explain at this lag."""
    chance: float
    """The share that they explain at a typical wrong lag."""


def without_negligible_lead(lag_ns: int) -> int:
    """A lag just below zero would make each frame wait for a further joint state, for nothing."""
    return 0 if -NEGLIGIBLE_LEAD_NS < lag_ns < 0 else lag_ns


def fit_lag(motion: Array, intervals_s: Array, movements_at: Callable[[Array], Array]) -> LagFit:
    """Regress each frame's `motion` on the joints' travel over that frame's own interval.

    `movements_at(lags_ns)` gives (lags, frames, joints), NaN where a joint is stale.
    """
    coarse = np.arange(-MAX_LAG_NS, MAX_LAG_NS + 1, COARSE_STEP_NS)
    shares = np.array([_explained(motion, movements_at(lag[None])[0]) for lag in coarse])
    fine = coarse[shares.argmax()] + np.arange(-COARSE_STEP_NS, COARSE_STEP_NS + 1, FINE_STEP_NS)
    fine_shares = np.array([_explained(motion, moved) for moved in movements_at(fine)])
    lag_ns = without_negligible_lead(int(fine[fine_shares.argmax()]))
    return LagFit(lag_ns, float(fine_shares.max()), float(np.median(shares)))


def _explained(motion: Array, movements: Array) -> float:
    fresh = ~np.isnan(movements).any(axis=1)
    if fresh.sum() < MIN_FRAMES:
        return 0.0
    travel, target = np.sqrt(np.abs(movements[fresh])), np.sqrt(motion[fresh])
    travel, target = travel - travel.mean(axis=0), target - target.mean()
    return 1 - nnls(travel, target)[1] ** 2 / max(target @ target, 1e-12)
