"""How far the robot has come along one move, judged from its joints and not from the clock."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.feedback import JointFeedback
from selfsense_ros.core.babbling.moves import Move, clip_between
from selfsense_ros.core.streams.clock import SECOND_NS

SLOWEST_PACE = 0.08
"""A controller may scale its speed down to a tenth."""


class MoveMonitor:
    """Each joint of a move goes one way only, so its travel tells the move's time."""

    def __init__(
        self, move: Move, began_ns: int, feedback: JointFeedback, tolerance: Array, delay_s: float
    ) -> None:
        self.move, self.began_ns = move, began_ns
        self._feedback, self._tolerance, self._delay_s = feedback, tolerance, delay_s
        start, self.end = move.positions[[0, -1]]
        self._direction = np.sign(self.end - start)
        self._times_s, self._planned = move.times_s, np.abs(move.positions - start).T
        self._leader = int(np.argmax(self._planned[:, -1] / feedback.noise))
        # Travel counts from the reading, so that a steady sag does not pass for a lag.
        self._origin = feedback.pose.copy()
        self._slack = 2 * np.abs(self._origin - start)
        """The travel that backlash or sag may swallow before a joint is seen to advance."""
        self._best = np.zeros(len(start))
        self._advanced_ns = np.full(len(start), began_ns)
        self.blocked = np.zeros(len(start), bool)
        self.finished = False

    @property
    def reached_s(self) -> float:
        """The time in the move at which the latest reading was due."""
        return float(self._time_of(self._travelled)[self._leader])

    @property
    def on_target(self) -> Array:
        return np.abs(self._feedback.pose - self.end) <= 2 * self._feedback.noise

    @property
    def strayed(self) -> Array:
        """Joints that are well off the way from the move's start to its end."""
        pose, start = self._feedback.pose, self.move.positions[0]
        return np.abs(pose - clip_between(pose, start, self.end)) > self._tolerance

    def update(self, now_ns: int) -> None:
        pose, noise, heard_ns = self._feedback.pose, self._feedback.noise, self._feedback.heard_ns
        travelled = self._travelled
        advanced = travelled > self._best + noise
        self._best[advanced], self._advanced_ns[advanced] = travelled[advanced], heard_ns[advanced]
        self._slack = np.maximum(self._slack, -2 * travelled)

        overdue_s = (heard_ns - self._advanced_ns) / SECOND_NS - self._delay_s
        stalled = overdue_s > 0
        if stalled.any():
            stalled &= (overdue_s > self._patience_s()) | self._left_behind()
        short = np.abs(pose - self.end) > self._tolerance
        self.blocked = self.strayed | (stalled & short)

        done = self.on_target | stalled | (travelled >= self._planned[:, -1] - 2 * noise)
        self.finished = bool(
            now_ns - self.began_ns >= round(self.move.duration_s * SECOND_NS)
            and done[self._leader]
            and (done | (overdue_s > 0)).all()
            and not short.any()
        )

    @property
    def _travelled(self) -> Array:
        return self._direction * (self._feedback.pose - self._origin)

    def _patience_s(self) -> Array:
        """How long each joint would need for its next visible advance at the slowest pace."""
        noise = self._feedback.noise
        due_s = self._time_of(np.maximum(self._best, self._slack) + 2 * noise)
        return (due_s - self._surely_reached_s()) / SLOWEST_PACE

    def _left_behind(self) -> Array:
        """Joints that the leading joint's travel shows to be long overdue."""
        due = self.move.at(self._surely_reached_s()[self._leader] - self._delay_s)
        return self._direction * (due - self._feedback.pose) > self._tolerance

    def _surely_reached_s(self) -> Array:
        return self._time_of(np.maximum(self._best - self._slack - self._feedback.noise, 0))

    def _time_of(self, travel: Array) -> Array:
        pairs = zip(travel, self._planned, strict=True)
        return np.array([np.interp(each, planned, self._times_s) for each, planned in pairs])
