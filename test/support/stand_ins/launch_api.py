"""The few actions of `launch`, `launch_ros` and `webots_ros2_driver` that the launch files use.

Importing this installs them, so that a launch file can be asked what it would start.
"""

import json
import runpy
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType, SimpleNamespace

from ament_index_python import get_package_prefix, get_package_share_path


@dataclass
class DeclareLaunchArgument:
    name: str
    description: str
    default_value: str | None = None
    choices: list | None = None


@dataclass
class OpaqueFunction:
    function: object


@dataclass
class SetEnvironmentVariable:
    name: str
    value: str


@dataclass
class Shutdown:
    reason: str


@dataclass(kw_only=True)
class Process:
    output: str = "screen"
    on_exit: object = None
    respawn: bool = False
    respawn_delay: float = 0.0
    sigterm_timeout: str = "5"


@dataclass
class ExecuteProcess(Process):
    cmd: list

    @property
    def name(self):
        return "_".join(self.cmd[:3])

    def command(self, folder):
        return self.cmd


@dataclass
class Node(Process):
    package: str
    executable: str
    namespace: str
    arguments: list = field(default_factory=list)
    parameters: list = field(default_factory=list)
    remappings: list = field(default_factory=list)

    @property
    def name(self):
        return self.executable

    def command(self, folder):
        path = Path(get_package_prefix(self.package), "lib", self.package, self.executable)
        words = [path, *self.arguments, "--ros-args", "-r", f"__ns:={self.namespace}"]
        for each in self.parameters:
            if isinstance(each, dict):
                with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
                    json.dump({"/**": {"ros__parameters": each}}, file)
            words += ["--params-file", file.name if isinstance(each, dict) else each]
        return words + [word for old, new in self.remappings for word in ("-r", f"{old}:={new}")]


@dataclass
class WebotsLauncher(Process):
    world: str
    name = "webots"

    def command(self, folder):
        return [get_package_prefix("webots_ros2_driver") + "/webots/webots", self.world]


@dataclass
class WebotsController(Process):
    robot_name: str
    parameters: list
    prefix: str
    name = "webots_controller"

    def command(self, folder):
        script = get_package_share_path("webots_ros2_driver") / "scripts/webots-controller"
        rules = [f"{name}:={value}" for name, value in self.parameters[0].items()]
        return [*shlex.split(self.prefix), script, *rules]


def actions(name, **values):
    """What `ros2 launch selfsense_ros NAME.launch.py` would do."""
    path = get_package_share_path("selfsense_ros") / "launch" / f"{name}.launch.py"
    *declared, setup = runpy.run_path(str(path))["generate_launch_description"]()
    values = {name: str(value) for name, value in values.items()}
    for argument in declared:
        value = values.setdefault(argument.name, argument.default_value)
        assert value is not None and value in (argument.choices or [value]), argument
    return setup.function(SimpleNamespace(launch_configurations=values))


for _name in (
    *("launch", "launch.actions", "launch_ros", "launch_ros.actions", "webots_ros2_driver"),
    *(f"webots_ros2_driver.{each}" for each in ("utils", "webots_controller", "webots_launcher")),
):
    sys.modules[_name] = ModuleType(_name)
    vars(sys.modules[_name]).update(
        {key: each for key, each in globals().items() if isinstance(each, type)},
        LaunchDescription=list,
        get_webots_home=lambda: "webots",
        has_shared_folder=lambda: False,
    )
