"""Prints docs/nodes.md, with everything below its marker made afresh from the nodes."""

import importlib
import inspect
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from selfsense_ros.io.config import nested_group
from selfsense_ros.nodes.common.base import NodeSettings
from selfsense_ros.nodes.common.parameters import bounds, unit

ROOT = Path(__file__).resolve().parents[1]
MARKER = "<!-- The rest is written by `make docs`. -->\n"


def node_classes() -> Iterator[tuple[str, Any]]:
    for path in sorted((ROOT / "selfsense_ros").rglob("*.py")):
        if re.search("^NODE = ", path.read_text(encoding="utf-8"), re.MULTILINE):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            yield path.stem, importlib.import_module(module).NODE


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    if not (rows := list(rows)):
        return ""
    lines = (" | ".join(row) for row in (headings, ["---"] * len(headings), *rows))
    return "".join(f"| {line} |\n" for line in lines) + "\n"


def fields(group: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in group.model_fields.items():
        if inner := nested_group(field.annotation):
            key = "<name>." if get_origin(field.annotation) is dict else ""
            yield from fields(inner, f"{prefix}{name}.{key}")
        else:
            yield prefix + name, field


def allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    low, high = bounds(field)
    limits = [
        f"{word} {end:.10g}" for word, end in (("from", low), ("to", high)) if end is not None
    ]
    return " ".join([*limits, unit(field)]).strip()


def parameters(groups: Iterable[type[BaseModel]], writable: Iterable[str] = ()) -> str:
    rows = []
    for name, field in dict(each for group in groups for each in fields(group)).items():
        default = "required" if field.is_required() else f"`{json.dumps(field.default)}`"
        live = " May be set while running." if name in writable else ""
        rows.append([f"`{name}`", default, allowed(field), f"{field.description}{live}"])
    return table(["Parameter", "Default", "Range", "Meaning"], rows)


def section(name: str, node: Any) -> str:
    text = f"## `{name}`\n\n{inspect.getdoc(node)}\n\n"
    for heading, topics in (("Takes", node.takes), ("Gives", node.gives)):
        rows = (
            [
                f"`{topic.name}`",
                f"`{topic.type.__module__.partition('.')[0]}/{topic.type.__name__}`",
                topic.description + " Latched." * topic.latched,
            ]
            for topic in topics
        )
        text += table([heading, "Type", "Meaning"], rows)
    text += table(["Service", "Does"], ([f"`{name}`", does] for name, does in node.serves.items()))
    return text + parameters(node.groups, node.writable)


if __name__ == "__main__":
    written = (ROOT / "docs" / "nodes.md").read_text(encoding="utf-8").partition(MARKER)[0]
    common = f"\n## Parameters of every node\n\n{parameters([NodeSettings])}"
    sections = "".join(section(name, node) for name, node in node_classes())
    print(f"{written}{MARKER}{common}{sections}".rstrip())
