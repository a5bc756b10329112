"""Where and how fast each joint may move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.errors import SelfsenseError


@dataclass(frozen=True)
class JointRange:
    """In radians, or metres for a sliding joint. With `low == high` the joint is held there."""

    name: str
    low: float
    high: float
    max_speed: float = 0.5
    max_acceleration: float = 1.0
    start: float | None = None
    """The start posture; the middle of the range if None."""

    def __post_init__(self) -> None:
        numbers = (self.low, self.high, self.max_speed, self.max_acceleration, self.posture)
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
        if min(self.max_speed, self.max_acceleration) <= 0:
            raise SelfsenseError(
                f"joint {self.name!r} needs max_speed and max_acceleration above 0; "
                "to hold it still, make low and high equal"
            )

    @property
    def posture(self) -> float:
        return (self.low + self.high) / 2 if self.start is None else self.start


class Limits:
    """Joint ranges as arrays, in the order of `names`."""

    def __init__(self, ranges: Sequence[JointRange]) -> None:
        self.names = tuple(joint.name for joint in ranges)
        if len(set(self.names)) < len(self.names):
            raise SelfsenseError(f"a joint is listed twice in {list(self.names)}; list each once")
        self.low = np.array([joint.low for joint in ranges], float)
        self.high = np.array([joint.high for joint in ranges], float)
        self.speed = np.array([joint.max_speed for joint in ranges], float)
        self.acceleration = np.array([joint.max_acceleration for joint in ranges], float)
        self.posture = np.array([joint.posture for joint in ranges], float)
        self.span = self.high - self.low
        self.free = self.span > 0
        if not self.free.any():
            raise SelfsenseError("no joint may move; list at least one with low below high")
