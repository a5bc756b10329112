"""Finds the lag between camera and joints with no model: the picture moves when the joints do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.pairing import MAX_LAG_NS

COARSE_STEP_NS = 40_000_000
FINE_STEP_NS = 5_000_000
NEGLIGIBLE_LEAD_NS = 12_000_000
MIN_FRAMES = 20
PREFERENCE_FOR_ZERO = 0.02
"""Explained share per second of lag, which settles the tie between peaks of periodic movement."""
CONVINCING_SHARE = 0.7


@dataclass(frozen=True)
class LagFit:
    lag_ns: int
    related: bool
    """The joints explain the picture's motion better than chance would."""


def without_negligible_lead(lag_ns: int) -> int:
    """A lag just below zero would make each frame wait for a further joint state, for nothing."""
    return 0 if -NEGLIGIBLE_LEAD_NS < lag_ns < 0 else lag_ns


def fit_lag(motion: Array, movements_at: Callable[[Array], Array]) -> LagFit:
    """Regress each frame's `motion` on the joints' travel over that frame's own interval.

    `movements_at(lags_ns)` gives (lags, frames, joints), NaN where a joint is stale.
    """

    def shares_at(lags_ns: Array) -> Array:
        return np.array([_explained(motion, moved) for moved in movements_at(lags_ns)])

    coarse_ns = np.arange(-MAX_LAG_NS, MAX_LAG_NS + 1, COARSE_STEP_NS)
    shares = np.concatenate([shares_at(batch) for batch in np.array_split(coarse_ns, 6)])
    merit = shares - PREFERENCE_FOR_ZERO * np.abs(coarse_ns) / SECOND_NS
    fine_ns = coarse_ns[merit.argmax()] + np.arange(
        -COARSE_STEP_NS, COARSE_STEP_NS + 1, FINE_STEP_NS
    )
    fine_ns = fine_ns[np.abs(fine_ns) <= MAX_LAG_NS]
    fine_shares = shares_at(fine_ns)

    # A wrong lag shows what chance explains. Few frames throw up higher peaks by luck.
    prominence = fine_shares.max() - np.median(shares)
    by_luck = min(0.1 + 30 / len(motion), 0.35)
    return LagFit(
        lag_ns=without_negligible_lead(int(fine_ns[fine_shares.argmax()])),
        related=bool(prominence > by_luck or fine_shares.max() > CONVINCING_SHARE),
    )


def _explained(motion: Array, movements: Array) -> float:
    fresh = ~np.isnan(movements).any(axis=1)
    if fresh.sum() < MIN_FRAMES:
        return 0.0
    travel, target = np.sqrt(np.abs(movements[fresh])), np.sqrt(motion[fresh])
    travel, target = travel - travel.mean(axis=0), target - target.mean()
    spread = float(target @ target)
    return (
        1 - nnls(travel, target, maxiter=30 * len(travel.T))[1] ** 2 / spread
        if spread > 1e-9
        else 0.0
    )
