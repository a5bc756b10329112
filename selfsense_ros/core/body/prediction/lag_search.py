"""Weighs lags by whether the motion that they predict is when and where the camera saw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.streams.joint_history import Timeline
from selfsense_ros.core.streams.pairing import MAX_LAG_NS

MIN_PAIRS = 3
TINY = 1e-6


class GridPair(NamedTuple):
    """One frame's grids, flat, as square roots: a few moving pixels say nearly as much as many."""

    time_ns: int
    interval_ns: int
    seen: Array
    expected: Array
    """At the lag in force."""


@dataclass(frozen=True)
class Comparison:
    """A rival lag against the one in force, on the frames that both cover."""

    frames: int
    correlation: float
    holder_correlation: float
    t_statistic: float
    missed: float
    """The share of its predicted motion that was not seen. A visitor only ever adds motion."""
    holder_missed: float


def likeliest_shift(grid_pairs: Sequence[GridPair]) -> tuple[int, int]:
    """The change of lag that best aligns the two sequences of grids, and its resolution.

    A frame's expected grid is also what a later frame should show under a longer lag, so this
    needs no new predictions.
    """
    times_ns, intervals_ns, seen, expected = map(np.array, zip(*grid_pairs, strict=True))
    step_ns = int(np.median(intervals_ns))
    reach = 2 * MAX_LAG_NS // step_ns
    shifts = np.rint((times_ns[:, None] - times_ns) / step_ns).astype(int).ravel()
    bins = np.clip(shifts + reach + 1, 0, 2 * reach + 2)
    seen, expected = seen - seen.mean(axis=0), expected - expected.mean(axis=0)

    def total(values: Array) -> Array:
        pairs = np.broadcast_to(values, (len(seen), len(seen))).ravel()
        return np.bincount(bins, pairs, 2 * reach + 3)[1:-1]

    # Scaled by all that was seen, so that a shift with few pairs can't win by luck.
    match = total(seen @ expected.T) / np.sqrt(total(np.square(expected).sum(axis=1)) + TINY)
    match[total(np.ones(1)) < MIN_PAIRS] = -np.inf
    return (int(match.argmax()) - reach) * step_ns, step_ns


def compare_lags(
    predictor: Predictor,
    timeline: Timeline,
    grid_pairs: Sequence[GridPair],
    lags_ns: Array,
    horizon_ns: int,
    most_frames: int,
) -> list[Comparison]:
    """Uses no joint state stamped after `horizon_ns`, since it may or may not have arrived."""
    covered = [each for each in grid_pairs if each.time_ns - lags_ns.min() <= horizon_ns]
    chosen = covered[:: -(len(covered) // -most_frames) or 1]
    if len(chosen) < MIN_PAIRS:
        return []
    times_ns, intervals_ns, seen, holder = map(np.array, zip(*chosen, strict=True))
    ends_ns = times_ns - lags_ns[:, None]
    poses, movements = timeline.movements((ends_ns - intervals_ns).ravel(), ends_ns.ravel())
    fresh = ~np.isnan(movements).any(axis=1).reshape(ends_ns.shape).any(axis=0)
    if fresh.sum() < MIN_PAIRS:
        return []
    rows = np.tile(fresh, len(lags_ns))
    grids = predictor.expected_grids(poses[rows], movements[rows])
    rivals = np.sqrt(grids).reshape(len(lags_ns), fresh.sum(), -1)

    seen, expected = seen[fresh], np.concatenate([holder[None, fresh], rivals])
    missed = (np.maximum(expected - seen, 0) * expected).sum(axis=(1, 2)) + TINY
    missed /= np.square(expected).sum(axis=(1, 2)) + TINY
    seen, expected = _unit(seen[None])[0], _unit(expected)
    shares = (expected * seen).sum(axis=2)
    correlations = shares.sum(axis=1)
    scales = np.maximum(correlations, 0)[:, None]
    gains = 2 * scales * shares - scales**2 * np.square(expected).sum(axis=2)
    advantages = gains[1:] - gains[0]
    t_statistics = (
        advantages.mean(axis=1) / (advantages.std(axis=1, ddof=1) + TINY) * len(seen) ** 0.5
    )
    return [
        Comparison(len(covered), correlation, correlations[0], t_statistic, miss, missed[0])
        for correlation, t_statistic, miss in zip(
            correlations[1:], t_statistics, missed[1:], strict=True
        )
    ]


def _unit(grids: Array) -> Array:
    """Each sequence of grids with every cell's mean removed, scaled to length 1."""
    centred = grids - grids.mean(axis=1, keepdims=True)
    return centred / np.sqrt(np.square(centred).sum(axis=(1, 2), keepdims=True) + TINY)
