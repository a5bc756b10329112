"""Finds the lag between camera and joints with no model: the picture moves when the joints do."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.pairing import MAX_LAG_NS, without_negligible_lead

COARSE_LAGS_NS = np.arange(-MAX_LAG_NS, MAX_LAG_NS + 1, 40_000_000)
FINE_OFFSETS_NS = np.arange(-80_000_000, 80_000_001, 4_000_000)
MIN_FRAMES = 20
PREFERENCE_FOR_ZERO = 0.02
"""Explained share per second of lag, which settles the tie between peaks of periodic movement."""
CONVINCING_SHARE = 0.7
MAIN_JOINTS = 4
BLENDS = (-2.0, -0.5, 0.5, 2.0)
TREND_FRAMES = 15
LOCAL_FRAMES = 9
LOCAL_FIT_WEIGHT = 1.3


@dataclass(frozen=True)
class LagFit:
    lag_ns: int
    related: bool
    """The joints explain the picture's motion better than chance would."""


def fit_lag(motion: Array, movements_at: Callable[[int], Array]) -> LagFit:
    """Regress each frame's `motion` on the joints' travel over that frame's own interval.

    `movements_at(lag_ns)` gives (frames, joints), NaN where a joint is stale.
    """
    roots = np.sqrt(motion)
    fits = [_rough_fits(roots, movements_at(lag_ns)) for lag_ns in COARSE_LAGS_NS.tolist()]
    shares = np.array([shares for shares, _ in fits])
    # A typical wrong lag shows what chance explains. Few frames throw up higher peaks by luck.
    prominence = ((shares - np.median(shares, axis=0)) * (1, LOCAL_FIT_WEIGHT)).max(axis=1)
    best = int((prominence - PREFERENCE_FOR_ZERO * np.abs(COARSE_LAGS_NS) / SECOND_NS).argmax())
    by_luck = min(0.11 + 45 / len(motion), 0.36)
    if prominence[best] < by_luck and shares[best].max() < CONVINCING_SHARE:
        return LagFit(0, related=False)

    lags_ns = np.clip(COARSE_LAGS_NS[best] + FINE_OFFSETS_NS, -MAX_LAG_NS, MAX_LAG_NS)
    movements = np.array([movements_at(lag_ns) for lag_ns in lags_ns])
    fresh = ~np.isnan(movements).any(axis=(0, 2))
    if fresh.sum() < MIN_FRAMES:
        return LagFit(int(COARSE_LAGS_NS[best]), related=True)
    movements = movements[:, fresh] / (movements[:, fresh].std(axis=(0, 1)) + 1e-9)
    main_joints = np.argsort(-fits[best][1])[:MAIN_JOINTS]
    errors = [_fine_error(roots[fresh], each, main_joints) for each in movements]
    return LagFit(without_negligible_lead(int(lags_ns[np.argmin(errors)])), related=True)


def _rough_fits(roots: Array, movements: Array) -> tuple[tuple[float, float], Array]:
    """The shares of the motion that the joints explain overall and locally, and each one's part.

    The local fit takes only quick changes, scaled by the motion around them, and so holds for an
    arm that is large at times and out of view at others.
    """
    fresh = ~np.isnan(movements).any(axis=1)
    if fresh.sum() < MIN_FRAMES or not np.ptp(roots[fresh]):
        return (0.0, 0.0), np.zeros(movements.shape[1])
    table = np.column_stack([roots[fresh], np.sqrt(np.abs(movements[fresh]))])
    overall, parts = _explained(table)
    trend = scipy.ndimage.uniform_filter1d(table, LOCAL_FRAMES, axis=0)
    level = trend[:, :1]
    quick = (table - trend) / (level + level.mean() / 2)
    quick[:, 1:] *= level
    local, local_parts = _explained(quick)
    return (overall, local), parts + local_parts


def _explained(table: Array) -> tuple[float, Array]:
    """The share of the first column's variance that the others explain, and each one's part."""
    table = table - table.mean(axis=0)
    target, travel = table[:, 0] / (table[:, 0].std() + 1e-12), table[:, 1:]
    weights = _non_negative_fit(travel, target)
    return float(np.mean(target * (travel @ weights))), weights * travel.std(axis=0)


def _fine_error(roots: Array, movements: Array, main_joints: Array) -> float:
    """Joints in a chain add to or cancel each other, so blends of the main ones count too.

    Removing slow trends takes out how large the arm looks; absolute errors discount passers-by.
    """
    blends = [
        movements[:, first] + blend * movements[:, second]
        for first, second in combinations(main_joints, 2)
        for blend in BLENDS
    ]
    table = np.column_stack([roots, np.sqrt(np.abs(np.column_stack([movements, *blends])))])
    table -= scipy.ndimage.uniform_filter1d(table, TREND_FRAMES, axis=0)
    target, travel = table[:, 0], table[:, 1:]
    errors = np.abs(target - travel @ _non_negative_fit(travel, target))
    trust = np.maximum(errors, np.median(errors) + 1e-9) ** -0.5
    weights = _non_negative_fit(travel * trust[:, None], target * trust)
    return float(np.abs(target - travel @ weights).sum())


def _non_negative_fit(inputs: Array, target: Array) -> Array:
    return scipy.optimize.nnls(inputs, target, maxiter=30 * inputs.shape[1])[0]
