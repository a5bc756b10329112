"""The babbler: joint readings and a clock in, safe commands out."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from itertools import compress

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.feedback import JointFeedback
from selfsense_ros.core.babbling.monitor import MoveMonitor
from selfsense_ros.core.babbling.motion_planner import MotionPlanner
from selfsense_ros.core.babbling.moves import STEP_S, Move, brake
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.samples import Command, JointSample

CLEAR_MOVEMENT = 0.25
"""The share of a joint's top speed from which its movement should show in the picture."""
STILL_S = 0.5
HOLDS = 3
"""A robot that presses against something can't show whether a hold has arrived."""


class State(Enum):
    STOPPED = "stopped"
    BABBLING = "babbling"
    COVERED = "covered"
    STALE = "stale"
    BLOCKED = "blocked"


class Babbler:
    """Moves nothing until `start`, and after a stop of any kind waits for `start` again.

    No command has a point at time 0, so the controller sets out from wherever the robot is. The
    first point is late enough to be reached within the speed limits from anywhere it may be.
    """

    def __init__(self, ranges: Sequence[JointRange], settings: BabblingSettings) -> None:
        self.limits, self._settings = Limits(ranges), settings
        self.feedback = JointFeedback(self.limits, settings)
        self._tolerance = self.limits.tolerance(settings.following_tolerance)
        self._planner = MotionPlanner(self.limits, settings)
        self.state, self.reason = State.STOPPED, "not started"
        self.moves = 0
        self._monitor: MoveMonitor | None = None
        """Of the latest command, until the robot is known to be at rest."""
        self._last_move: MoveMonitor | None = None
        """Of the latest command that was not a brake or a hold."""
        self._holds_left = self._ticked_ns = self._rest_from_ns = 0
        self._pressing = np.zeros(len(ranges), bool)
        self._until_covered = settings.until_covered and settings.strategy in ("coverage", "paper")

    @property
    def active(self) -> bool:
        """Whether it may yet send a command. After a stop it first sees the robot to rest."""
        return self.state is State.BABBLING or self._monitor is not None

    def add(self, sample: JointSample | MotionGrid) -> None:
        if isinstance(sample, JointSample):
            self.feedback.add(sample)
        elif self._monitor and sample.interval_s > 0 and not sample.repeated:
            self._see(self._monitor, sample)

    def start(self, now_ns: int) -> None:
        if self.state is State.BABBLING:
            return
        if stale := self._staleness(now_ns):
            raise SelfsenseError(f"{stale}; check the topic and joint names")
        if self.active:
            raise SelfsenseError("the robot is still braking; start again in a moment")
        if moving := self._named(self.feedback.moving(STILL_S)):
            raise SelfsenseError(
                f"{moving} is not still; start once it rests, or raise `joint_noise` if it does"
            )
        if self.state is State.COVERED:
            self._until_covered = False
        self._planner.restart()
        self.state, self.reason, self._ticked_ns = State.BABBLING, "", now_ns

    def stop(self, now_ns: int) -> Command | None:
        """The command that brings the robot to rest, unless it is about to rest anyway."""
        if self.state is not State.BABBLING:
            return None
        self.state, self.reason = State.STOPPED, "stopped on request"
        return self._brake(self._monitor, now_ns) if self._monitor else None

    def request(self, names: Sequence[str], positions: Array) -> None:
        """Go to this pose next, as near as the ranges allow. Joints left out stay put."""
        if unknown := [name for name in names if name not in self.limits.names]:
            raise SelfsenseError(f"no range for {', '.join(unknown)}; add it to `joints`")
        if len(positions) != len(names) or not np.isfinite(positions).all():
            raise SelfsenseError("a requested pose needs one finite position for each name")
        pose = self.limits.posture.copy()
        if self._monitor and not self._planner.ramping:
            pose = self._monitor.end.copy()
        pose[[self.limits.names.index(name) for name in names]] = positions
        self._planner.request = np.clip(pose, self.limits.low, self.limits.high)

    def tick(self, now_ns: int) -> Command | None:
        """Call at 5 Hz or more, and send what it returns to the robot."""
        monitor, babbling = self._monitor, self.state is State.BABBLING
        went_back, self._ticked_ns = now_ns < self._ticked_ns, now_ns
        if went_back or self.feedback.stale(now_ns).any():
            return self._give_up(went_back, now_ns)
        if monitor is None:
            return self._set_out(now_ns) if babbling else None
        monitor.update(now_ns)
        return self._babble(monitor, now_ns) if babbling else self._settle(monitor, now_ns)

    def _babble(self, monitor: MoveMonitor, now_ns: int) -> Command | None:
        if monitor.blocked.any():
            if not self._settings.joints_measured:
                self._planner.restart()
                return self._set_out(now_ns)
            self.state = State.BLOCKED
            self.reason = f"{self._named(monitor.blocked)} stopped following"
            return self._let_go(monitor, now_ns)
        if not monitor.finished:
            # A servo's usual lag is part of the rest, but not the time that a slow robot takes.
            lagged_ns = now_ns - to_ns(self._settings.following_delay_s)
            self._rest_from_ns = max(self._rest_from_ns, lagged_ns)
            return None
        rest_s = monitor.move.rest_s if self._planner.request is None else 0.0
        if now_ns < self._rest_from_ns + to_ns(rest_s):
            return None
        if self._until_covered and self._planner.coverage.covered:
            self.state, self.reason = State.COVERED, "more babbling would add few new poses"
            return None
        # From the last target, which the robot has reached, so that a sagging joint does not creep.
        return self._move_on(monitor.end, 0.0, now_ns)

    def _set_out(self, now_ns: int) -> Command:
        return self._move_on(self.feedback.pose.copy(), self.feedback.age_s(now_ns), now_ns)

    def _move_on(self, start: Array, unseen_s: float, now_ns: int) -> Command:
        self.moves += 1
        move = self._planner.next_move(start)
        lead_in_s = max(self._way_s(move.positions[1]), STEP_S) + unseen_s
        command = self._send(replace(move, lead_in_s=lead_in_s), now_ns)
        self._last_move = self._monitor
        return command

    def _give_up(self, went_back: bool, now_ns: int) -> Command | None:
        """Without readings or a clock there is nothing to go by."""
        command = None
        if self.state is State.BABBLING:
            self.state = State.STALE
            self.reason = "the clock jumped back" if went_back else self._staleness(now_ns)
            if self._monitor and not went_back:
                command = self._brake(self._monitor, now_ns)
        self._monitor, self._holds_left = None, 0
        return command

    def _brake(self, monitor: MoveMonitor, now_ns: int) -> Command | None:
        age_s, reached_s = self.feedback.age_s(now_ns), monitor.reached_s
        taken_s = (now_ns - monitor.began_ns) / SECOND_NS - age_s
        pace = min(reached_s / taken_s, 1.0) if taken_s > 0 else 0.0
        time_s, move = reached_s + pace * age_s, monitor.move
        here, velocity = move.at(time_s), pace * move.velocity(time_s)
        braking = brake(here, velocity, monitor.end, self.limits, self._settings.following_delay_s)
        if braking is None:
            return None
        lead_in_s = braking.lead_in_s + self._way_s(move.at(reached_s)) + age_s
        return self._send(replace(braking, lead_in_s=lead_in_s), now_ns)

    def _settle(self, monitor: MoveMonitor, now_ns: int) -> Command | None:
        """After a stop, see to it that the robot comes to rest without pressing on anything."""
        if self.state is not State.BLOCKED and self._last_move and self._last_move.strayed.any():
            self._monitor, self._holds_left = None, 0  # Something else has taken the robot over.
        elif self._holds_left:
            self._pressing |= monitor.blocked
            if now_ns < self._rest_from_ns:
                return None
            self._holds_left -= 1
            if self._holds_left:
                return self._hold(np.where(self._pressing, self.feedback.pose, monitor.end), now_ns)
            self._monitor = None
        elif (monitor.finished or monitor.blocked.any()) and not self.feedback.moving(
            STILL_S
        ).any():
            if not monitor.on_target.all():
                return self._let_go(monitor, now_ns)
            self._monitor = None
        return None

    def _let_go(self, monitor: MoveMonitor, now_ns: int) -> Command:
        self._holds_left, self._pressing = HOLDS, monitor.blocked.copy()
        return self._hold(self.feedback.pose, now_ns)

    def _hold(self, pose: Array, now_ns: int) -> Command:
        unseen_s = self.feedback.age_s(now_ns) + self._settings.following_delay_s
        move = Move(np.stack([pose, pose]), lead_in_s=max(self._way_s(pose) + unseen_s, STEP_S))
        return self._send(move, now_ns)

    def _send(self, move: Move, now_ns: int) -> Command:
        delay_s = self._settings.following_delay_s
        self._monitor = MoveMonitor(move, now_ns, self.feedback, self._tolerance, delay_s)
        self._rest_from_ns = now_ns + to_ns(move.duration_s)
        return Command(0, now_ns, self.limits.names, move.times_s[1:], move.positions[1:])

    def _way_s(self, pose: Array) -> float:
        return float(np.max(np.abs(pose - self.feedback.pose) / self.limits.speed))

    def _see(self, monitor: MoveMonitor, grid: MotionGrid) -> None:
        speeds = np.abs(monitor.move.velocity(monitor.reached_s))
        if not monitor.finished and np.max(speeds / self.limits.speed) >= CLEAR_MOVEMENT:
            self._planner.coverage.see(self.feedback.pose, float(grid.cells.mean()))

    def _staleness(self, now_ns: int) -> str:
        stale = self._named(self.feedback.stale(now_ns))
        return stale and f"no fresh joint state for {stale}"

    def _named(self, chosen: Array) -> str:
        return ", ".join(compress(self.limits.names, chosen))
