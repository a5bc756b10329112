"""Weighs lags by whether the motion that they predict is where the camera saw it."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.streams.joint_history import Timeline
from selfsense_ros.core.streams.pairing import MAX_LAG_NS

COARSE_LAGS_NS = np.arange(-MAX_LAG_NS, MAX_LAG_NS + 1, 80_000_000)
FINE_OFFSETS_NS = np.arange(-2, 3) * 25_000_000
COARSE_FRAMES, FINE_FRAMES = 6, 20
SAME_LAG_NS = 15_000_000
NEAR_LAG_NS = 60_000_000
STILL = 1e-3


class Verdict(Enum):
    CONFIRMED = auto()
    UNDECIDED = auto()
    CHANGED = auto()


@dataclass(frozen=True)
class _Bar:
    """What a lag must show to replace the present one."""

    frames: int
    t_statistic: float
    precision: float
    """The share of the motion that it predicts which was seen."""
    relief: float
    """By what share it cuts the predicted motion that was not seen. No visitor adds to that."""


PROPOSED = _Bar(frames=3, t_statistic=2.0, precision=0.5, relief=0.3)
NEAR = _Bar(frames=10, t_statistic=4.0, precision=0.5, relief=0.2)
FAR = _Bar(frames=8, t_statistic=4.0, precision=0.6, relief=0.5)


@dataclass(frozen=True)
class _Fit:
    """Sums over cells, (lags, frames), on square roots of shares. NaN where joints are lacking."""

    expected: Array
    missed: Array
    gain: Array
    """How much smaller the squared error is than if nothing had been expected."""


class LagSearch:
    """Uses no joint state stamped after `horizon_ns`, since those may or may not have arrived."""

    def __init__(
        self,
        predictor: Predictor,
        timeline: Timeline,
        frames: list[tuple[int, int, Array]],
        horizon_ns: int,
    ) -> None:
        self._predictor = predictor
        self._timeline = timeline
        self._horizon_ns = horizon_ns
        times_ns, intervals_ns, self._cells = zip(*frames, strict=True)
        self._times_ns, self._intervals_ns = np.array(times_ns), np.array(intervals_ns)

    def run(self, lag_ns: int, learned_ns: int, proposed_ns: int | None) -> tuple[Verdict, int]:
        if proposed_ns is not None:
            fit = self._fit(np.array([lag_ns, proposed_ns]), FINE_FRAMES)
            if _beats(fit, 1, 0, PROPOSED):
                return Verdict.CHANGED, proposed_ns

        coarse_ns = np.append(lag_ns, COARSE_LAGS_NS)
        best_ns = coarse_ns[_mean_advantage(self._fit(coarse_ns, COARSE_FRAMES)).argmax()]
        fine_ns = np.append(lag_ns, best_ns + FINE_OFFSETS_NS)
        fit = self._fit(fine_ns, FINE_FRAMES)
        advantage = _mean_advantage(fit)
        best = int(advantage[1:].argmax()) + 1
        best_ns = _peak(fine_ns[1:], advantage[1:])
        distance_ns = abs(best_ns - lag_ns)
        if distance_ns > SAME_LAG_NS and _beats(
            fit, best, 0, NEAR if distance_ns < NEAR_LAG_NS else FAR
        ):
            return Verdict.CHANGED, learned_ns if abs(
                best_ns - learned_ns
            ) < SAME_LAG_NS else best_ns
        fits = np.nansum(fit.gain[0]) > 0 and distance_ns < NEAR_LAG_NS
        return Verdict.CONFIRMED if fits else Verdict.UNDECIDED, lag_ns

    def _fit(self, lags_ns: Array, frame_count: int) -> _Fit:
        frames = np.unique(np.linspace(0, len(self._cells) - 1, frame_count).round().astype(int))
        ends_ns = self._times_ns[frames] - lags_ns[:, None]
        starts_ns = ends_ns - self._intervals_ns[frames]
        poses, movements = self._timeline.movements(starts_ns.ravel(), ends_ns.ravel())
        usable = (ends_ns.ravel() <= self._horizon_ns) & ~np.isnan(movements).any(axis=1)
        moving = usable & (np.abs(movements) > STILL).any(axis=1)

        seen = np.sqrt([self._cells[frame].ravel() for frame in frames])
        expected = np.zeros((len(poses), seen.shape[1]), np.float32)
        expected[~usable] = np.nan
        if moving.any():
            grids = self._predictor.expected_grids(poses[moving], movements[moving])
            expected[moving] = np.sqrt(grids.reshape(len(grids), -1))
        expected = expected.reshape(*ends_ns.shape, -1)
        return _Fit(
            expected=np.square(expected).sum(axis=2),
            missed=(np.maximum(expected - seen, 0) * expected).sum(axis=2),
            gain=((2 * seen - expected) * expected).sum(axis=2),
        )


def _mean_advantage(fit: _Fit) -> Array:
    """Of each lag over the first, on the frames that both cover."""
    advantage = fit.gain - fit.gain[0]
    return np.nansum(advantage, axis=1) / (np.isfinite(advantage).sum(axis=1) + 1)


def _peak(lags_ns: Array, heights: Array) -> int:
    """The top of the parabola through the highest of evenly spaced points and its neighbours."""
    top = int(heights.argmax())
    if not 0 < top < len(heights) - 1:
        return int(lags_ns[top])
    left, right = heights[top] - heights[top - 1], heights[top] - heights[top + 1]
    shift = float((left - right) / (2 * (left + right)))
    return int(lags_ns[top]) + int(round(shift * int(lags_ns[1] - lags_ns[0]), -6))


def _beats(fit: _Fit, rival: int, holder: int, bar: _Bar) -> bool:
    advantage = fit.gain[rival] - fit.gain[holder]
    both = np.isfinite(advantage) & (fit.expected[rival] + fit.expected[holder] > 0)
    if both.sum() < bar.frames:
        return False
    advantage = advantage[both]
    expected, missed = fit.expected[:, both].sum(axis=1), fit.missed[:, both].sum(axis=1)
    missed_share = (missed + 1e-6) / (expected + 1e-6)
    return bool(
        advantage.mean() > bar.t_statistic * advantage.std(ddof=1) / np.sqrt(len(advantage))
        and 1 - missed_share[rival] > bar.precision
        and missed_share[rival] < (1 - bar.relief) * missed_share[holder]
    )
