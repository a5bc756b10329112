"""Everything that one launch starts, as plain data. Imports no ROS."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Kind
from selfsense_ros.io.resources import share_path
from selfsense_ros.nodes import graph
from selfsense_ros.nodes.environment import host_environment
from selfsense_ros.nodes.graph import NAMESPACE, Graph, NodeSpec
from selfsense_ros.robots.arguments import Arguments
from selfsense_ros.robots.parameter_files import overridden, read_parameters

NAOQI = NodeSpec("robots.naoqi", "robot")
MAESTRO = NodeSpec("robots.maestro", "robot")
POSITION_CONTROLLER = NodeSpec("robots.position_controller", "robot")
CAPTION = NodeSpec("robots.caption", "workstation")
STAGES: dict[Kind, Graph] = {"body": graph.body_nodes(), "face": (graph.SELF_RECOGNITION,)}
LEARNERS = (graph.FORWARD_MODEL.name, graph.SELF_RECOGNITION.name)
VERDICTS = {"body": "agency", "face": "recognition"}
OWN_NODES = (*STAGES["body"], *STAGES["face"], graph.BABBLER, graph.SIMULATOR)
ADAPTERS = (NAOQI, MAESTRO, POSITION_CONTROLLER, CAPTION)
NODE_NAMES = (*(node.name for node in (*OWN_NODES, *ADAPTERS)), "naoqi_driver")
TOPIC_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Program:
    """Another package's process: one of its executables, or with `ros2bag` a `ros2 bag` verb."""

    package: str
    executable: str
    host: str
    arguments: tuple[str, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Robot:
    """How one robot joins the graph."""

    nodes: Graph = ()
    programs: tuple[Program, ...] = ()
    topics: Mapping[str, str] = field(default_factory=dict)
    """The robot's names for the graph's topics."""
    config: str = ""
    """The shipped YAML file that holds its default parameters."""
    sim_time: bool = False
    learn_after_s: float = 0.0
    """For a robot with no babbler to say when there is enough to learn from."""


@dataclass(frozen=True)
class Plan:
    nodes: Graph
    programs: tuple[Program, ...]
    environment: Mapping[str, str]
    """For every process, drivers included."""


def make_plan(kind: Kind, robot: Robot, arguments: Arguments) -> Plan:
    """A launch argument overrides `params_file`, which overrides the robot's own YAML."""
    host = getattr(arguments, "host", "all")
    topics = {name: absolute_topic(topic) for name, topic in robot.topics.items()}
    common: dict[str, Any] = {"use_sim_time": robot.sim_time}
    camera = topics.get("image", f"/{NAMESPACE}/image")
    if camera.endswith("/compressed"):
        topics["image"] = camera = camera.removesuffix("/compressed")
        common["image_transport"] = "compressed"

    shipped = _read(share_path("config") / robot.config if robot.config else None)
    if robot.learn_after_s:
        shipped[graph.FORWARD_MODEL.name]["learn_after_s"] = robot.learn_after_s
    given = _read(_file(arguments.params_file, "params_file") if arguments.params_file else None)
    chosen: dict[str, str] = {"method": arguments.method} if arguments.method else {}
    if arguments.model and host != "robot":
        chosen["model"] = str(_file(arguments.model, "model"))

    nodes = []
    for node in (*robot.nodes, *STAGES[kind], *[CAPTION] * arguments.rviz):
        parameters = overridden(common | shipped[node.name] | {**node.parameters}, given[node.name])
        nodes.append(node.having(**parameters | (chosen if node.name in LEARNERS else {})))
    share = graph.on_host(graph.remapped(nodes, topics), host)

    programs = [
        replace(each, parameters={**each.parameters, **given.get(each.package, {})})
        for each in robot.programs
    ]
    if any(node.parameters.get("image_transport") == "compressed" for node in share):
        camera += "/compressed"
    if arguments.rviz:
        programs.append(_viewer(kind, camera, robot.sim_time))
    if arguments.record:
        others = ("joint_states", "joint_trajectory", VERDICTS[kind])
        recorded = [camera, *(topics.get(name, f"/{NAMESPACE}/{name}") for name in others)]
        programs.append(_recorder(arguments.record, recorded, robot.sim_time))
    here = tuple(each for each in programs if host in ("all", each.host))
    return Plan(share, here, host_environment(host))


def _viewer(kind: Kind, camera: str, sim_time: bool) -> Program:
    layout = share_path("config") / "views" / f"{kind}.rviz"
    remappings = {f"/{NAMESPACE}/image": camera.removesuffix("/compressed")}
    return Program(
        "rviz2", "rviz2", "workstation", ("-d", str(layout)), {"use_sim_time": sim_time}, remappings
    )


def _recorder(folder: str, topics: list[str], sim_time: bool) -> Program:
    output = Path(folder).expanduser().absolute()
    if output.exists():
        raise SelfsenseError(f"{output} exists; give record:= a new folder")
    # A pattern is the one way to choose topics that Humble and Jazzy both take without warning.
    arguments = ["--output", str(output), "--regex", f"^({'|'.join(topics)})$"]
    return Program("ros2bag", "record", "workstation", (*arguments, *["--use-sim-time"] * sim_time))


def _read(path: Path | None) -> dict[str, dict[str, Any]]:
    return read_parameters(path, NODE_NAMES) if path else {name: {} for name in NODE_NAMES}


def _file(name: str, argument: str) -> Path:
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise SelfsenseError(f"there is no file {path}; check {argument}:=")
    return path


def absolute_topic(topic: str) -> str:
    """A relative name would land in the graph's namespace, where the robot is not."""
    if not TOPIC_NAME.fullmatch(topic):
        raise SelfsenseError(f"{topic!r} is not a topic name; see `ros2 topic list`")
    return "/" + topic.removeprefix("/")
