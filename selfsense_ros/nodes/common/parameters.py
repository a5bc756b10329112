"""Groups of `Settings` as described ROS parameters."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings
from selfsense_ros.io.config import parse_settings

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
MISSPELT_FROM = 0.75
LARGEST_INTEGER = 2**63 - 1


def read_settings(
    groups: Sequence[type[Settings]], values: Mapping[str, Any]
) -> dict[type[Settings], Settings]:
    """Each group takes the values that it has fields for.

    The first and last dot of a name mark nesting. Those between belong to a name like a joint's.
    """
    tree: dict[str, Any] = {}
    for name, value in values.items():
        parts = name.split(".")
        *parents, leaf = [parts[0], ".".join(parts[1:-1]), parts[-1]] if len(parts) > 3 else parts
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
            if not isinstance(branch, dict):
                raise SelfsenseError(f"{name!r} is not a setting: {parent!r} has no parts.")
        if value is not None:  # An empty list reaches a node as an unset parameter.
            branch[leaf] = value
    return {
        group: parse_settings(group, {key: tree[key] for key in group.model_fields if key in tree})
        for group in groups
    }


def foreign_names(groups: Sequence[type[Settings]], values: Mapping[str, Any]) -> list[str]:
    """The names that no group has, as a `/**` file brings. Near misses are refused."""
    known = [*ROS_OWN, *(name for group in groups for name in group.model_fields)]
    foreign = sorted({name.partition(".")[0] for name in values}.difference(known))
    for name in foreign:
        if nearest := difflib.get_close_matches(name, known, n=1, cutoff=MISSPELT_FROM):
            raise SelfsenseError(f"{name!r} is not a parameter; did you mean {nearest[0]!r}?")
    return foreign


def flatten(settings: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo]]:
    """The dotted name, value and field of each setting."""
    values = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, BaseModel):
            yield from flatten(value, f"{prefix}{name}.")
        elif isinstance(value, dict):
            for key, group in value.items():
                yield from flatten(group, f"{prefix}{name}.{key}.")
        else:
            yield prefix + name, None if values[name] == [] else values[name], field


def unit(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def bounds(field: FieldInfo) -> tuple[Any, Any]:
    low = next((rule.ge for rule in field.metadata if hasattr(rule, "ge")), None)
    high = next((rule.le for rule in field.metadata if hasattr(rule, "le")), None)
    return low, high


def describe(value: Any, field: FieldInfo, writable: bool) -> ParameterDescriptor:
    """Unset and writable parameters are typed dynamically, so that they take `10` for `10.0`."""
    descriptor = ParameterDescriptor(
        description=f"{field.description} ({unit(field)})" if unit(field) else field.description,
        read_only=not writable,
        dynamic_typing=writable or value is None,
    )
    low, high = bounds(field)
    if low is None and high is None:
        return descriptor
    low = -LARGEST_INTEGER if low is None else low
    high = LARGEST_INTEGER if high is None else high
    if isinstance(value, float):
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(low), to_value=float(high))
        ]
    elif isinstance(value, int):
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
