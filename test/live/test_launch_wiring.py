"""What each launch file would start, and what it refuses."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.io import messages
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.config import read_yaml
from selfsense_ros.io.resources import share_path
from selfsense_ros.sim import nao
from selfsense_ros.sim.face.heads import SERVOS
from selfsense_ros.sim.mirror.robots import standing_nao
from support.launches import launched_nodes
from support.stand_ins import launch_api, packages

CONFIG = share_path("config")


@pytest.fixture(autouse=True)
def other_packages(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | packages.install(tmp_path / "stand_ins"))


def parameters(name, **values):
    return {node.name: node.parameters for node in launched_nodes(name, **values)}


def actions(name, **values):
    return {action.name: action for action in launch_api.actions(name, **values)}


def saved(tmp_path, text):
    path = tmp_path / "params.yaml"
    path.write_bytes(text.encode())
    return str(path)


def test_only_simulators_start_unasked():
    def starts(name, **values):
        return any(each.get("autostart") for each in parameters(name, **values).values())

    real = {"image": "camera", "command": "arm", "params_file": CONFIG / "robot.yaml"}
    assert starts("nao") and starts("nao", robot="webots") and starts("face")
    assert not starts("nao", robot="naoqi")
    assert not starts("face", robot="maestro", **real)
    assert not starts("face", robot="ros2_control", **real)
    assert not starts("robot", use_sim_time=True, **real)


def test_shipped_ranges_are_those_of_the_built_in_robots():
    def ranges(name):
        joints = read_yaml(CONFIG / name)["/**/babbler"]["ros__parameters"]["joints"]
        return {name: (joint["low"], joint["high"]) for name, joint in joints.items()}

    home = {name: (nao.HOME.get(name, 0.0),) * 2 for name in ranges("nao.yaml")}
    assert ranges("nao.yaml") == home | nao.ELBOW
    assert ranges("face.yaml") == SERVOS
    assert ranges("nao_mirror.yaml").items() > standing_nao().ranges.items()


def test_only_the_built_in_nao_touches_a_mark_unasked():
    for robot in ("sim", "webots", "naoqi"):
        found = parameters("nao", robot=robot, mirror=True)
        assert found["body_mirror"]["auto_touch"] == (robot == "sim")
        assert "forward_model" not in found


def test_joints_in_a_params_file_replace_the_shipped_ones(tmp_path):
    text = "\ufeff/**/babbler:\r\n  ros__parameters:\r\n    joints.HeadYaw: {low: 0, high: 1}\r\n"
    babbler = parameters("nao", params_file=saved(tmp_path, text))["babbler"]
    joints = {name for name in babbler if name.startswith("joints")}
    assert joints == {"joints.HeadYaw.low", "joints.HeadYaw.high"}


def test_arguments_beat_the_params_file_which_beats_the_defaults(tmp_path):
    path = saved(
        tmp_path,
        "/**: {ros__parameters: {silence_s: 3}}\n"
        "selfsense: {forward_model: {ros__parameters: {method: learned, silence_s: 2}}}\n"
        "simulator: {ros__parameters: {visitors: 0.1}}\n"
        "controller_manager: {ros__parameters: {update_rate: 100}}\n",
    )
    found = parameters("nao", params_file=path, method="paper")
    assert (found["forward_model"]["silence_s"], found["agency"]["silence_s"]) == (2, 3)
    assert found["forward_model"]["method"] == found["babbler"]["strategy"] == "paper"
    assert found["simulator"]["visitors"] == 0.1


def test_a_launch_that_is_included_in_a_namespace_stays_there():
    nodes = actions("nao", ros_namespace="/left").values()
    assert {node.namespace for node in nodes} == {"/left/selfsense"}
    assert {dict(node.remappings)["/clock"] for node in nodes} == {"/left/selfsense/clock"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("babler: {ros__parameters: {seed: 1}}", "did you mean 'babbler'"),
        ("babbler: {seed: 1}", "ros__parameters"),
        ("babbler: {ros_parameters: {seed: 1}}", "ros__parameters"),
        ("ros__parameters: {seed: 1}", "node's name"),
        ("babbler: {ros__parameters: {seed: 1}", "line 1"),
        ("- babbler", "node's name"),
    ],
)
def test_a_params_file_that_ros_would_ignore_is_refused(tmp_path, text, cause):
    with pytest.raises(SelfsenseError, match=cause):
        actions("nao", params_file=saved(tmp_path, text))


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("robot", {"image": "a", "command": "b"}, "robot.yaml"),
        ("robot", {"image": "a b"}, "not a ROS name"),
        ("face", {"robot": "maestro"}, "image:="),
        ("face", {"robot": "maestro", "image": "a"}, "maestro.yaml"),
        ("nao", {"record": "."}, "new folder"),
        ("nao", {"namespace": "left; ls"}, "not a ROS name"),
        ("replay", {"bag": "absent bag"}, "absent bag"),
    ],
)
def test_missing_or_harmful_arguments_are_named(name, values, cause):
    with pytest.raises((SelfsenseError, RuntimeError), match=cause):
        actions(name, **values)


def test_only_a_simulator_is_known_to_be_driven_by_the_topic_alone():
    assert parameters("nao")["forward_model"]["topic_only"]
    assert "topic_only" not in parameters("robot", image="a")["forward_model"]


def test_the_controllers_state_is_found_beside_its_commands_and_recorded():
    values = {"image": "a", "params_file": CONFIG / "robot.yaml", "record": "new"}
    for given in (
        {"command": "arm/joint_trajectory"},
        {"controller_state": "arm/controller_state"},
    ):
        started = actions("robot", **values, **given)
        assert ("controller_state", "/arm/controller_state") in started["forward_model"].remappings
        assert re.search(started["ros2_bag_record"].cmd[6], "/arm/controller_state")


def test_two_hosts_share_the_graph_and_compress_the_camera():
    values = {"robot": "naoqi", "rviz": True, "record": "new"}
    robot, desk = (actions("nao", host=host, **values) for host in ("robot", "workstation"))
    (variable,) = robot.keys() - {"naoqi_driver_node", "naoqi"}
    assert robot[variable].value.endswith("fastdds_network.xml")
    assert desk.keys().isdisjoint(robot)
    assert desk["attenuation"].parameters[0]["image_transport"] == "compressed"
    assert re.search(desk["ros2_bag_record"].cmd[6], "/camera/front/image_raw/compressed")


def test_a_compressed_topic_chooses_the_transport_also_for_rviz():
    values = {"image": "cam/image/compressed", "rviz": True, "namespace": "left"}
    for node in launched_nodes("robot", **values):
        assert node.remappings["image"] == "/cam/image"
        assert node.parameters["image_transport"] == "compressed"
    layout = read_yaml(Path(actions("robot", **values)["rviz2"].arguments[1]))
    shown = [each["Topic"]["Value"] for each in layout["Visualization Manager"]["Displays"]]
    assert shown[:2] == ["/cam/image/compressed", "/left/overlay/image"]


@pytest.mark.parametrize("name", ["depth", "points"])
def test_depth_or_points_start_the_depth_filter(name):
    assert "depth_filter" not in actions("robot", image="camera")
    node = actions("robot", image="camera", **{name: "cam/aligned"})["depth_filter"]
    assert dict(node.remappings)[name] == "/cam/aligned"


def test_webots_holds_the_torso_and_brings_the_controller_back_after_a_reset():
    started = actions("nao", robot="webots")
    assert started["webots_controller"].respawn
    top_level = re.findall(r"^(\w+) \{", Path(started["webots"].world).read_text(), re.MULTILINE)
    assert "Solid" in top_level and "Connector" not in top_level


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
    started = actions("replay", bag=tmp_path / "my bag")
    words = started["ros2_bag_play"].cmd
    played = words[words.index("--topics") + 1 : words.index("--remap")]
    renamed = dict(rule.split(":=") for rule in words[words.index("--remap") + 1 :])
    assert renamed.pop("/clock") == "/clock"
    assert set(played) == set(renamed) == samples.keys() - {"/selfsense/overlay/image"}
    assert all(name.startswith("/selfsense/replay/") for name in renamed.values())
    assert "babbler" not in started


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
        assert fields and all(
            re.search(rf"(float64|bool) {field}\b", definition) for field in fields
        )
