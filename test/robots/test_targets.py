import json
import re

import numpy as np
import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.io import messages
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.config import read_yaml
from selfsense_ros.io.resources import share_path
from selfsense_ros.nodes.environment import PROFILE_VARIABLES
from selfsense_ros.robots import targets
from selfsense_ros.robots.arguments import (
    FaceArguments,
    NaoArguments,
    ReplayArguments,
    RobotArguments,
)
from selfsense_ros.sim import nao
from selfsense_ros.sim.face.heads import SERVOS

CONFIG = share_path("config")


def parameters(plan):
    return {node.name: node.parameters for node in plan.nodes}


def saved(tmp_path, text):
    path = tmp_path / "params.yaml"
    path.write_bytes(text.encode())
    return str(path)


def test_only_simulators_start_unasked():
    real = {"image": "camera", "command": "arm", "params_file": str(CONFIG / "robot.yaml")}
    plans = {
        True: [targets.nao(NaoArguments(robot=name)) for name in ("sim", "webots")],
        False: [
            targets.nao(NaoArguments(robot="naoqi")),
            targets.face(FaceArguments(robot="maestro", **real)),
            targets.face(FaceArguments(robot="ros2_control", **real)),
            targets.any_robot(RobotArguments(use_sim_time=True, **real)),
        ],
    }
    for unasked, group in plans.items():
        assert {parameters(plan)["babbler"].get("autostart", False) for plan in group} == {unasked}


def test_shipped_ranges_are_those_of_the_built_in_robots():
    def ranges(name):
        joints = read_yaml(CONFIG / name)["babbler"]["ros__parameters"]["joints"]
        return {name: (joint["low"], joint["high"]) for name, joint in joints.items()}

    home = {name: (nao.HOME.get(name, 0.0),) * 2 for name in ranges("nao.yaml")}
    assert ranges("nao.yaml") == home | nao.ELBOW
    assert ranges("face.yaml") == SERVOS


def test_joints_in_a_params_file_replace_the_shipped_ones(tmp_path):
    text = "\ufeff/**/babbler:\r\n  ros__parameters:\r\n    joints.HeadYaw: {low: 0, high: 1}\r\n"
    babbler = parameters(targets.nao(NaoArguments(params_file=saved(tmp_path, text))))["babbler"]
    joints = {name for name in babbler if name.startswith("joints")}
    assert joints == {"joints.HeadYaw.low", "joints.HeadYaw.high"}


def test_arguments_beat_a_nodes_section_which_beats_a_wildcard(tmp_path):
    path = saved(
        tmp_path,
        "selfsense: {forward_model: {ros__parameters: {method: learned, silence_s: 2}}}\n"
        "/**: {ros__parameters: {silence_s: 3}}\n"
        "naoqi_driver: {ros__parameters: {nao_port: 9503}}\n",
    )
    plan = targets.nao(NaoArguments(robot="naoqi", params_file=path, method="paper"))
    found = parameters(plan)
    assert (found["forward_model"]["silence_s"], found["agency"]["silence_s"]) == (2, 3)
    assert found["forward_model"]["method"] == found["babbler"]["strategy"] == "paper"
    assert plan.programs[0].parameters["nao_port"] == 9503


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("babler: {ros__parameters: {seed: 1}}", "did you mean 'babbler'"),
        ("babbler: {seed: 1}", "ros__parameters"),
        ("babbler: {ros_parameters: {seed: 1}}", "ros__parameters"),
        ("ros__parameters: {seed: 1}", "node's name"),
    ],
)
def test_a_params_file_that_ros_would_ignore_is_refused(tmp_path, text, cause):
    with pytest.raises(SelfsenseError, match=cause):
        targets.nao(NaoArguments(params_file=saved(tmp_path, text)))


@pytest.mark.parametrize(
    ("make", "arguments", "cause"),
    [
        (targets.any_robot, RobotArguments(image="a", command="b"), "robot.yaml"),
        (targets.any_robot, RobotArguments(image="a b"), "not a topic name"),
        (targets.face, FaceArguments(robot="maestro"), "image:="),
        (targets.face, FaceArguments(robot="maestro", image="a"), "maestro.yaml"),
        (targets.nao, NaoArguments(record="."), "new folder"),
    ],
)
def test_missing_or_harmful_arguments_are_named(make, arguments, cause):
    with pytest.raises(SelfsenseError, match=cause):
        make(arguments)


def test_two_hosts_share_the_graph_and_compress_the_camera(monkeypatch):
    for name in PROFILE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    robot, desk = (
        targets.nao(NaoArguments(robot="naoqi", host=host, rviz=True, record="new"))
        for host in ("robot", "workstation")
    )
    assert robot.environment and not desk.environment
    assert set(parameters(robot)) == {"babbler", "naoqi"}
    assert [program.package for program in robot.programs] == ["naoqi_driver"]
    assert parameters(desk)["attenuation"]["image_transport"] == "compressed"
    assert re.search(desk.programs[-1].arguments[3], "/camera/front/image_raw/compressed")


def test_a_compressed_topic_chooses_the_transport():
    for node in targets.any_robot(RobotArguments(image="cam/image/compressed")).nodes:
        assert node.remappings["image"] == "/cam/image"
        assert node.parameters["image_transport"] == "compressed"


def test_replay_plays_only_inputs_and_renames_each(tmp_path):
    frame = Frame(1, 1, np.zeros((8, 8, 3), np.uint8))
    samples = {
        "/camera": frame,
        "/selfsense/overlay/image": frame,
        "/joint_states": JointSample(1, 1, ("a",), np.zeros(1)),
        "/left/joint_trajectory": Command(0, 1, ("a",), np.zeros(1), np.zeros((1, 1))),
        "/right/joint_trajectory": Command(0, 1, ("b",), np.zeros(1), np.zeros((1, 1))),
    }
    with BagWriter(tmp_path / "my bag") as bag:
        for topic, sample in samples.items():
            bag.write(topic, messages.sample_message(bag_message, sample), 1)
    plan = targets.replay(ReplayArguments(bag=str(tmp_path / "my bag")))
    words = plan.programs[0].arguments
    played = words[words.index("--topics") + 1 : words.index("--remap")]
    renamed = dict(rule.split(":=") for rule in words[words.index("--remap") + 1 :])
    assert set(played) == set(renamed) == samples.keys() - {"/selfsense/overlay/image"}
    assert all(name.startswith("/selfsense/replay/") for name in renamed.values())
    assert "babbler" not in parameters(plan)


@pytest.mark.parametrize("kind", ["body", "face"])
def test_every_viewer_shows_the_same_pictures_and_a_real_field(kind):
    views = {path.suffix: path for path in (CONFIG / "views").glob(f"{kind}.*")}
    displays = read_yaml(views[".rviz"])["Visualization Manager"]["Displays"]
    pictures = {each["Topic"]["Value"] for each in displays} - {"/selfsense/caption/image"}
    verdict = "agency" if kind == "body" else "recognition"
    definition = (share_path("msg") / f"{verdict.title()}.msg").read_text()
    for suffix in (".perspective", ".json"):
        text = json.dumps(json.loads(views[suffix].read_text()))
        assert all(topic in text for topic in pictures)
        fields = re.findall(rf"/selfsense/{verdict}[./](\w+)", text)
        assert fields and all(re.search(rf"float\d+ {field}\b", definition) for field in fields)
