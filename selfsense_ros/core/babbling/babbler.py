"""The babbler: joint readings and a clock in, safe commands out."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.choreographer import Choreographer
from selfsense_ros.core.babbling.guard import Guard
from selfsense_ros.core.babbling.moves import STEP_S, Move, brake
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, JointSample

CLEAR_MOVEMENT = 0.25
"""The share of a joint's top speed from which its movement should show in the picture."""


class State(Enum):
    STOPPED = "stopped"
    BABBLING = "babbling"
    COVERED = "covered"
    STALE = "stale"
    BLOCKED = "blocked"


class Babbler:
    """Moves nothing until `start`, and after a stop of any kind waits for `start` again.

    Every command starts on arrival and ends at rest. The first starts from the measured pose and
    each later one from the end of the last, so that a joint which sags under load does not creep.
    """

    def __init__(self, ranges: Sequence[JointRange], settings: BabblingSettings) -> None:
        self.limits, self._settings = Limits(ranges), settings
        self._guard = Guard(self.limits, settings)
        self._choreographer = Choreographer(self.limits, settings)
        self.state, self.reason = State.STOPPED, "not started"
        self.moves = 0
        self._move, self._move_began_ns = Move(self.limits.posture[None]), 0
        self._origin, self._ticked_ns = self.limits.posture, 0
        self._until_covered = settings.until_covered and settings.strategy != "expressions"

    def add(self, sample: JointSample | MotionGrid) -> None:
        if isinstance(sample, JointSample):
            self._guard.add(sample)
        elif self.state is State.BABBLING and sample.interval_s > 0 and not sample.repeated:
            self._see(sample)

    def start(self, now_ns: int) -> None:
        if self.state is State.BABBLING:
            return
        if stale := self._guard.stale(now_ns):
            raise SelfsenseError(
                f"no fresh joint state for {', '.join(stale)}; check the topic and joint names"
            )
        if 0 <= self._elapsed_s(now_ns) < self._move.duration_s:
            raise SelfsenseError("the robot is still braking; start again in a moment")
        if self.state is State.COVERED:
            self._until_covered = False
        self._origin, self._ticked_ns = self._guard.pose.copy(), now_ns
        self._move, self._move_began_ns = Move(self._origin[None]), now_ns
        self._guard.forget_commands()
        self._choreographer.restart()
        self.state, self.reason = State.BABBLING, ""

    def stop(self, now_ns: int) -> Command | None:
        """The command that brings the robot to rest, if it is babbling."""
        if self.state is not State.BABBLING:
            return None
        return self._brake(State.STOPPED, "stopped on request", now_ns)

    def request(self, names: Sequence[str], positions: Array) -> None:
        """Go to this pose next, as near as the ranges allow. Joints left out stay put."""
        if unknown := [name for name in names if name not in self.limits.names]:
            raise SelfsenseError(f"no range for {', '.join(unknown)}; add it to `joints`")
        if len(positions) != len(names) or not np.isfinite(positions).all():
            raise SelfsenseError("a requested pose needs one finite position for each name")
        ramping = self._choreographer.ramping
        pose = (self.limits.posture if ramping else self._move.positions[-1]).copy()
        pose[[self.limits.names.index(name) for name in names]] = positions
        self._choreographer.request = np.clip(pose, self.limits.low, self.limits.high)

    def tick(self, now_ns: int) -> Command | None:
        """Call at 5 Hz or more, and send what it returns to the robot."""
        if self.state is not State.BABBLING:
            return None
        elapsed_s = self._elapsed_s(now_ns)
        went_back, self._ticked_ns = now_ns < self._ticked_ns, now_ns
        if went_back:
            self.state, self.reason = State.STALE, "the clock jumped back"
            return None
        if stale := self._guard.stale(now_ns):
            return self._brake(State.STALE, f"no fresh joint state for {', '.join(stale)}", now_ns)
        if astray := self._guard.astray(self._move.at(elapsed_s), now_ns):
            self.state, self.reason = State.BLOCKED, f"{', '.join(astray)} stopped following"
            return self._begin(self._let_go(), now_ns)
        rest_s = self._move.rest_s if self._choreographer.request is None else 0.0
        if elapsed_s < self._move.duration_s + rest_s:
            return None
        if self._until_covered and self._choreographer.coverage.covered:
            self.state, self.reason = State.COVERED, "more babbling would add few new poses"
            return None
        self.moves += 1
        return self._begin(self._choreographer.next_move(self._move.positions[-1]), now_ns)

    def _brake(self, state: State, reason: str, now_ns: int) -> Command:
        self.state, self.reason = state, reason
        return self._begin(brake(self._move, self._elapsed_s(now_ns), self.limits), now_ns)

    def _let_go(self) -> Move:
        """Hold the measured pose, so that no joint goes on pressing against an obstacle."""
        low = np.minimum(self.limits.low, self._origin)
        high = np.maximum(self.limits.high, self._origin)
        return Move(np.tile(np.clip(self._guard.pose, low, high), (2, 1)))

    def _begin(self, move: Move, now_ns: int) -> Command:
        self._move, self._move_began_ns = move, now_ns
        return Command(0, now_ns, self.limits.names, move.times_s, move.positions)

    def _see(self, grid: MotionGrid) -> None:
        elapsed_s = self._elapsed_s(grid.received_ns) - self._settings.following_delay_s / 4
        pose = self._move.at(elapsed_s)
        speeds = np.abs(pose - self._move.at(elapsed_s - STEP_S)) / STEP_S
        if np.max(speeds / self.limits.speed) >= CLEAR_MOVEMENT:
            self._choreographer.coverage.see(pose, float(grid.cells.mean()))

    def _elapsed_s(self, now_ns: int) -> float:
        return (now_ns - self._move_began_ns) / 1e9
