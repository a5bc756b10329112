"""The camera's lag in this run: the model's, until the picture decisively says otherwise."""

import statistics
from collections import deque
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.body.prediction.lag_search import (
    Comparison,
    GridPair,
    compare_lags,
    likeliest_shift,
)
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.pairing import MAX_LAG_NS, Paired, without_negligible_lead

WINDOW_NS = 20 * SECOND_NS
WINDOW_FRAMES = 120
LEAST_MOTION = 0.2
"""In cells' worth of pixels, seen or expected: a frame with less says nothing of the lag."""
SHORTEST_PAUSE, LONGEST_PAUSE = 2.0, 240.0
"""Between searches, in frames with motion."""
NOTABLE_SKEW_NS = 150_000_000
SAME_LAG_NS = 15_000_000
NEAR_LAG_NS = 70_000_000
FAR_LAG_NS = 150_000_000
FRESH_FRAMES = 50
FRAMES_TO_CONFIRM, FRAMES_TO_CHALLENGE = 20, 40


@dataclass(frozen=True)
class Bar:
    """What a lag must show to replace the one in force."""

    frames: int
    t_statistic: float
    correlation: float
    luck: float
    """The further correlation needed, over the root of the number of frames."""
    lead: float
    """The share of the way from the other's correlation to a perfect one that it must go."""

    def is_met_by(self, rival: Comparison) -> bool:
        return (
            rival.frames >= self.frames
            and rival.t_statistic > self.t_statistic
            and rival.correlation > self.correlation + self.luck / rival.frames**0.5
            and 1 - rival.correlation < (1 - self.lead) * (1 - rival.holder_correlation)
            and rival.missed < rival.holder_missed - self.lead / 4
        )


PROPOSED = Bar(frames=3, t_statistic=2.0, correlation=0.05, luck=0.7, lead=0.1)
NEAR = Bar(frames=30, t_statistic=3.6, correlation=0.1, luck=1.5, lead=0.05)
FAR = Bar(frames=8, t_statistic=2.5, correlation=0.2, luck=1.5, lead=0.15)
REFINING = Bar(frames=14, t_statistic=2.0, correlation=0.1, luck=1.5, lead=0.02)
"""In place of `NEAR` after a far change, which is only rough."""


class LagTracker:
    """Searches are frequent at the start and after a gap, and then rare.

    Receive times only propose a lag. The picture alone decides.
    """

    def __init__(self, predictor: Predictor, lag_ns: int) -> None:
        self.lag_ns = self._learned_ns = lag_ns
        self._predictor = predictor
        self._grid_pairs: deque[GridPair] = deque(maxlen=WINDOW_FRAMES)
        self._skews_ns: deque[int] = deque(maxlen=15)
        self._pause = self._until_search = SHORTEST_PAUSE
        self._settled = False
        self._shift_ns = 0
        self._near_bar = NEAR

    def restart(self) -> None:
        """The camera may have been restarted, with another lag."""
        self._grid_pairs.clear()
        self._skews_ns.clear()
        self._pause = self._until_search = SHORTEST_PAUSE
        self._settled = False

    def observe(self, paired: Paired[MotionGrid], expected: Array) -> None:
        grid = paired.item
        if grid.cells.sum() < LEAST_MOTION and expected.sum() < LEAST_MOTION:
            return
        roots = np.sqrt(grid.cells).ravel(), np.sqrt(expected).ravel()
        self._grid_pairs.append(GridPair(paired.time_ns, to_ns(grid.interval_s), *roots))
        while self._grid_pairs[0].time_ns < paired.time_ns - WINDOW_NS:
            self._grid_pairs.popleft()
        self._skews_ns.append(paired.skew_ns)
        self._until_search -= 1
        if self._until_search <= 0:
            self._search(paired)
            is_fresh = len(self._grid_pairs) < FRESH_FRAMES
            growth = 3.0 if self._settled else 1.1 if is_fresh else 1.6
            self._pause = self._until_search = min(self._pause * growth, LONGEST_PAUSE)

    def _search(self, paired: Paired[MotionGrid]) -> None:
        horizon_ns = paired.time_ns - self.lag_ns

        def compare(lags_ns: Array, horizon_ns: int) -> list[Comparison]:
            frames = FRAMES_TO_CONFIRM if self._settled else FRAMES_TO_CHALLENGE
            grid_pairs = self._grid_pairs
            return compare_lags(
                self._predictor, paired.timeline, grid_pairs, lags_ns, horizon_ns, frames
            )

        skew_ns = statistics.median_low(self._skews_ns)
        proposed_ns = self._learned_ns + skew_ns
        if min(abs(skew_ns), abs(proposed_ns - self.lag_ns)) > NOTABLE_SKEW_NS:
            rivals = compare(np.array([proposed_ns]), max(horizon_ns, paired.time_ns - proposed_ns))
            if rivals and PROPOSED.is_met_by(rivals[0]):
                self._adopt(proposed_ns, NEAR)
                return

        earlier_shift_ns = self._shift_ns
        self._shift_ns, step_ns = likeliest_shift(self._grid_pairs)
        if len(self._grid_pairs) < FAR.frames:
            return
        self._settled = abs(self._shift_ns) < NEAR_LAG_NS
        if self._settled and len(self._grid_pairs) < self._near_bar.frames:
            return
        if not self._settled and abs(self._shift_ns - earlier_shift_ns) > NEAR_LAG_NS:
            return
        spacing_ns = max(step_ns // 2, 2 * SAME_LAG_NS)
        lags_ns = self.lag_ns + self._shift_ns + np.arange(-1, 2) * spacing_ns
        if rivals := compare(lags_ns, horizon_ns):
            correlations = np.array([rival.correlation for rival in rivals])
            best_ns = _peak(lags_ns, correlations)
            distance_ns = abs(best_ns - self.lag_ns)
            bar = self._near_bar if distance_ns < FAR_LAG_NS else FAR
            if distance_ns > SAME_LAG_NS and bar.is_met_by(rivals[correlations.argmax()]):
                self._adopt(best_ns, REFINING if bar is FAR else NEAR)

    def _adopt(self, lag_ns: int, near_bar: Bar) -> None:
        if abs(lag_ns) <= MAX_LAG_NS:
            is_learned = abs(lag_ns - self._learned_ns) <= SAME_LAG_NS
            self.lag_ns = self._learned_ns if is_learned else without_negligible_lead(lag_ns)
            self._near_bar = NEAR if is_learned else near_bar
            self.restart()


def _peak(lags_ns: Array, heights: Array) -> int:
    """The top of the parabola through three evenly spaced points, to the millisecond."""
    left, right = heights[1] - heights[0], heights[1] - heights[2]
    shift = (left - right) / (2 * (left + right)) if left + right > 0 else np.sign(left - right)
    return int(round(int(lags_ns[1] + np.clip(shift, -1, 1) * (lags_ns[1] - lags_ns[0])), -6))
