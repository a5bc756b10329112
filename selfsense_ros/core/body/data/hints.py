"""A user's clicks on frames, which say what is the robot and what is not."""

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

MAX_HINTS, MAX_CLICKS = 64, 64
STAMP_TOLERANCE_NS = 1000
"""Programs that hold JSON's numbers as doubles round a stamp by up to 128 ns."""

Clicks = tuple[tuple[FiniteFloat, FiniteFloat], ...]


class Hint(BaseModel):
    """Clicks are (x, y), in the camera's pixels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    stamp_ns: int = Field(ge=0, lt=2**63)
    robot: Clicks = Field(default=(), max_length=MAX_CLICKS)
    not_robot: Clicks = Field(default=(), max_length=MAX_CLICKS)
