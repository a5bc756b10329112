"""Options that several commands share, and options made from groups of settings."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from selfsense_ros.io.config import nested_group, parse_settings, read_yaml
from selfsense_ros.io.lerobot.limits import MAX_EPISODES

PATH = click.Path(path_type=Path)

force_option = click.option("--force", is_flag=True, help="Replace the output if it exists.")
image_option = click.option(
    "--image", metavar="TOPIC", help="The camera's topic or feature, where there are several."
)
joints_option = click.option(
    "--joints",
    metavar="TOPIC",
    multiple=True,
    help="The joint state topic or feature, where there are several. Repeat it to merge them.",
)
config_option = click.option(
    "--config", type=PATH, metavar="YAML", help="A file of settings. Options override it."
)


def split_names(text: str) -> list[str]:
    """Names separated by commas."""
    return [name for part in text.split(",") if (name := part.strip())]


def episode_numbers(text: str) -> set[int]:
    """Numbers and inclusive ranges, separated by commas."""
    numbers: set[int] = set()
    for part in split_names(text) or [text]:
        match = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", part)
        if not match or (last := int(match[2] or match[1])) < int(match[1]):
            raise ValueError(f"{part!r} is neither a number nor a rising range such as 10-19.")
        if last >= MAX_EPISODES:
            raise ValueError(f"{last} is past the limit of {MAX_EPISODES:,} episodes.")
        numbers.update(range(int(match[1]), last + 1))
    return numbers


episodes_option = click.option(
    "--episodes",
    type=episode_numbers,
    metavar="0,3,10-19",
    help="The episodes of a LeRobot data set.  [default: all that are there]",
)


def settings_options(*groups: type[BaseModel], exclude: Collection[str] = ()) -> Callable[..., Any]:
    """Give a command an option for each setting; `chosen_settings` takes what they receive.

    Nested groups get none, and are set through `config_option`.
    """
    fields = {name: field for group in groups[::-1] for name, field in group.model_fields.items()}
    names = dict.fromkeys(name for group in groups for name in group.model_fields)

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            if name not in exclude and not nested_group(fields[name].annotation):
                command = _option(name, fields[name])(command)
        return command

    return decorate


def chosen_settings[Group: BaseModel](
    group: type[Group], options: Mapping[str, Any], config: Path | None = None
) -> Group:
    """The defaults, overridden by the `config` file and then by the options that were given."""
    values = read_yaml(config) if config else {}
    if config:
        parse_settings(group, values, f"{config}: ")
    given = {name: value for name, value in options.items() if value is not None}
    return parse_settings(group, values | given)


def _option(name: str, field: FieldInfo) -> Callable[..., Any]:
    flag = name.replace("_", "-")
    default = field.get_default(call_default_factory=True)
    extra = field.json_schema_extra
    unit = extra.get("unit") if isinstance(extra, dict) else ""
    shown = ",".join(map(str, default)) if isinstance(default, tuple | list) else default
    text = field.description or ""
    if shown not in (None, ""):
        text += f"  [default: {shown}{f' {unit}' if unit else ''}]"

    kind: Any = field.annotation
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}", name, default=None, help=text)
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind))
    elif isinstance(default, tuple | list) or get_origin(kind) in (tuple, list):
        return click.option(f"--{flag}", name, type=split_names, metavar="A,B,...", help=text)
    elif kind not in (int, float):
        kind = str
    return click.option(f"--{flag}", name, type=kind, help=text)
