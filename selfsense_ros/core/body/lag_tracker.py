"""The camera's lag in this run: the model's, until the picture decisively says otherwise."""

from collections import deque

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.lag_search import LagSearch, Verdict
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.lag import without_negligible_lead
from selfsense_ros.core.streams.pairing import MAX_LAG_NS, Paired

WINDOW_NS = 4 * SECOND_NS
LEAST_MOTION = 0.3
"""In cells' worth of pixels, seen or expected: a frame with less says nothing of the lag."""
FIRST_SEARCH = 4
LONGEST_PAUSE = 400
"""In frames with motion."""
NOTABLE_SKEW_NS = 150_000_000
FIT_FRAMES = 6, 60


class LagTracker:
    """Searches are frequent at the start, after a gap and when the fit collapses, and then rare.

    Receive times only propose a lag. The picture alone decides.
    """

    def __init__(self, predictor: Predictor, lag_ns: int) -> None:
        self.lag_ns = self._learned_ns = lag_ns
        self.changes = 0
        self._predictor = predictor
        self._frames: deque[tuple[int, int, Array]] = deque()
        self._skews_ns: deque[int] = deque(maxlen=15)
        self._pause = self._until_search = float(FIRST_SEARCH)
        self._settled = False
        self._fits = np.zeros(2)

    def restart(self) -> None:
        """The camera may have been restarted, with another lag."""
        self._frames.clear()
        self._skews_ns.clear()
        self._look_again()

    def observe(self, paired: Paired[MotionGrid], expected: Array) -> None:
        grid = paired.item
        expected_sum = float(expected.sum())
        if max(expected_sum, float(grid.cells.sum())) < LEAST_MOTION:
            return
        self._frames.append((paired.time_ns, to_ns(grid.interval_s), grid.cells))
        self._skews_ns.append(paired.skew_ns)
        while self._frames[0][0] < paired.time_ns - WINDOW_NS:
            self._frames.popleft()
        if expected_sum > LEAST_MOTION:
            fit = float(np.minimum(expected, grid.cells).sum()) / expected_sum
            self._fits += (fit - self._fits) / FIT_FRAMES
            if self._settled and self._fits[0] < self._fits[1] / 3:
                self._look_again()
        self._until_search -= 1
        if self._until_search <= 0:
            self._search(paired)

    def _look_again(self) -> None:
        self._pause = self._until_search = float(FIRST_SEARCH)
        self._settled = False

    def _search(self, paired: Paired[MotionGrid]) -> None:
        horizon_ns = paired.time_ns - self.lag_ns
        proposed_ns = None
        skew_ns = int(np.median(self._skews_ns))
        if abs(self._learned_ns + skew_ns - self.lag_ns) > NOTABLE_SKEW_NS < abs(skew_ns):
            proposed_ns = int(np.clip(self._learned_ns + skew_ns, -MAX_LAG_NS, MAX_LAG_NS))
            horizon_ns = max(horizon_ns, paired.time_ns - proposed_ns)
        search = LagSearch(self._predictor, paired.timeline, list(self._frames), horizon_ns)
        verdict, lag_ns = search.run(self.lag_ns, self._learned_ns, proposed_ns)
        self._settled = verdict is Verdict.CONFIRMED
        if verdict is Verdict.CHANGED:
            self.lag_ns = without_negligible_lead(lag_ns)
            self.changes += 1
        growth = 4 if verdict is Verdict.CONFIRMED else 1.3
        self._pause = min(self._pause * growth, LONGEST_PAUSE)
        self._until_search = self._pause
