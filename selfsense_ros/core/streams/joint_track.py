"""Positions over time of joints that arrive together."""

from dataclasses import dataclass, replace

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import LONGEST_STEP_NS, SECOND_NS

KEPT_NS = 30 * SECOND_NS
MAX_ROWS = 2**16
EXCERPT_STEP_NS = 4_000_000


def short_way(change: Array, continuous: Array) -> Array:
    """Changes of position, those of continuous joints taken the short way round."""
    if not np.count_nonzero(continuous):
        return change
    return change - continuous * np.round(change / np.maximum(continuous, 1))


@dataclass
class JointTrack:
    """Rows in time order. A row of NaN keeps its neighbours from being interpolated."""

    columns: Array
    """Where its joints stand in a pose."""
    continuous: Array
    """A full turn, in its own unit, for each that has been seen to wrap round; else 0."""
    times_ns: Array
    received_ns: Array
    positions: Array
    length: int = 0

    @classmethod
    def empty(cls, columns: Array) -> "JointTrack":
        times_ns = np.zeros(64, np.int64)
        positions = np.zeros((len(times_ns), len(columns)))
        return cls(columns, np.zeros(len(columns)), times_ns, times_ns.copy(), positions)

    @property
    def end_ns(self) -> int:
        return int(self.times_ns[self.length - 1])

    def append(self, time_ns: int, received_ns: int, positions: Array | float) -> None:
        if self.length == len(self.times_ns):
            self._make_room()
        row = self.length
        self.times_ns[row] = time_ns
        self.received_ns[row] = received_ns
        self.positions[row] = positions
        self.length += 1

    def at(self, times_ns: Array) -> Array:
        """Interpolated positions, (times, joints); NaN outside the track and across its holes."""
        known_ns = self.times_ns[: self.length]
        before = known_ns.searchsorted(times_ns, "right") - 1
        after = known_ns.searchsorted(times_ns, "left")
        outside = (before < 0) | (after == self.length)
        after[outside] = before[outside] = 0
        start_ns, start = known_ns[before], self.positions.take(before, 0)
        share = (times_ns - start_ns) / np.maximum(known_ns[after] - start_ns, 1)
        share[outside] = np.nan
        change = short_way(self.positions.take(after, 0) - start, self.continuous)
        return start + share[:, None] * change

    def part(self, chosen: Array) -> "JointTrack":
        """A copy with only the `chosen` joints."""
        return JointTrack(
            self.columns[chosen],
            self.continuous[chosen],
            self.times_ns.copy(),
            self.received_ns.copy(),
            self.positions[:, chosen],
            self.length,
        )

    def excerpt(self, start_ns: int, end_ns: int) -> "JointTrack":
        """A compact copy that covers the span, thinned where samples are very dense."""
        first, last = self.times_ns[: self.length].searchsorted([start_ns, end_ns])
        rows = np.arange(max(first - 1, 0), min(last + 1, self.length))
        slots = self.times_ns[rows] // EXCERPT_STEP_NS
        holes = np.isnan(self.positions[rows, 0])
        kept = (np.diff(slots, prepend=slots[0] - 1) > 0) | holes | np.roll(holes, 1)
        kept[-1] = True
        rows = rows[kept]
        return replace(
            self,
            times_ns=self.times_ns[rows],
            received_ns=self.received_ns[rows],
            positions=self.positions[rows],
            length=len(rows),
        )

    def _make_room(self) -> None:
        # A gap counts as one step, since frames from before it may still need their joints.
        elapsed_ns = np.minimum(np.diff(self.times_ns), LONGEST_STEP_NS).cumsum()
        first = int(elapsed_ns.searchsorted(elapsed_ns[-1] - KEPT_NS))
        first = max(first - 1, self.length - MAX_ROWS, 0)
        self.length -= first
        rows = self.length + self.length // 2 + 64
        self.times_ns = np.resize(self.times_ns[first:], rows)
        self.received_ns = np.resize(self.received_ns[first:], rows)
        self.positions = np.resize(self.positions[first:], (rows, len(self.columns)))
