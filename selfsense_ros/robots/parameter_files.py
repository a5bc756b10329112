"""ROS parameter files, read once for the whole graph so that mistakes stop the launch."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.config import read_yaml
from selfsense_ros.nodes.graph import dotted

MARKER = "ros__parameters"
WILDCARDS = ("**", "*")


def read_parameters(path: Path, nodes: Collection[str]) -> dict[str, dict[str, Any]]:
    """The dotted parameters of each of `nodes`. A node's own section overrides a wildcard."""
    sections = sorted(_sections(read_yaml(path), "", path), key=lambda s: s[0] not in WILDCARDS)
    parameters: dict[str, dict[str, Any]] = {name: {} for name in nodes}
    for name, values in sections:
        if name not in (*nodes, *WILDCARDS):
            (nearest,) = difflib.get_close_matches(name, nodes, n=1, cutoff=0)
            raise SelfsenseError(f"{path}: there is no node {name!r}; did you mean {nearest!r}?")
        for node in nodes if name in WILDCARDS else [name]:
            parameters[node] |= dotted(values)
    return parameters


def overridden(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A group that is given replaces its default whole, so no joint moves that it leaves out."""
    groups = {name.partition(".")[0] for name in given}
    kept = {name: each for name, each in defaults.items() if name.partition(".")[0] not in groups}
    return {**kept, **given}


def _sections(tree: Any, name: str, path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if not isinstance(tree, Mapping) or (MARKER in tree and not name):
        raise SelfsenseError(
            f"{path}: put {name or MARKER!r} under a node's name and `{MARKER}:`, "
            "as in config/robot.yaml"
        )
    for key, branch in tree.items():
        if key == MARKER and isinstance(branch, Mapping):
            yield name, branch
        else:
            yield from _sections(branch, str(key).rpartition("/")[2], path)
