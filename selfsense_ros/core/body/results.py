"""What each of the four body stages hands to the next. Each has a message of the same name."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from selfsense_ros.core.arrays import Array, Image

GRID_SHAPE = (20, 20)

Cause = Literal["", "visitor", "uncommanded", "mismatch", "shaken"]


@dataclass(frozen=True, slots=True)
class MotionGrid:
    stamp_ns: int
    """The frame's `time_ns`."""
    received_ns: int
    cells: Array
    """float32, `GRID_SHAPE`: the share of each cell's pixels that changed."""
    interval_s: float
    """Time since the frame that this one was compared with; 0 at the start and after a gap."""
    repeated: bool
    """The camera sent the previous picture again."""
    stamped: bool = True
    """False when the image's stamp was zero, so that `stamp_ns` is its arrival."""
    unchanged: bool = False
    """Not even noise tells the picture from the one before."""
    blind: str = ""
    """Why the picture shows nothing; empty if it shows something."""


class Commanded(IntEnum):
    UNKNOWN = 0
    YES = 1
    NO = 2


@dataclass(frozen=True, slots=True)
class Expectation:
    """What a forward model expects to see for one pose and movement."""

    grid: Array
    """float32, `GRID_SHAPE`: the motion that the movement should cause."""
    body: Array
    """uint8, coarse: the chance that the body covers each pixel. Empty for `paper`."""
    look: Image
    """The body's colours, at the size of `body`."""
    uncertainty: float
    """Distance from the learned poses; above 1 the model can't judge."""
    camera_rotation: Array
    """Rotation vector (rad) of the camera from its reference view, in its optical frame."""


@dataclass(frozen=True, slots=True)
class Prediction:
    stamp_ns: int
    known: bool
    reason: str
    """Why the frame can't be judged; empty when it can."""
    lag_s: float
    pose: Array
    """The model's joints when the frame was taken. Empty if they or the camera have failed."""
    movement: Array
    """Their change since the frame that the motion grid compared with."""
    commanded: Commanded
    """`NO` when the joints moved in a way that no command asked for."""
    expected: Expectation | None
    """None exactly when `pose` is empty."""


@dataclass(frozen=True, slots=True)
class Calibration:
    """How `agency` turns a model's evidence into a verdict."""

    smoothing_s: float
    """Time constant of the running mean of evidence that makes the score; 0 for none."""
    threshold: float
    slope: float
    intercept: float
    """The log-odds of an external cause are `slope * score + intercept`."""


@dataclass(frozen=True, slots=True)
class Residual:
    stamp_ns: int
    known: bool
    reason: str
    cells: Array
    """float32, `GRID_SHAPE`: the motion left after attenuation."""
    prediction_error: float
    """The paper's e."""
    evidence: float
    """Finite; higher means more surely something else moves."""
    calibration: Calibration
    cause: Cause = "visitor"
    """What the evidence points to, should it be enough."""
    present: bool = False
    """Something that came by itself is in the zone, moving or not."""


@dataclass(frozen=True, slots=True)
class Agency:
    stamp_ns: int
    known: bool
    reason: str
    external: bool
    external_score: float
    p_external: float
    prediction_error: float
    cause: Cause = ""
    """Empty unless `external`."""
    present: bool = False

    @property
    def clear(self) -> bool:
        return self.known and not self.present
