"""The three inputs, as the core takes them from a bag or a live topic.

`stamp_ns` is the message's header stamp, untouched, and may be zero. `received_ns` is when it
arrived, on one clock for all inputs.
"""

from dataclasses import dataclass
from typing import TypeAlias

from selfsense_ros.core.arrays import Array, Image


@dataclass(frozen=True, slots=True)
class Frame:
    stamp_ns: int
    received_ns: int
    image: Image

    @property
    def time_ns(self) -> int:
        """The stamp that results carry: the image's own, or its arrival where that is zero."""
        return self.stamp_ns or self.received_ns


@dataclass(frozen=True, slots=True)
class JointSample:
    """One joint state message. It may name only some joints, and hold NaN or too few values."""

    stamp_ns: int
    received_ns: int
    names: tuple[str, ...]
    positions: Array


@dataclass(frozen=True, slots=True)
class Command:
    """A trajectory sent to the robot. A zero stamp means that it starts on arrival."""

    stamp_ns: int
    received_ns: int
    names: tuple[str, ...]
    times_s: Array
    """(points,), from the start."""
    positions: Array
    """(points, joints)."""


Sample: TypeAlias = Frame | JointSample | Command
