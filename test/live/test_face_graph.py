"""The face graph as separate processes, with the simulator as the robot."""

import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, JointState

from selfsense_ros.io.images import decode_image
from selfsense_ros.io.model_file import load_model
from selfsense_ros.msg import Recognition
from support.launches import launched_nodes
from support.live import LiveGraph

SCENE = {"face": "boxy", "fps": 6, "width": 240, "height": 180}


def change_scene(live, **changes):
    values = [Parameter(name, value=value).to_parameter_msg() for name, value in changes.items()]
    live.call("simulator/set_parameters", SetParameters, SetParameters.Request(parameters=values))


@pytest.mark.timeout(600)
def test_it_learns_recognises_finds_a_mark_and_withdraws_self(tmp_path):
    path = tmp_path / "face.model"
    changes = {"simulator": SCENE, "self_recognition": {"learn_after_s": 130, "save_to": str(path)}}
    nodes = launched_nodes("face")
    with LiveGraph(tmp_path, [each.having(**changes.get(each.name, {})) for each in nodes]) as live:
        said = live.collect(Recognition, "recognition")
        asked = live.collect(JointState, "requested_pose")
        imagined, marks = (live.collect(Image, n) for n in ("imagined_face/image", "mark_mask"))
        assert not live.call("self_recognition/test").success
        live.wait(lambda: said and said[-1].verdict == Recognition.SELF, "self", deadline_s=300)
        assert said[0].reason.startswith("can't judge")
        assert tuple(asked[0].name) == load_model(path, "face").joint_names
        assert str(path) in live.call("self_recognition/save").message
        assert decode_image(imagined[-1]).std() > 10
        assert not decode_image(marks[-1]).any()

        change_scene(live, marked=True)
        live.wait(lambda: said[-1].marked and decode_image(marks[-1]).any(), "the mark")
        assert (marks[-1].width, marks[-1].height, marks[-1].encoding) == (240, 180, "mono8")

        count = len(said)
        assert live.call("self_recognition/test").success
        live.wait(
            lambda: any(m.verdict == Recognition.UNDECIDED for m in said[count:]), "a restart"
        )
        live.wait(lambda: said[-1].verdict == Recognition.SELF, "self again")
        change_scene(live, partner="stranger")
        live.wait(lambda: said[-1].verdict == Recognition.OTHER, "other")
