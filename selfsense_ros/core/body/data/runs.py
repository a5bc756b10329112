"""A bounded sample of a recording: runs of consecutive frames, spread evenly over it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.joint_history import Timeline
from selfsense_ros.core.streams.pairing import MAX_LAG_NS

MAX_FRAMES = 2400
RUN_FRAMES = 60
RUN_NS = 15 * SECOND_NS
IDLE_WEIGHT = 0.1
"""How much a frame in which nothing moves counts when runs are spread."""


@dataclass
class Run:
    recording: int
    timeline: Timeline
    follows: bool
    """Its first grid compares with the last frame of the run recorded before it."""
    number: int = 0
    images: list[Image] = field(default_factory=list)
    grids: list[MotionGrid] = field(default_factory=list)
    times_ns: list[int] = field(default_factory=list)
    details: list[Array | None] = field(default_factory=list)
    pinned: bool = False
    """It holds a frame that the user has marked."""

    @property
    def is_full(self) -> bool:
        return len(self.grids) >= RUN_FRAMES or self.times_ns[-1] - self.times_ns[0] >= RUN_NS

    @cached_property
    def intervals_ns(self) -> Array:
        return np.array([to_ns(grid.interval_s) for grid in self.grids])

    def movements(self, lag_ns: int, joint_count: int) -> tuple[Array, Array]:
        """Poses and movements, each (frames, joints), with NaN for stale joints."""
        ends_ns = np.array(self.times_ns) - lag_ns
        timeline = Timeline(self.timeline.tracks, joint_count)
        return timeline.movements(ends_ns - self.intervals_ns, ends_ns)


class RunSample:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._places: list[float] = []
        self._activity = 0.0
        self._offered = 0

    def add(self, run: Run) -> None:
        start_ns = run.times_ns[0] - to_ns(run.grids[0].interval_s)
        run.timeline = run.timeline.excerpt(start_ns - MAX_LAG_NS, run.times_ns[-1] + MAX_LAG_NS)
        run.number = self._offered
        self._offered += 1
        self._activity += sum(1 if grid.cells.any() else IDLE_WEIGHT for grid in run.grids)
        self.runs.append(run)
        self._places.append(self._activity)
        while sum(len(kept.grids) for kept in self.runs) > MAX_FRAMES:
            places = np.array(self._places)
            pinned = np.array([kept.pinned for kept in self.runs[1:-1]])
            most_crowded = int(np.lexsort((places[2:] - places[:-2], pinned))[0]) + 1
            del self.runs[most_crowded], self._places[most_crowded]
