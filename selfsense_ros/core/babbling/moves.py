"""Short moves that end at rest and keep within speed and acceleration limits."""

import math
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.ranges import Limits

STEP_S = 0.04
FEWEST_STEPS = 4


@dataclass(frozen=True)
class Move:
    positions: Array
    """(points, joints), `STEP_S` apart, from time 0."""
    rest_s: float = 0.0
    """How long to stay at the end."""

    @property
    def times_s(self) -> Array:
        return np.arange(len(self.positions)) * STEP_S

    @property
    def duration_s(self) -> float:
        return (len(self.positions) - 1) * STEP_S

    def at(self, time_s: float) -> Array:
        return np.array([np.interp(time_s, self.times_s, joint) for joint in self.positions.T])


def steps_in(duration_s: float) -> int:
    return max(int(duration_s / STEP_S + 1e-9), FEWEST_STEPS)


def progress_curves(steps: int, speeding_up: Array, slowing_down: Array) -> Array:
    """(steps + 1, joints), rising from 0 to 1 with a trapezoid of speed.

    `speeding_up` and `slowing_down` are the shares of the move that each joint spends on them.
    """
    middles = (np.arange(steps)[:, None] + 0.5) / steps
    speeds = np.minimum(np.minimum(middles / speeding_up, (1 - middles) / slowing_down), 1)
    travelled = np.cumsum(np.pad(speeds, ((1, 0), (0, 0))), axis=0)
    return travelled / travelled[-1]


def reach(curves: Array, limits: Limits) -> Array:
    """The farthest that each joint may go along its curve, from rest to rest."""
    speeds = np.diff(curves, axis=0) / STEP_S
    # The moves before and after this one may go the opposite way.
    changes = np.diff(speeds, axis=0, prepend=-speeds[:1], append=-speeds[-1:])
    accelerations = np.abs(changes) / STEP_S
    return np.minimum(
        limits.speed / speeds.max(axis=0), limits.acceleration / accelerations.max(axis=0)
    )


def along(curves: Array, start: Array, target: Array) -> Array:
    """Poses on the way. The clip only removes rounding, which could cross a limit."""
    path = start + curves * (target - start)
    path[-1] = target
    return np.clip(path, np.minimum(start, target), np.maximum(start, target))


def direct_path(start: Array, target: Array, limits: Limits, longest_s: float) -> Array:
    """A quick straight line to `target`, or as much of it as fits in `longest_s`."""
    distance = np.abs(target - start)
    going = distance > 0
    if not going.any():
        return np.stack([start, target])
    ramp_s = float(np.max((limits.speed / limits.acceleration)[going]))
    for steps in range(FEWEST_STEPS, steps_in(longest_s) + 1):
        ramp = np.array([min(ramp_s / (steps * STEP_S), 0.5)])
        curve = progress_curves(steps, ramp, ramp)
        excess = float(np.max(distance / reach(curve, limits)))
        if excess <= 1:
            return along(curve, start, target)
    return along(curve, start, start + (target - start) / excess)


def brake(move: Move, elapsed_s: float, limits: Limits) -> Move:
    """Leave `move` at `elapsed_s` and come to rest as soon as the acceleration limits allow."""
    here, end = move.at(elapsed_s), move.positions[-1]
    velocity = (here - move.at(elapsed_s - STEP_S)) / STEP_S
    loss = limits.acceleration * STEP_S
    steps = max(math.ceil(np.max(np.abs(velocity) / loss)), 1)
    speeds = np.maximum(np.abs(velocity) - np.arange(1, steps + 1)[:, None] * loss, 0)
    travelled = np.cumsum(np.pad(speeds, ((1, 0), (0, 0))), axis=0) * STEP_S
    path = here + np.sign(velocity) * travelled
    return Move(np.clip(path, np.minimum(here, end), np.maximum(here, end)))
