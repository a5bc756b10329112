"""One launch, started by `ros2 launch` or from its plan alone, with stand-ins for the rest."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

from selfsense_ros.nodes.graph import NAMESPACE, PACKAGE
from selfsense_ros.robots import arguments, targets
from support.live import LiveGraph
from support.stand_ins import packages

ROS2 = shutil.which("ros2")
FILES = {
    "nao": (arguments.NaoArguments, targets.nao),
    "face": (arguments.FaceArguments, targets.face),
    "robot": (arguments.RobotArguments, targets.any_robot),
    "replay": (arguments.ReplayArguments, targets.replay),
}


def launch_command(name, **values):
    words = [f"{key}:={value}" for key, value in values.items()]
    return [ROS2, "launch", PACKAGE, f"{name}.launch.py", *words]


class Launch(LiveGraph):
    def __init__(self, folder, by_ros2):
        super().__init__(folder, namespace=NAMESPACE)
        self.by_ros2 = by_ros2
        self._prefix = Path(folder, "stand_ins")
        self.env = packages.install(self._prefix) | {"ROS_HOME": str(folder), "TMPDIR": str(folder)}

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

    def launch(self, name, **values):
        group, make = FILES[name]
        plan = make(group(**values))
        if self.by_ros2:
            self.run("launch", *launch_command(name, **values))
        else:
            self.env |= plan.environment
            for node in plan.nodes:
                self.start(node, env=self.env)
            for program in plan.programs:
                verb = ["bag", program.executable] if program.package == "ros2bag" else []
                path = self._prefix / packages.PROGRAMS[program.package][0]
                self.run(f"{program.package}_{program.executable}", path, *verb, *program.arguments)
        names = {node.name for node in plan.nodes}
        self.wait(lambda: self.status.keys() >= names, f"diagnostics from {names}")

    def press_ctrl_c(self):
        """Every process must end by itself, and cleanly."""
        for name, process in self.processes.items():
            (os.killpg if name == "launch" else os.kill)(process.pid, signal.SIGINT)
        statuses = {name: self.ended(name) for name in list(self.processes)}
        assert not any(statuses.values()), f"{statuses}\n{self._logs()}"
        if self.by_ros2:
            assert "[ERROR]" not in self.log("launch"), self.log("launch")
