"""One launch, started by `ros2 launch` or by a stand-in for it, with stand-ins for the rest."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from selfsense_ros.launching.parameter_files import parameters_of, read_sections
from selfsense_ros.nodes.graph import NAMESPACE, PACKAGE, NodeSpec
from support.live import LiveGraph
from support.stand_ins import launch_api, packages

ROS2 = shutil.which("ros2")


def launch_command(name, **values):
    words = [f"{key}:={value}" for key, value in values.items()]
    return [ROS2, "launch", PACKAGE, f"{name}.launch.py", *words]


def launched_nodes(name, **values):
    """This package's nodes in a launch, with the parameters that each ends up with."""
    specs = []
    for node in launch_api.actions(name, **values):
        if getattr(node, "package", None) == PACKAGE:
            parameters = {}
            for each in node.parameters:
                sections = {"/**": each} if isinstance(each, dict) else read_sections(Path(each))
                parameters |= parameters_of(f"{node.namespace}/{node.name}", sections)
            specs.append(NodeSpec(node.name, parameters, dict(node.remappings)))
    return specs


class Launch(LiveGraph):
    def __init__(self, folder, by_ros2, namespace=NAMESPACE):
        Path(folder).mkdir(exist_ok=True)
        super().__init__(folder, namespace=namespace)
        self.by_ros2 = by_ros2
        self.env = packages.install(Path(folder, "stand_ins"))
        self.env |= {"ROS_HOME": str(folder), "TMPDIR": str(folder)}

    def run(self, name, *command):
        """In a process group of its own, as in a terminal."""
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | self.env,
                start_new_session=True,
            )
        self.specs[name] = SimpleNamespace(name=name)

    def hardware(self, interface, scene):
        self.run("hardware", *packages.RUN, "hardware", interface, scene)

    def launch(self, name, wait=True, **values):
        if self.namespace != NAMESPACE:
            values["namespace"] = self.namespace
        with patch.dict(os.environ, self.env):
            actions = launch_api.actions(name, **values)
            for action in [] if self.by_ros2 else actions:
                if isinstance(action, launch_api.SetEnvironmentVariable):
                    self.env[action.name] = action.value
                else:
                    self.run(action.name, *action.command(self.folder))
        if self.by_ros2:
            self.run("launch", *launch_command(name, **values))
        names = {each.name for each in actions if getattr(each, "package", None) == PACKAGE}
        self.wait(lambda: not wait or self.status.keys() >= names, f"diagnostics from {names}")

    def press_ctrl_c(self):
        """Every process must end by itself, and cleanly."""
        for process in self.processes.values():
            os.killpg(process.pid, signal.SIGINT)
        statuses = {name: self.ended(name) for name in list(self.processes)}
        assert not any(statuses.values()), f"{statuses}\n{self._logs()}"
        if "launch" in statuses:
            assert "[ERROR]" not in self.log("launch"), self.log("launch")
