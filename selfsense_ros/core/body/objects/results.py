"""What the tracker knows after a frame. Lengths are in the camera's pixels."""

from dataclasses import dataclass
from enum import IntEnum


@dataclass(frozen=True, slots=True)
class Track:
    identity: int
    x: float
    y: float
    velocity_x: float
    velocity_y: float
    """Pixels a second, without the camera's own turning."""
    radius: float
    """Of a disc with the object's area."""
    uncertainty: float
    """Standard deviation of the position. It grows while the object is hidden."""
    hidden: bool


class Violation(IntEnum):
    DID_NOT_EMERGE = 0
    VANISHED = 1


@dataclass(frozen=True, slots=True)
class Surprise:
    """A hidden object is not where it should be, now that the place can be seen."""

    violation: Violation
    identity: int
    """Its track; 0 for an object that was never seen to move."""
    x: float
    y: float
    radius: float

    @property
    def description(self) -> str:
        subject = f"Object {self.identity}" if self.identity else "An object"
        if self.violation is Violation.DID_NOT_EMERGE:
            return f"{subject} did not come out from behind the body"
        return f"{subject} was gone when the body moved away"


@dataclass(frozen=True, slots=True)
class Objects:
    stamp_ns: int
    tracks: tuple[Track, ...] = ()
    surprises: tuple[Surprise, ...] = ()
    """Each is reported once, at the frame that settles it."""
    recent_surprises: tuple[Surprise, ...] = ()
    """Those of the last moments too, so that a picture can show them long enough to be seen."""
