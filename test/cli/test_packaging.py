"""What the set-up script and the demo say where ROS or a tool is missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from selfsense_ros.cli.main import run
from selfsense_ros.nodes import environment

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"ROS": "wheels", "CXX": "absent++"}, "apt install g++"),
        ({"ROS": "system", "ROS_DISTRO": "humble"}, "Jazzy and Kilted are supported"),
        ({"ROS": "jazzy"}, "wheels or none"),
    ],
)
def test_set_up_stops_with_one_line_before_installing(tmp_path, variables, advice):
    (tmp_path / "scripts").mkdir()
    shutil.copy(ROOT / ".python-version", tmp_path)
    script = shutil.copy(ROOT / "scripts" / "setup", tmp_path / "scripts")
    env = os.environ | {"PYTHON": sys.executable} | variables
    result = subprocess.run([script], env=env, capture_output=True, text=True, check=False)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert advice in line


def test_the_demo_says_that_it_needs_ros(monkeypatch, capsys):
    monkeypatch.setattr(environment, "find_spec", lambda name: None)
    assert run(["demo"]) == 1
    assert "needs ROS 2" in capsys.readouterr().err


def test_rosdep_is_not_asked_for_torch():
    keys = [each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")]
    assert "rclpy" in keys
    assert not [key for key in keys if "torch" in key]
