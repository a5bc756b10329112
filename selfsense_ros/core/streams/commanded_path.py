"""A trajectory's way through joint space, which a robot with its speed scaled down still keeps."""

from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.joint_history import Timeline

TOLERANCE_RAD = 0.02
SHORTEST_S = 0.3
"""A shorter command is one of a stream, and shows no path of its own."""
RECALLED_NS = 2 * SECOND_NS
POSES, WAYPOINTS = 16, 200


@dataclass(frozen=True)
class CommandedPath:
    columns: list[int]
    arrival_ns: int
    times_s: Array
    """From the arrival."""
    positions: Array

    def is_kept(self, timeline: Timeline, time_ns: int, radians: Array) -> bool:
        """Whether the joints have lately gone along it in order, and never ahead of time."""
        if self.times_s[-1] < SHORTEST_S:
            return False
        due_s = min((time_ns - self.arrival_ns) / SECOND_NS, self.times_s[-1])
        times_s = np.linspace(0, due_s, WAYPOINTS)
        unit = radians[self.columns]
        way = (
            np.column_stack([np.interp(times_s, self.times_s, x) for x in self.positions.T]) / unit
        )
        span_ns = min(time_ns - self.arrival_ns, RECALLED_NS)
        poses = timeline.poses(time_ns - np.linspace(span_ns, 0, POSES).astype(np.int64))
        tolerance = TOLERANCE_RAD + np.abs(np.diff(way, axis=0)).max() / 2
        reached = 0
        for near in np.abs(poses[:, None, self.columns] / unit - way).max(axis=2) < tolerance:
            if not near[reached:].any():
                return False
            reached += int(near[reached:].argmax())
        return True
