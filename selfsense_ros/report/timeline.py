"""Verdicts over time, and the shapes of their chart."""

from array import array
from typing import NamedTuple, get_args

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import Agency, Cause

CHART_COLUMNS = 1200
SAME_EVENT_S = 0.5
PAUSE_S = 1.0
CAUSE_CODES = get_args(Cause)


class Span(NamedTuple):
    start_s: float
    end_s: float
    peak: float
    cause: Cause
    """That of most of its frames."""


class VerdictLog:
    def __init__(self) -> None:
        self._values = array("d")

    def add(self, time_s: float, agency: Agency, holding: bool) -> None:
        flags = agency.known, agency.external, agency.present, holding
        self._values.extend(
            (time_s, agency.external_score, CAUSE_CODES.index(agency.cause), *flags)
        )

    def chart(self, threshold: float | None) -> "Chart":
        return Chart(np.array(self._values).reshape(-1, 7), threshold)


class Chart:
    """Positions are in percent of the plot, from its top left."""

    def __init__(self, rows: Array, threshold: float | None) -> None:
        self._times_s, self._scores = rows[:, 0], rows[:, 1]
        self._causes = rows[:, 2].astype(int)
        self._known, external, present, holding = rows[:, 3:].T > 0
        self._step_s = float(np.median(np.diff(self._times_s))) if len(rows) > 1 else 1.0
        self.threshold = threshold
        self.frames = len(rows)
        self.duration_s = max(self._times_s[-1] + self._step_s, 1e-3)
        self.known_share, self.external_share = self._known.mean(), external.mean()
        self.events = self._spans(external, SAME_EVENT_S)
        self.present_share = present.mean()
        self.present = self._spans(present, SAME_EVENT_S)
        self.holding = self._spans(holding, SAME_EVENT_S)
        self.unknown = self._spans(~self._known, self.duration_s / CHART_COLUMNS)

        # A few huge scores must not flatten what happens near the threshold.
        judged = self._scores[self._known] if self._known.any() else np.zeros(1)
        self._low = min(judged.min(), threshold or 0.0, 0.0)
        high = max(np.quantile(judged, 0.99), self._low + 1.5 * ((threshold or 0.0) - self._low))
        self._range = 1.05 * (high - self._low) or 1.0
        self.time_ticks = _ticks(0, self.duration_s, 10, (1, 2, 5, 10, 15, 30, 60, 120, 300, 600))
        self.score_ticks = _ticks(self._low, self._low + self._range, 5)

    def x(self, time_s: float) -> float:
        return round(100 * time_s / self.duration_s, 3)

    def y(self, score: float) -> float:
        return round(max(100 - 100 * (score - self._low) / self._range, 0), 2)

    def path(self) -> str:
        """SVG path data: each column's highest score, broken where nothing was judged."""
        times_s, scores = self._times_s[self._known], self._scores[self._known]
        columns = (times_s / self.duration_s * CHART_COLUMNS).astype(int)
        starts = np.flatnonzero(np.diff(columns, prepend=-1))
        longest_s = max(PAUSE_S, 2.5 * self._step_s, 2.5 * self.duration_s / CHART_COLUMNS)
        breaks = np.diff(times_s[starts], prepend=-np.inf) > longest_s
        points = zip(breaks, times_s[starts], np.maximum.reduceat(scores, starts), strict=True)
        return "".join(f"{'M' if new else 'L'}{self.x(t)} {self.y(s)}" for new, t, s in points)

    def _spans(self, flags: Array, join_s: float) -> list[Span]:
        times_s, scores = self._times_s[flags], self._scores[flags]
        starts = np.flatnonzero(np.diff(times_s, prepend=-np.inf) > join_s + 1.5 * self._step_s)
        ends_s = np.maximum.reduceat(times_s, starts) + self._step_s
        votes = np.add.reduceat(np.eye(len(CAUSE_CODES))[self._causes[flags]], starts)
        causes = [CAUSE_CODES[code] for code in votes.argmax(axis=1)]
        return list(map(Span, times_s[starts], ends_s, np.maximum.reduceat(scores, starts), causes))


def _ticks(low: float, high: float, most: int, steps: tuple[float, ...] = ()) -> Array:
    least = (high - low) / most
    decade = 10.0 ** np.floor(np.log10(least))
    step = next(each for each in (*steps, *(decade * np.array([1, 2, 5, 10]))) if each >= least)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
