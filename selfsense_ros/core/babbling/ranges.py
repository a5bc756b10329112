"""Where and how fast each joint may move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError

HELD_SCALE = 0.3
"""Stands in for the range of a held joint. Its defaults are then safe in metres too."""
CROSSING_S, FASTEST_DEFAULT = 3.0, 0.5
SPEED_UP_S = 0.5
USUAL_TOLERANCE = 0.15


@dataclass(frozen=True)
class JointRange:
    """In radians, or metres for a sliding joint. With `low == high` the joint is held there."""

    name: str
    low: float
    high: float
    max_speed: float | None = None
    max_acceleration: float | None = None
    start: float | None = None
    """The start posture; the middle of the range if None."""

    def __post_init__(self) -> None:
        numbers = (self.low, self.high, self.speed, self.acceleration, self.posture)
        if not all(map(math.isfinite, numbers)):
            raise SelfsenseError(f"joint {self.name!r} has a limit that is not a finite number")
        if self.low > self.high:
            raise SelfsenseError(
                f"joint {self.name!r} has low {self.low} above high {self.high}; swap them"
            )
        if not self.low <= self.posture <= self.high:
            raise SelfsenseError(
                f"joint {self.name!r} starts at {self.start}; "
                f"give a start between {self.low} and {self.high}"
            )
        if min(self.speed, self.acceleration) <= 0:
            raise SelfsenseError(
                f"joint {self.name!r} needs max_speed and max_acceleration above 0; "
                "to hold it still, make low and high equal"
            )

    @property
    def posture(self) -> float:
        return (self.low + self.high) / 2 if self.start is None else self.start

    @property
    def scale(self) -> float:
        """Defaults are shares of this, since the joint's unit is not known."""
        return self.high - self.low or HELD_SCALE

    @property
    def speed(self) -> float:
        return self._usual_speed if self.max_speed is None else self.max_speed

    @property
    def acceleration(self) -> float:
        usual = self._usual_speed / SPEED_UP_S
        return usual if self.max_acceleration is None else self.max_acceleration

    @property
    def _usual_speed(self) -> float:
        return min(self.scale / CROSSING_S, FASTEST_DEFAULT)


class Limits:
    """Joint ranges as arrays, in the order of `names`."""

    def __init__(self, ranges: Sequence[JointRange]) -> None:
        self.names = tuple(joint.name for joint in ranges)
        if len(set(self.names)) < len(self.names):
            raise SelfsenseError(f"a joint is listed twice in {list(self.names)}; list each once")
        self.low = np.array([joint.low for joint in ranges], float)
        self.high = np.array([joint.high for joint in ranges], float)
        self.speed = np.array([joint.speed for joint in ranges], float)
        self.acceleration = np.array([joint.acceleration for joint in ranges], float)
        self.posture = np.array([joint.posture for joint in ranges], float)
        self.scale = np.array([joint.scale for joint in ranges], float)
        self.span = self.high - self.low
        self.free = self.span > 0
        if not self.free.any():
            raise SelfsenseError("no joint may move; list at least one with low below high")

    def tolerance(self, given: float | None) -> Array:
        """How far each joint may be from its command."""
        if given is None:
            return np.minimum(USUAL_TOLERANCE, self.scale / 10)
        return np.minimum(given, np.where(self.free, self.span / 4, np.inf))
