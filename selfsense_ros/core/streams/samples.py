"""The three inputs, as the core takes them from a recording or a live topic.

`stamp_ns` is the message's header stamp, untouched, and may be zero. `received_ns` is when it
arrived, on one clock for all inputs.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2

from selfsense_ros.core.arrays import Array, Image

REDUCED_PIXELS = 320 * 240


@dataclass(frozen=True)
class Frame:
    stamp_ns: int
    received_ns: int
    image: Image
    episode: int = 0
    """In a data set; a bag is episode 0."""
    number: int = 0
    """The frame's place in its episode, from 0."""

    @property
    def time_ns(self) -> int:
        """The stamp that results carry: the image's own, or its arrival where that is zero."""
        return self.stamp_ns or self.received_ns

    @cached_property
    def reduced(self) -> Image:
        """Halved as far as any stage can do without, once for all of them."""
        image = self.image
        while image.shape[0] * image.shape[1] >= 4 * REDUCED_PIXELS and min(image.shape[:2]) > 1:
            image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
        return image


@dataclass(frozen=True, slots=True)
class JointSample:
    """One joint state message. It may name only some joints, and hold NaN or too few values."""

    stamp_ns: int
    received_ns: int
    names: tuple[str, ...]
    positions: Array
    sole_source: bool = False
    """Nothing else gives these joints, as in a data set, so no jump is a rival publisher's."""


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


@dataclass(frozen=True, slots=True)
class Setpoint(Command):
    """Where a controller is steering its joints at the stamp: one point, at time zero."""


Sample = Frame | JointSample | Command
