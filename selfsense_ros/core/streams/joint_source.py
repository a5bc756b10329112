"""Records joints that arrive together, minding loops, gaps, wraps and rival publishers."""

import copy
import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS, Step, StreamClock
from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.joint_track import JointTrack, short_way
from selfsense_ros.core.streams.samples import JointSample
from selfsense_ros.core.streams.units import FURTHEST, TURNS, radian_at

WRAPS = np.append(TURNS, 0)
"""A joint that goes further than a turn in any unit does not wrap."""
WRAPPING_SHARE = 0.84
"""Of a turn: a step this large is a wrap."""
JUMP, IMPOSSIBLE_SPEED = 0.1, 20.0
"""In radians, and radians a second, or their like in the joint's own unit."""
DISTRUST_NS = SECOND_NS


class JointSource:
    def __init__(self, columns: Array, faults: Faults, epoch: int, radians: Array | None) -> None:
        self.epoch = epoch
        """How many times its clock has jumped back."""
        self.track = JointTrack.empty(columns)
        self.earlier: JointTrack | None = None
        """The track of the epoch before, for frames that are still waiting."""
        self.epoch_received_ns = 0
        self.latest_received_ns = 0
        self.distrusted_until_ns: int | None = None
        self._faults = faults
        self._clock = StreamClock()
        self._latest = np.full(len(columns), np.nan)
        self._reach = np.zeros(len(columns))
        self._knows_units = radians is not None
        self._radians = np.ones(len(columns)) if radians is None else radians
        self._jump: tuple[Array, int] | None = None

    def add(self, sample: JointSample, positions: Array) -> None:
        """`positions` are those of this source's joints in `sample`."""
        previous_ns, received_ns = self._clock.time_ns, sample.received_ns
        step = self._clock.tick(sample.stamp_ns, received_ns)
        time_ns = self._clock.time_ns
        self.latest_received_ns = received_ns
        if step is Step.NEXT or step is Step.SAME:
            self._inspect(positions, abs(time_ns - previous_ns), sample.sole_source)
        elif step is Step.GAP:
            if previous_ns >= self.track.end_ns < time_ns - 1:
                self.track.append(time_ns - 1, received_ns, np.nan)
        else:
            self._restart(received_ns, looped=step is Step.BACK)
        self._latest = positions
        if self.track.length and time_ns <= self.track.end_ns:
            return
        if self.distrusted_until_ns is not None and time_ns > self.distrusted_until_ns:
            self.distrusted_until_ns = None
        trusted = self.distrusted_until_ns is None
        self.track.append(time_ns, received_ns, positions if trusted else np.nan)

    def part(self, chosen: Array) -> "JointSource":
        """A copy with only the `chosen` joints."""
        part = copy.copy(self)
        part.track = self.track.part(chosen)
        part.earlier = self.earlier and self.earlier.part(chosen)
        part._clock = copy.deepcopy(self._clock)
        part._latest = self._latest[chosen]
        part._reach = self._reach[chosen]
        part._radians = self._radians[chosen]
        part._jump = None
        return part

    def _restart(self, received_ns: int, looped: bool) -> None:
        if looped:
            self.epoch += 1
            self.earlier = self.track
            self.epoch_received_ns = received_ns
        continuous = self.track.continuous
        self.track = JointTrack.empty(self.track.columns)
        self.track.continuous = continuous
        self.distrusted_until_ns = self._jump = None

    def _inspect(self, positions: Array, step_ns: int, sole_source: bool) -> None:
        """Look for a wrap, two values at one time, or an impossibly fast jump there and back."""
        change = positions - self._latest
        earlier_jump, self._jump = self._jump, None
        scaled = change / self._radians
        if scaled.dot(scaled) < JUMP**2:
            return
        size = np.maximum(np.abs(positions), np.abs(self._latest))
        self._reach = np.maximum(self._reach, size)
        self._radians = np.maximum(self._radians, radian_at(self._reach))
        turns = WRAPS[FURTHEST.searchsorted(self._reach)]
        wraps = np.abs(np.abs(change) - turns) < (1 - WRAPPING_SHARE) * turns
        self.track.continuous = turns * (wraps | (self.track.continuous == turns))
        if sole_source:
            return
        # Jitter near zero in a fine unit looks like a rival in a coarse one, so assume the finest.
        radian = self._radians if self._knows_units else self._radians.max()
        change, size = short_way(change, self.track.continuous) / radian, size / radian
        jumped = np.abs(change) > JUMP + np.minimum(size / 4, math.pi) * (step_ns > 0)
        conflict = step_ns == 0 and jumped.any()
        if earlier_jump is not None:
            earlier_change, earlier_step_ns = earlier_jump
            returned = np.abs(change + earlier_change) < np.abs(change) / 4
            possible = IMPOSSIBLE_SPEED * min(step_ns, earlier_step_ns) / SECOND_NS
            conflict |= (jumped & returned & (np.abs(change) > possible)).any()
        self._jump = change, step_ns
        if conflict:
            self._faults[Fault.CONFLICTING_JOINT_STATES] += 1
            self.distrusted_until_ns = self._clock.time_ns + DISTRUST_NS
