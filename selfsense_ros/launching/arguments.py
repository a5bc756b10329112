"""The arguments that every launch file takes."""

import tempfile
from functools import cache
from pathlib import Path
from typing import IO, Any

from launch.actions import DeclareLaunchArgument

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.resources import share_path
from selfsense_ros.launching.parameter_files import file_text, parameters_of, read_sections
from selfsense_ros.nodes.graph import NAMESPACE, absolute_name

BOOLEAN = ["true", "false", "True", "False", "1", "0"]


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument(
            "namespace", default_value=NAMESPACE, description="Give each robot its own."
        ),
        DeclareLaunchArgument(
            "model", default_value="", description="A model file. Without one, one is learned."
        ),
        DeclareLaunchArgument(
            "method",
            default_value="",
            choices=["", "learned", "paper"],
            description="How to learn; `learned` if empty.",
        ),
        DeclareLaunchArgument(
            "params_file", default_value="", description="A ROS parameter file for any node."
        ),
        DeclareLaunchArgument(
            "rviz", default_value="false", choices=BOOLEAN, description="Show the results in rviz."
        ),
        DeclareLaunchArgument(
            "record", default_value="", description="Record to this new bag folder."
        ),
    ]


def host_argument() -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        "host",
        default_value="all",
        choices=["all", "robot", "workstation"],
        description="Start only this host's share of the nodes. Images then travel compressed.",
    )


class Arguments:
    """The values of a launch's arguments, as `args["name"]`, and what follows from them."""

    def __init__(self, context: Any) -> None:
        self._values = context.launch_configurations
        self.host: str = self._values.get("host", "all")
        namespace = self["namespace"]
        if not namespace.startswith("/"):
            namespace = f"{self._values.get('ros_namespace', '').rstrip('/')}/{namespace}"
        self.namespace = absolute_name(namespace)
        self.root = "" if self.namespace == f"/{NAMESPACE}" else self.namespace
        """For topics that belong at the root, such as /clock, unless there are several robots."""
        self._given = read_sections(self.file("params_file")) if self["params_file"] else {}
        self.params_files = [temporary_file(file_text(self._given))] if self._given else []

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def flag(self, name: str) -> bool:
        return self[name].lower() in ("true", "1")

    def topic(self, name: str) -> str:
        if not self[name]:
            raise SelfsenseError(f"this robot needs {name}:= to name its topic")
        return absolute_name(self[name])

    def file(self, name: str) -> Path:
        path = Path(self[name]).expanduser().absolute()
        if not path.is_file():
            raise SelfsenseError(f"there is no file {path}; check {name}:=")
        return path

    def babbler_files(self, shipped: str) -> list[str]:
        """ROS would merge two lists of `joints`, and so move one that the user's leaves out."""
        return [str(share_path("config") / shipped)] * (not self._has_joints) + self.params_files

    def require_joints(self, template: str) -> None:
        if not self._has_joints and self.host != "workstation":
            raise SelfsenseError(
                f"this robot needs params_file:= with `joints` for {self.namespace}/babbler; "
                f"start from a copy of {share_path('config') / template}"
            )

    @property
    def _has_joints(self) -> bool:
        names = parameters_of(f"{self.namespace}/babbler", self._given)
        return any(name.partition(".")[0] == "joints" for name in names)


def temporary_file(text: str) -> str:
    """The name of a private file that holds `text` until the launch ends."""
    return _kept_open(text).name


@cache
def _kept_open(text: str) -> IO[bytes]:
    file = tempfile.NamedTemporaryFile(prefix="selfsense_")  # noqa: SIM115
    file.write(text.encode())
    file.flush()
    return file
