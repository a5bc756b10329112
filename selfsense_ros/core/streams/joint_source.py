"""Records joints that arrive together, minding loops, gaps, wraps and rival publishers."""

import copy
import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS, Step, StreamClock
from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.track import TURN, Track, short_way

JUMP = 0.1
WRAP_TOLERANCE = 1.0
IMPOSSIBLE_SPEED = 20.0
DISTRUST_NS = SECOND_NS


class JointSource:
    def __init__(self, columns: Array, faults: Faults, epoch: int) -> None:
        self.epoch = epoch
        """How many times its clock has jumped back."""
        self.track = Track.empty(columns)
        self.earlier: Track | None = None
        """The track of the epoch before, for frames that are still waiting."""
        self.epoch_received_ns = 0
        self.latest_received_ns = 0
        self.distrusted_until_ns: int | None = None
        self._faults = faults
        self._clock = StreamClock()
        self._latest = np.full(len(columns), np.nan)
        self._jump: tuple[Array, int] | None = None

    def add(self, stamp_ns: int, received_ns: int, positions: Array) -> None:
        previous_ns = self._clock.time_ns
        step = self._clock.tick(stamp_ns, received_ns)
        time_ns = self._clock.time_ns
        self.latest_received_ns = received_ns
        if step is Step.NEXT or step is Step.SAME:
            self._inspect(positions, abs(time_ns - previous_ns))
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
        part._jump = None
        return part

    def _restart(self, received_ns: int, looped: bool) -> None:
        if looped:
            self.epoch += 1
            self.earlier = self.track
            self.epoch_received_ns = received_ns
        continuous = self.track.continuous
        self.track = Track.empty(self.track.columns)
        self.track.continuous = continuous
        self.distrusted_until_ns = self._jump = None

    def _inspect(self, positions: Array, step_ns: int) -> None:
        """Look for a wrap, two values at one time, or an impossibly fast jump there and back."""
        change = positions - self._latest
        earlier_jump, self._jump = self._jump, None
        if change.dot(change) < JUMP**2:
            return
        size = np.maximum(np.abs(positions), np.abs(self._latest))
        wraps = (np.abs(np.abs(change) - TURN + WRAP_TOLERANCE / 2) < WRAP_TOLERANCE / 2 + 0.01) & (
            size < TURN + 0.01
        )
        self.track.continuous |= wraps
        change = short_way(change, self.track.continuous)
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
