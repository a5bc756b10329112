"""The Nao before a mirror, as `nao.launch.py mirror:=true` wires it, and `recognize` on a bag."""

import json

import numpy as np
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.io.images import decode_image
from selfsense_ros.msg import Recognition
from selfsense_ros.sim.scenes import open_scene
from support.commands import selfsense
from support.launches import launched_nodes
from support.live import LiveGraph


@pytest.mark.timeout(400)
def test_it_knows_its_reflection_and_touches_a_mark_only_when_asked(tmp_path):
    changes = {
        "simulator": {"fps": 10},
        "body_mirror": {"auto_touch": False},
        "babbler": {"seed": 1},
    }
    nodes = [each.having(**changes[each.name]) for each in launched_nodes("nao", mirror=True)]
    stage = open_scene("mirror-nao").stage
    with LiveGraph(tmp_path, nodes) as live:
        said, touch = live.collect(Recognition, "recognition"), live.collect(String, "touch")
        masks, asked = (
            live.collect(Image, "reflection_mask"),
            live.collect(JointState, "requested_pose"),
        )
        commands = live.collect(JointTrajectory, "joint_trajectory")
        live.wait(lambda: masks and decode_image(masks[-1]).any(), "the reflection")
        assert "no mark" in live.call("body_mirror/touch").message

        marked = SetParameters.Request(
            parameters=[Parameter("marked", value=True).to_parameter_msg()]
        )
        live.call("simulator/set_parameters", SetParameters, marked)
        live.wait(lambda: said[-1].marked, "the mark")
        assert not asked
        assert live.call("body_mirror/touch").success
        live.wait(lambda: touch and touch[-1].data.startswith(("done", "failed")), "the end", 300)
        assert touch[-1].data == "done: I have brought my hand to the mark."

        pose = dict(zip(stage.limits, stage.home, strict=True))
        pose |= dict(zip(asked[-2].name, asked[-2].position, strict=True))
        assert stage.gaps_m(np.array([[*pose.values()]]))[0] < 0.03
        for command in commands:
            for column, name in enumerate(command.joint_names):
                low, high = stage.ranges.get(name, (-0.01, 0.11))
                assert all(low <= point.positions[column] <= high for point in command.points)

        assert live.call("babbler/stop").success
        live.wait(lambda: "not started" in live.call("body_mirror/touch").message, "a refusal")


def test_recognize_needs_no_model_for_a_body(tmp_path, capsys):
    bag, options = tmp_path / "bag", ("--seconds", 10, "--fps", 10, "--partner", "twin")
    assert selfsense("simulate", "mirror-nao", "-o", bag, *options) == 0
    capsys.readouterr()
    assert (
        selfsense("recognize", bag, "--left-arm", "LElbowRoll", "--json", "-o", tmp_path / "out")
        == 0
    )
    assert json.loads(capsys.readouterr().out)["verdict"] == "twin"
    assert "after each gesture" in (tmp_path / "out/report.html").read_text()
