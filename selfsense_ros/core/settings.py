"""The base of every group of settings.

A setting is defined once, beside the code that it steers. ROS parameters, command options
and the reference page all derive from that definition.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def setting(
    default: Any,
    description: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
) -> Any:
    """Declare a field of a `Settings` group. `low` and `high` are inclusive."""
    return Field(
        default, description=description, ge=low, le=high, json_schema_extra={"unit": unit}
    )
