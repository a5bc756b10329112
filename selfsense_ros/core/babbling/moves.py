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
    """(points, joints), from time 0."""
    rest_s: float = 0.0
    """How long to stay at the end."""
    lead_in_s: float = STEP_S
    """The time from the first point to the second. The others are `STEP_S` apart."""

    @property
    def times_s(self) -> Array:
        times_s = np.arange(len(self.positions)) * STEP_S
        times_s[1:] += self.lead_in_s - STEP_S
        return times_s

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def at(self, time_s: float) -> Array:
        return interpolate(time_s, self.times_s, self.positions)

    def velocity(self, time_s: float) -> Array:
        return (self.at(time_s) - self.at(time_s - STEP_S)) / STEP_S


def interpolate(time_s: float | Array, times_s: Array, positions: Array) -> Array:
    return np.transpose([np.interp(time_s, times_s, joint) for joint in positions.T])


def clip_between(values: Array, *places: Array, margin: float | Array = 0.0) -> Array:
    """Each joint's value, kept to the span of its `places`."""
    return np.clip(values, np.min(places, axis=0) - margin, np.max(places, axis=0) + margin)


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
    return clip_between(path, start, target)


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


def brake(here: Array, velocity: Array, end: Array, limits: Limits, delay_s: float) -> Move | None:
    """Leave a move to `end` and come to rest within the acceleration limits.

    The robot may be up to `delay_s` further on when it hears of this. So it first coasts, just
    long enough to need no more than its speed limit from there. None if the move ends sooner.
    """
    speed, room = np.abs(velocity), np.abs(end - here)
    overrun = np.minimum(room, limits.speed * delay_s)
    coast_s = max(float(np.max(overrun / (limits.speed + speed))), STEP_S)
    loss = limits.acceleration * STEP_S
    steps = np.arange(1, math.ceil(np.max(speed / loss)) + 1)[:, None]
    strides = [0 * speed, speed * coast_s, *np.maximum(speed - steps * loss, 0) * STEP_S]
    travelled = np.cumsum(strides, axis=0)
    if ((travelled[-1] > room) & (speed > loss)).any():
        return None
    path = here + np.sign(velocity) * travelled
    return Move(clip_between(path, here, end), lead_in_s=coast_s)
