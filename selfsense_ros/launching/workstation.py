"""The share of every launch that only watches: the stages, rviz and the recorder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch.actions import ExecuteProcess
from launch_ros.actions import Node

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.resources import share_path
from selfsense_ros.launching.actions import REQUIRED, installed, own_node
from selfsense_ros.launching.arguments import Arguments, temporary_file
from selfsense_ros.launching.parameter_files import file_text
from selfsense_ros.nodes import graph
from selfsense_ros.nodes.graph import NAMESPACE

STAGES = {
    "body": graph.body_nodes(),
    "face": (graph.SELF_RECOGNITION,),
    "mirror": (graph.BODY_MIRROR,),
}
LEARNERS = {"body": graph.FORWARD_MODEL, "face": graph.SELF_RECOGNITION}
VERDICTS = {"body": "agency", "face": "recognition", "mirror": "recognition"}
CLOSING_S = "20"
"""On a busy computer, closing a bag can take more than launch's 5 s."""

WATCH_S = 120.0
"""With no babbler to say when it has moved enough, a robot is watched for this long."""


def workstation(
    args: Arguments,
    kind: str,
    topics: Mapping[str, str],
    clock: str = "",
    learn_after_s: float = 0.0,
    topic_only: bool = False,
    defaults: tuple[Any, ...] = (),
) -> list[Any]:
    """`kind` is `body`, `face` or `mirror`, and `clock` the topic of simulated time, if any.

    `topics` holds the robot's own names for `image`, `joint_states` and `joint_trajectory`,
    and for `depth` or `points` if they are to be filtered. The stages take the parameter
    files and dictionaries in `defaults` before the user's.
    """
    if args.host == "robot":
        return []
    camera = topics.get("image", f"{args.namespace}/image")
    compressed = camera.endswith("/compressed") or args.host == "workstation"
    remappings = {name: topic.removesuffix("/compressed") for name, topic in topics.items()}
    remappings["/clock"] = clock or "/clock"
    common = {"use_sim_time": bool(clock), "image_transport": "compressed" if compressed else "raw"}

    actions = []
    filters = [graph.DEPTH_FILTER] * ("depth" in topics or "points" in topics)
    for spec in (*STAGES[kind], *filters, *[graph.CAPTION] * args.flag("rviz")):
        parameters: list[Any] = [common, *defaults * (spec in STAGES[kind]), *args.params_files]
        if spec == LEARNERS.get(kind):
            waiting = {"learn_after_s": learn_after_s if kind == "body" else 0.0}
            waiting |= {"topic_only": True} if topic_only else {}
            parameters = [waiting, *parameters, *_learning_arguments(args, spec.name)]
        actions.append(own_node(args, spec.name, parameters, remappings))

    camera = camera.removesuffix("/compressed") + "/compressed" * compressed
    if args.flag("rviz"):
        actions.append(_viewer(args, kind, camera, clock))
    if args["record"]:
        commands = f"{args.namespace}/joint_trajectory"
        # Under the controller's own topic, playing the bag would move the robot.
        if (controller := topics.get("joint_trajectory", commands)) != commands:
            actions.append(own_node(args, graph.COMMAND_LOG.name, [], {"controller": controller}))
        joints = topics.get("joint_states", f"{args.namespace}/joint_states")
        verdicts = f"{args.namespace}/{VERDICTS[kind]}"
        state = topics.get("controller_state", f"{args.namespace}/controller_state")
        actions.append(
            _recorder(args["record"], [camera, joints, commands, state, verdicts], clock)
        )
    return actions


def _learning_arguments(args: Arguments, node: str) -> list[str]:
    """Under the node's full name: ROS would merge a wildcard with the first, ahead of the file."""
    values = {"method": args["method"], "model": args["model"] and str(args.file("model"))}
    chosen = {name: value for name, value in values.items() if value}
    return [temporary_file(file_text({f"{args.namespace}/{node}": chosen}))] if chosen else []


def _viewer(args: Arguments, kind: str, camera: str, clock: str) -> Node:
    """rviz takes the transport from the topic's name in its layout, so remapping won't do."""
    layout = (share_path("config") / "views" / f"{kind}.rviz").read_text(encoding="utf-8")
    layout = layout.replace(f"/{NAMESPACE}/", f"{args.namespace}/")
    layout = layout.replace(f" {args.namespace}/image\n", f" {camera}\n")
    return Node(
        package=installed("rviz2"),
        executable="rviz2",
        namespace=args.namespace,
        arguments=["-d", temporary_file(layout)],
        parameters=[{"use_sim_time": bool(clock)}],
        remappings=[("/clock", clock or "/clock")],
        **REQUIRED,
    )


def _recorder(folder: str, topics: list[str], clock: str) -> ExecuteProcess:
    output = Path(folder).expanduser().absolute()
    if output.exists():
        raise SelfsenseError(f"{output} exists; give record:= a new folder")
    installed("ros2bag")
    options = ["--output", str(output), "--regex", f"^({'|'.join(topics)})$"]
    options += ["--use-sim-time"] * (clock == "/clock")
    return ExecuteProcess(
        cmd=["ros2", "bag", "record", *options], sigterm_timeout=CLOSING_S, **REQUIRED
    )
