"""A ROS parameter file, checked for the mistakes that ROS would pass over in silence."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.graph import NODE_NAMES, dotted

type Sections = dict[str, dict[str, Any]]
"""Dotted parameters under each node name or wildcard, in the file's order."""

MARKER = "ros__parameters"
KNOWN = (*NODE_NAMES, "naoqi_driver")
MISSPELT_FROM = 0.85


def read_sections(path: Path) -> Sections:
    """A bare `babbler:`, which ROS would look for at the root, stands for `/**/babbler:`."""
    sections: Sections = {}
    try:
        for pattern, values in _walk(yaml.safe_load(path.read_bytes()) or {}, ""):
            sections.setdefault(pattern, {}).update(dotted(values))
    except (yaml.YAMLError, ValueError, RecursionError, SelfsenseError) as error:
        raise SelfsenseError(f"{path}: {' '.join(str(error).split())}") from error
    return sections


def parameters_of(node: str, sections: Sections) -> dict[str, Any]:
    """Those of the node with this full name, matched as rclpy matches them."""
    return {
        name: value
        for pattern, values in sections.items()
        if re.fullmatch(pattern.replace("/*", r"(/\w+)"), node)
        for name, value in values.items()
    }


def file_text(sections: Sections) -> str:
    """Flat, since ROS's parser misnames all that follows a group with a dot in its name."""
    tree = {pattern: {MARKER: values} for pattern, values in sections.items() if values}
    return json.dumps(tree, ensure_ascii=False, default=str, indent=1)


def _walk(tree: Any, pattern: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    name = pattern.rpartition("/")[2]
    well_named = re.fullmatch(r"(/(\w+|\*\*?))*", pattern)
    if not isinstance(tree, Mapping) or not well_named or (MARKER in tree and not pattern):
        raise SelfsenseError(
            f"put {name or MARKER!r} under a node's name and `{MARKER}:`, as in config/robot.yaml"
        )
    for key, branch in tree.items():
        if key == MARKER and isinstance(branch, Mapping):
            near = difflib.get_close_matches(name, KNOWN, n=1, cutoff=MISSPELT_FROM)
            if near and name not in KNOWN:
                raise SelfsenseError(f"there is no node {name!r}; did you mean {near[0]!r}?")
            yield pattern, branch
        else:
            parent = "/**" if key in KNOWN and not pattern else pattern
            yield from _walk(branch, f"{parent}/{str(key).strip('/')}")
