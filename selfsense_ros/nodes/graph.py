"""The node graph as plain data, for launch files, the demo and tests. Imports no ROS."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from selfsense_ros.core.errors import SelfsenseError

PACKAGE = "selfsense_ros"
NAMESPACE = "selfsense"
HOSTS = ("all", "robot", "workstation")


@dataclass(frozen=True)
class NodeSpec:
    module: str
    """Within the package. Its last part names the executable and the node."""
    host: Literal["robot", "workstation"]
    """Where it runs when the graph is split."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]

    def having(self, **parameters: Any) -> "NodeSpec":
        return replace(self, parameters={**self.parameters, **parameters})


Graph: TypeAlias = tuple[NodeSpec, ...]

MOTION_GRID = NodeSpec("nodes.motion_grid", "workstation")
FORWARD_MODEL = NodeSpec("nodes.forward_model", "workstation")
ATTENUATION = NodeSpec("nodes.attenuation", "workstation")
AGENCY = NodeSpec("nodes.agency", "workstation")
SELF_RECOGNITION = NodeSpec("nodes.self_recognition", "workstation")
BABBLER = NodeSpec("nodes.babbler", "robot")
SIMULATOR = NodeSpec("nodes.simulator", "robot")


def body_nodes(**learning: Any) -> Graph:
    """The four stages. `learning` holds `forward_model`'s parameters, such as `model`."""
    return (MOTION_GRID, FORWARD_MODEL.having(**learning), ATTENUATION, AGENCY)


def with_parameters(graph: Iterable[NodeSpec], **parameters: Any) -> Graph:
    """For what every node has: `use_sim_time`, `image_transport` and `silence_s`."""
    return tuple(node.having(**parameters) for node in graph)


def remapped(graph: Iterable[NodeSpec], topics: Mapping[str, str]) -> Graph:
    return tuple(replace(node, remappings={**node.remappings, **topics}) for node in graph)


def on_host(graph: Iterable[NodeSpec], host: str) -> Graph:
    """One host's share. Between two hosts the camera travels compressed."""
    if host not in HOSTS:
        raise SelfsenseError(f"There is no host {host!r}; choose one of {', '.join(HOSTS)}.")
    if host == "all":
        return tuple(graph)
    share = tuple(node for node in graph if node.host == host)
    return share if host == "robot" else with_parameters(share, image_transport="compressed")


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
