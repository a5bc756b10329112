"""Settings from YAML files and other mappings, with mistakes named."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from selfsense_ros.core.errors import SelfsenseError

MAX_CONFIG_BYTES = 1 << 18


def load_settings[Group: BaseModel](path: Path | str, group: type[Group]) -> Group:
    return parse_settings(group, read_yaml(path), f"{path}: ")


def read_yaml(path: Path | str) -> dict[str, Any]:
    path = Path(path)
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise SelfsenseError(f"{path} is too large for settings; check that it is the right file.")
    try:
        values = YAML(typ="safe").load(path.read_bytes())
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise SelfsenseError(f"{place}: {problem}; save it as valid YAML in UTF-8.") from error
    if not isinstance(values, dict | None):
        raise SelfsenseError(f"{path} holds no settings; write them as lines of `name: value`.")
    return values or {}


def parse_settings[Group: BaseModel](
    group: type[Group], values: Mapping[str, Any], prefix: str = ""
) -> Group:
    """`prefix` starts any error message, to say where the values came from."""
    try:
        return group.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the more useful of the two.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            nearest = _nearest_key(group, first["loc"])
            problem = f"{key!r} is not a setting; did you mean {nearest!r}?"
        else:
            given = (
                f" (given {first['input']!r})"
                if isinstance(first["input"], str | int | float)
                else ""
            )
            problem = f"{key}{given}: {first['msg']}." if key else f"{first['msg']}."
        raise SelfsenseError(prefix + problem) from error


def nested_group(annotation: Any) -> type[BaseModel] | None:
    """The group that a field holds, alone or in a container."""
    if inner := get_args(annotation):
        return next(filter(None, map(nested_group, inner)), None)
    is_group = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_group else None


def _nearest_key(group: type[BaseModel], place: Sequence[int | str]) -> str:
    *parents, name = map(str, place)
    for parent in parents:
        if field := group.model_fields.get(parent):
            group = nested_group(field.annotation) or group
    (nearest,) = difflib.get_close_matches(name, _keys(group), n=1, cutoff=0)
    return ".".join([*parents, nearest])


def _keys(group: type[BaseModel]) -> list[str]:
    keys = list(group.model_fields)
    for name, field in group.model_fields.items():
        if not get_args(field.annotation) and (inner := nested_group(field.annotation)):
            keys += [f"{name}.{key}" for key in _keys(inner)]
    return keys
