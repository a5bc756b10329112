"""Trajectories as a stream of positions: the one way in which an adapter moves a robot."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.feedback import JointFeedback
from selfsense_ros.core.babbling.moves import clip_between, interpolate
from selfsense_ros.core.babbling.ranges import Limits
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Command

STEP_IN_NOISE = 4.5
"""How far a target may get from a robot that stands still: enough to see whether it responds."""
LONGEST_TICK = 1.5
"""In periods. After a longer hold-up the trajectory is late, rather than the robot jerked."""


class Follower:
    """Keeps every target within the ranges and speed limits, and near the robot.

    A trajectory sets out from the last target, or from a robot that stands away from it, and
    its clock waits whenever the robot falls behind.
    """

    def __init__(
        self, limits: Limits, feedback: JointFeedback, period_s: float, response_s: float
    ) -> None:
        """A robot that has stood still for `response_s` may not be getting its targets."""
        self._limits, self._feedback = limits, feedback
        self._period_s, self._response_s = period_s, response_s
        self._step = STEP_IN_NOISE * feedback.noise
        self._lead = limits.tolerance(None) + 2 * response_s * limits.speed
        self.reset()

    def reset(self) -> None:
        """Drop the trajectory, and assume nothing of where the robot was last sent."""
        self.moving = False
        self._target: Array | None = None
        self._sag = np.zeros(len(self._limits.names))

    def follow(self, command: Command) -> None:
        """Replace the trajectory. Joints that it omits stay where they are."""
        names, pose = self._limits.names, self._feedback.pose
        if unknown := [name for name in command.names if name not in names]:
            raise SelfsenseError(f"there is no joint {', '.join(unknown)}; check the name")
        if not np.isfinite(command.positions).all() or (np.diff(command.times_s) <= 0).any():
            raise SelfsenseError("a trajectory needs finite positions at increasing times")
        wait_ns = command.stamp_ns and command.stamp_ns - command.received_ns
        times_s = command.times_s + wait_ns / SECOND_NS
        if not len(times_s) or times_s[-1] < 0:
            raise SelfsenseError("a trajectory is empty or over; stamp it zero to start it now")
        if np.isnan(pose).any():
            raise SelfsenseError("the robot's pose is not known yet")
        here = pose.copy() if self._target is None else self._target
        if not self._responding:
            here = np.where(np.abs(here - pose) <= self._step, here, pose)
        path = np.tile(here, (len(times_s), 1))
        path[:, [names.index(name) for name in command.names]] = command.positions
        path, times_s = path[times_s >= 0], times_s[times_s >= 0]
        way = np.abs(path[0] - clip_between(path[0], here, pose))
        if (way > self._limits.speed * times_s[0] + self._step).any():
            raise SelfsenseError("a trajectory starts far from the robot; give it more time")
        if not self.moving and not self._responding:
            self._sag = here - pose
        self._times_s, self._path = np.r_[0, times_s], np.vstack([here, path])
        self._target, self._first_pose, self.moving = here, pose.copy(), True
        self._time_s, self._ticked_ns = 0.0, command.received_ns

    def take(self, now_ns: int) -> Array | None:
        """The next targets, or None once the last have been given."""
        if not self.moving or self._target is None:
            return None
        tick_s = np.clip((now_ns - self._ticked_ns) / SECOND_NS, 0, LONGEST_TICK * self._period_s)
        limits, pose, self._ticked_ns = self._limits, self._feedback.pose, now_ns

        planned = interpolate(self._time_s + tick_s, self._times_s, self._path)
        lead = self._lead if self._responding else self._step
        near = clip_between(planned, pose, pose + self._sag, margin=lead)
        # Never back past the start, or a sagging joint would sink after its own reading.
        wanted = clip_between(near, self._first_pose + self._sag, planned)
        if on_time := np.array_equal(wanted, planned):
            self._time_s += tick_s
        elif self._feedback.stale(now_ns).any():
            self.moving = False  # Or it would go on whenever the readings come back.
            return None
        # A joint outside its range may stay where it is, or come closer.
        wanted = clip_between(wanted, limits.low, limits.high, self._target, pose)
        self._target = clip_between(wanted, self._target, margin=limits.speed * tick_s)
        arrived = on_time and np.array_equal(self._target, wanted)
        self.moving = not arrived or self._time_s < self._times_s[-1]
        return self._target

    @property
    def _responding(self) -> bool:
        return bool(self._feedback.moving(self._response_s).any())
