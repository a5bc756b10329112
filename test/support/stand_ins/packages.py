"""The stand-ins as ROS packages, where `launch` and the nodes look for the real ones."""

import importlib.util
import os
import shlex
import subprocess
import sys
from pathlib import Path

RUN = (sys.executable, str(Path(__file__).with_name("run.py")))
PROGRAMS = {
    "naoqi_driver": ("lib/naoqi_driver/naoqi_driver_node", "hardware naoqi nao"),
    "rviz2": ("lib/rviz2/rviz2", "idle"),
    "webots_ros2_driver": ("share/webots_ros2_driver/scripts/webots-controller", "webots"),
    "ros2bag": ("bin/ros2", "bag"),
}
NAOQI_MESSAGES = {
    "msg/JointAnglesWithSpeed.msg": """\
std_msgs/Header header
string[] joint_names
float32[] joint_angles
float32 speed
uint8 relative
""",
    "package.xml": """\
<package format="3"><name>naoqi_bridge_msgs</name><version>0.0.0</version>
<description>Stand-in</description><maintainer email="a@selfsense.example">-</maintainer>
<license>Apache-2.0</license><member_of_group>rosidl_interface_packages</member_of_group></package>
""",
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.16)
project(naoqi_bridge_msgs)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
rosidl_generate_interfaces(${PROJECT_NAME} msg/JointAnglesWithSpeed.msg DEPENDENCIES std_msgs)
ament_package()
""",
}


def prepended(**folders):
    return {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in folders.items()
    }


def install(prefix):
    """Returns the environment in which they are found."""
    for package, (path, stand_in) in PROGRAMS.items():
        _write(prefix / "share/ament_index/resource_index/packages" / package, "")
        _script(prefix / path, stand_in, "shift\n" if package == "ros2bag" else "")
    _script(prefix / "webots/webots", "idle")
    _write(prefix / "webots/resources/version.txt", "R2025a")
    paths = prepended(AMENT_PREFIX_PATH=prefix, PATH=prefix / "bin")
    return paths | {"ROS2_WEBOTS_HOME": str(prefix / "webots")}


def naoqi_messages(folder):
    """The environment with naoqi_bridge_msgs. Unless installed, its one message is built once."""
    if importlib.util.find_spec("naoqi_bridge_msgs"):
        return {}
    prefix = folder / "install"
    if not (prefix / "share/naoqi_bridge_msgs/package.xml").exists():
        for name, text in NAOQI_MESSAGES.items():
            _write(folder / name, text)
        options = [f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPython3_EXECUTABLE={sys.executable}"]
        for arguments in (
            ["-B", "build", "-DBUILD_TESTING=OFF", *options],
            ["--build", "build", "--parallel", "2", "--target", "install"],
        ):
            subprocess.run(["cmake", *arguments], cwd=folder, check=True)
    (module,) = prefix.glob("**/*-packages/naoqi_bridge_msgs")
    return prepended(PYTHONPATH=module.parent, LD_LIBRARY_PATH=prefix / "lib")


def _script(path, stand_in, first=""):
    _write(path, f'#!/bin/sh\n{first}exec {shlex.join(RUN)} {stand_in} "$@"\n')
    path.chmod(0o755)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
