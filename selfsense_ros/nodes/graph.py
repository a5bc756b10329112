"""The node graph as plain data, for launch files, the demo and tests. Imports no ROS."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from selfsense_ros.core.errors import SelfsenseError

PACKAGE = "selfsense_ros"
NAMESPACE = "selfsense"
SIMULATED = {"autostart": True, "stale_after_s": 2.0, "following_delay_s": 2.0}
"""For a simulator's babbler. Faster than real time, each message's delay looks longer."""
ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class NodeSpec:
    module: str
    """Within the package. Its last part names the executable and the node."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]

    def having(self, **parameters: Any) -> "NodeSpec":
        return replace(self, parameters={**self.parameters, **parameters})


type Graph = tuple[NodeSpec, ...]

MOTION_GRID = NodeSpec("nodes.motion_grid")
FORWARD_MODEL = NodeSpec("nodes.forward_model")
ATTENUATION = NodeSpec("nodes.attenuation")
AGENCY = NodeSpec("nodes.agency")
DEPTH_FILTER = NodeSpec("nodes.depth_filter")
SELF_RECOGNITION = NodeSpec("nodes.self_recognition")
BODY_MIRROR = NodeSpec("nodes.body_mirror")
BABBLER = NodeSpec("nodes.babbler")
SIMULATOR = NodeSpec("nodes.simulator")
CAPTION = NodeSpec("nodes.caption")
COMMAND_LOG = NodeSpec("nodes.command_log")
NODE_NAMES = (
    *(node.name for node in (MOTION_GRID, FORWARD_MODEL, ATTENUATION, AGENCY, SELF_RECOGNITION)),
    *(node.name for node in (BODY_MIRROR, BABBLER, SIMULATOR, CAPTION, COMMAND_LOG, DEPTH_FILTER)),
    *("naoqi", "maestro", "position_controller"),
)


def body_nodes(**learning: Any) -> Graph:
    """The four stages. `learning` holds `forward_model`'s parameters, such as `model`."""
    return (MOTION_GRID, FORWARD_MODEL.having(**learning), ATTENUATION, AGENCY)


def with_parameters(graph: Iterable[NodeSpec], **parameters: Any) -> Graph:
    """For what every node has: `use_sim_time`, `image_transport` and `silence_s`."""
    return tuple(node.having(**parameters) for node in graph)


def remapped(graph: Iterable[NodeSpec], topics: Mapping[str, str]) -> Graph:
    return tuple(replace(node, remappings={**node.remappings, **topics}) for node in graph)


def absolute_name(name: str) -> str:
    """A relative topic would land in the graph's namespace, where the robot is not."""
    if not ROS_NAME.fullmatch(name):
        raise SelfsenseError(f"{name!r} is not a ROS name; use letters, digits, `_` and `/`")
    return "/" + name.removeprefix("/")


def ros_arguments(node: NodeSpec, namespace: str = NAMESPACE) -> list[str]:
    """The command-line arguments that place and configure a node, without `launch`."""
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace}"]
    for name, target in node.remappings.items():
        arguments += ["-r", f"{name}:={target}"]
    for name, value in dotted(node.parameters).items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments


def dotted(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Nested parameters under ROS's flat names."""
    flat: dict[str, Any] = {}
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}.{key}": inner for key, inner in dotted(value).items()}
        else:
            flat[name] = value
    return flat
