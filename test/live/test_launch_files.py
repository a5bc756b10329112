"""Each robot's wiring as real processes: without `launch`, and under `ros2 launch` if installed."""

import importlib.machinery
import os
import re
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros import msg
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.messages import to_ns
from selfsense_ros.io.recording import Recording
from selfsense_ros.io.resources import share_path
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings
from support.feed import Feed
from support.launches import ROS2, Launch, launch_command
from support.stand_ins import hardware, packages
from support.stand_ins.maestro import Maestro

needs_ros2 = pytest.mark.skipif(not ROS2, reason="the `ros2` command is not installed")
CONFIG = share_path("config")
PATIENT = "/selfsense/babbler: {ros__parameters: {stale_after_s: 5.0, following_delay_s: 3.0}}\n"
"""For a robot that is a process on a busy machine."""
G1 = Path(__file__).parents[3] / "shared/recordings/g1"


@pytest.fixture(params=["stand-in", pytest.param("ros2", marks=needs_ros2)])
def live(request, tmp_path):
    with Launch(tmp_path, by_ros2=request.param == "ros2") as live:
        yield live
        live.press_ctrl_c()


def params_file(live, text=""):
    path = live.folder / "my robot.yaml"
    path.write_text(f"{text}\n{PATIENT}")
    return path


def positions(states, joint):
    return np.array([state.position[state.name.index(joint)] for state in states] or [0.0])


def assert_moves(live, joint, topic="joint_states"):
    states = live.collect(JointState, topic)
    live.wait(lambda: np.ptp(positions(states, joint)) > 0.15, f"{joint} to move")


def assert_moves_only_when_started(live, joint, topic="/joint_states"):
    states = live.collect(JointState, topic)
    live.wait(lambda: len(states) > 50, "a second of joint states")
    assert np.ptp(positions(states, joint)) < 0.01
    live.wait(lambda: live.facts("babbler").get("moves") == "0", "the babbler")
    live.wait(lambda: live.call("babbler/start").success, "the babbler to start")
    assert_moves(live, joint, topic)
    assert live.facts("babbler")["state"] in ("stopped", "babbling")


def assert_judges(live, camera):
    images, verdicts = live.collect(Image, camera), live.collect(msg.Agency, "agency")

    def stamps(messages):
        return {to_ns(message.header.stamp) for message in messages}

    live.wait(lambda: len(stamps(images) & stamps(verdicts)) > 3, "verdicts on the frames")


def assert_face_node_hears(live, *topics):
    def received(topic):
        return int(live.facts("self_recognition").get(f"received on {topic}", 0))

    verdicts = live.collect(msg.Recognition, "recognition")
    live.wait(lambda: verdicts and all(map(received, topics)), f"messages on {topics}")


def test_built_in_nao_with_viewer_and_recorder(live, tmp_path):
    live.launch("nao", rviz=True, record=str(tmp_path / "bag"))
    assert_moves(live, "LElbowYaw")
    assert_judges(live, "image")
    captions = live.collect(Image, "caption/image")
    topics = ("image", "joint_states", "joint_trajectory", "agency")
    recorded = {f".selfsense.{topic}" for topic in topics}
    live.wait(lambda: captions and {p.name for p in tmp_path.glob("bag/.*")} >= recorded)
    assert {p.name for p in tmp_path.glob("bag/.*")} <= {*recorded, ".selfsense.controller_state"}
    if live.by_ros2:
        echo = [ROS2, "topic", "echo", "--no-daemon", "--once", "/selfsense/agency"]
        shown = subprocess.check_output([*echo, "selfsense_ros/msg/Agency"], text=True, timeout=60)
        assert "external_score" in shown


def test_webots_nao(live):
    if live.by_ros2 and not importlib.machinery.PathFinder.find_spec("webots_ros2_driver"):
        pytest.skip("webots_ros2_driver's launch actions are not installed")
    live.launch("nao", robot="webots")
    images, states = live.collect(Image, "image"), live.collect(JointState, "joint_states")
    assert_moves(live, "LElbowYaw")
    assert_judges(live, "image")
    joint_stamps = [to_ns(state.header.stamp) for state in states]
    stamps = {to_ns(image.header.stamp) for image in images}
    meanwhile = {stamp for stamp in stamps if joint_stamps[0] <= stamp <= joint_stamps[-1]}
    assert meanwhile and meanwhile <= set(joint_stamps)


def test_real_nao(live, pytestconfig):
    live.env |= packages.naoqi_messages(pytestconfig.cache.mkdir("naoqi_bridge_msgs"))
    live.launch("nao", robot="naoqi", params_file=params_file(live))
    assert_moves_only_when_started(live, "LElbowYaw")
    assert_judges(live, hardware.CAMERA)


def test_built_in_face(live):
    live.launch("face", rviz=True)
    captions = live.collect(Image, "caption/image")
    live.wait(lambda: captions, "a caption")
    assert_moves(live, "gaze")
    assert_face_node_hears(live, "/selfsense/image", "/selfsense/joint_states")


def test_face_on_a_maestro(live):
    with Maestro({0: 1900 * 4}) as board:
        text = (CONFIG / "maestro.yaml").read_text().replace("/dev/ttyACM0", board.port)
        params = params_file(live, text)
        live.hardware("camera", "face")
        live.launch("face", robot="maestro", image=hardware.CAMERA, params_file=str(params))
        live.wait(lambda: "maestro/wake" in live.complaint("maestro"), "the advice to wake")
        assert not live.call("babbler/start").success
        assert board.targets == []
        live.wait(lambda: live.call("maestro/wake").success, "the servos to wake")
        assert_moves_only_when_started(live, "gaze", "joint_states")
        live.wait(lambda: board.pulses[0] <= 1600 * 4, "the brow to come into its range")
        brow = [1900 * 4] + [pulse for channel, pulse in board.targets if channel == 0]
        assert np.abs(np.diff(brow)).max() <= 30 * 4 + 1, "2 rad/s for one and a half periods"
        assert all(1400 * 4 <= pulse <= 1600 * 4 for channel, pulse in board.targets if channel)
        assert live.facts("babbler")["collision stop"].startswith("off")
        assert_face_node_hears(live, hardware.CAMERA, "/selfsense/joint_states")
        board.answers = False
        live.wait(lambda: live.facts("babbler")["state"] == "stale", "the babbler to stop")
        live.wait(lambda: "no Maestro" in live.complaint("maestro"), "the board to be missed")


def test_face_behind_a_position_controller(live):
    live.hardware("positions", "face")
    commands = live.collect(Float64MultiArray, hardware.POSITIONS)
    topics = {"image": hardware.CAMERA, "command": hardware.POSITIONS}
    params = params_file(live, (CONFIG / "ros2_control.yaml").read_text())
    live.launch("face", robot="ros2_control", params_file=params, **topics)
    assert commands == []
    assert_moves_only_when_started(live, "gaze")
    assert_face_node_hears(live, hardware.CAMERA, "/joint_states")
    lowest = np.min([command.data for command in commands], axis=0)
    assert (lowest >= [-0.01, -0.2, -0.01, -0.2]).all(), "jaw, gaze, eyelid, brow"
    assert commands[0].data[2] > 0.3, "the eyelid starts from where it was"


def test_a_simulator_in_a_real_robots_namespace_ends_and_moves_nothing(live, tmp_path):
    live.hardware("positions", "face")
    commands = live.collect(Float64MultiArray, hardware.POSITIONS)
    values = {"image": hardware.CAMERA, "command": hardware.POSITIONS, "host": "robot"}
    live.launch("face", robot="ros2_control", params_file=CONFIG / "ros2_control.yaml", **values)
    with Launch(tmp_path / "second", live.by_ros2) as second:
        second.launch("face", wait=False, host="robot")
        name = "launch" if live.by_ros2 else "babbler"
        second.ended(name)
        assert second.log(name).count("/selfsense/babbler is already running") == 1
    live.status.clear()
    live.wait(lambda: live.facts("babbler").get("state") == "stopped", "the first to run on")
    assert commands == []


def test_two_robots_run_side_by_side_each_with_its_own_parameters(live, tmp_path):
    joints = {"left": "LElbowYaw", "right": "RElbowYaw"}
    sections = {
        f"/{side}/babbler": {"joints": {name: {"low": -1, "high": 1}}}
        for side, name in joints.items()
    }
    sections["/**/simulator"] = {"width": 80, "height": 60, "fps": 10}
    params = tmp_path / "both.yaml"
    params.write_text(str({key: {"ros__parameters": each} for key, each in sections.items()}))
    with ExitStack() as stack:
        robots = [stack.enter_context(Launch(tmp_path / s, live.by_ros2, s)) for s in joints]
        for robot in robots:
            robot.launch("nao", params_file=params)
        for robot, joint in zip(robots, joints.values(), strict=True):
            commands = robot.collect(JointTrajectory, "joint_trajectory")
            assert_moves(robot, joint)
            assert_judges(robot, "image")
            assert robot.wait(commands.copy, "a command")[0].joint_names == [joint]
            for topic in ("image", "agency", "clock"):
                assert robot.node.count_publishers(f"/{robot.namespace}/{topic}") == 1
        assert live.node.count_publishers("/clock") == 0
        for robot in robots:
            robot.press_ctrl_c()


def test_any_robot_with_a_trajectory_controller(live, tmp_path):
    robot = open_scene("arm3")
    joints = {name: {"low": low, "high": high} for name, (low, high) in robot.ranges.items()}
    params = params_file(live, f"babbler: {{ros__parameters: {{joints: {joints}}}}}")
    live.hardware("trajectories", "arm3")
    topics = {"image": hardware.CAMERA, "command": hardware.TRAJECTORIES}
    live.launch("robot", params_file=params, record=tmp_path / "bag", **topics)
    copies = live.collect(JointTrajectory, "joint_trajectory")
    assert_moves_only_when_started(live, robot.joint_names[0])
    assert_judges(live, hardware.CAMERA)
    live.wait(lambda: copies and (tmp_path / "bag/.selfsense.joint_trajectory").exists())
    commands = tmp_path / "bag" / hardware.TRAJECTORIES.replace("/", ".")
    assert not commands.exists(), "playing it would move the robot"


def test_any_robot_is_only_watched_without_a_command_topic(live):
    live.hardware("trajectories", "arm3")
    live.launch("robot", image=hardware.CAMERA, depth="cam/aligned", points="cam/cloud")
    assert_judges(live, hardware.CAMERA)
    live.wait(lambda: "/cam/aligned is silent" in live.complaint("depth_filter"), "its complaint")
    assert "/cam/cloud is silent" in live.complaint("depth_filter")
    assert "babbler" not in live.status
    assert live.node.count_publishers(hardware.TRAJECTORIES) == 0


def test_replay_loops_and_keeps_recorded_commands_from_the_robot(live, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for sample in record(open_scene("nao", 0, SceneSettings(width=160, height=120)), 1.5):
            bag.write_sample(sample)
    live.launch("replay", bag=str(tmp_path / "bag"), loop=True, method="paper")
    commands = live.collect(JointTrajectory, "replay/joint_trajectory")
    verdicts = live.collect(msg.Agency, "agency")
    assert_judges(live, "replay/image")
    live.wait(lambda: (np.diff([to_ns(each.header.stamp) for each in verdicts]) < 0).any())
    live.wait(lambda: commands, "the recorded commands")
    played = [
        name
        for name, (kind, *_) in live.node.get_topic_names_and_types()
        if kind.endswith("JointTrajectory") and live.node.count_publishers(name)
    ]
    assert played == ["/selfsense/replay/joint_trajectory"]


@needs_ros2
@pytest.mark.skipif(not G1.exists(), reason="the shared recordings are absent")
@pytest.mark.timeout(1500)
def test_the_readmes_line_learns_and_judges_a_real_robot(tmp_path):
    """With no virtual environment active."""
    with Launch(tmp_path, by_ros2=True) as live:
        live.env["PATH"] = os.defpath
        live.launch("robot", image="/camera/image_raw", joint_states="/joint_states")
        models, verdicts = (
            live.collect(String, "model", latched=True),
            live.collect(msg.Agency, "agency"),
        )
        masks = live.collect(Image, "self_mask")
        feed = Feed(live, list(Recording(G1 / "train")))
        feed.publishers[Frame] = live.publisher(Image, "/camera/image_raw", readers=3, depth=10)
        feed.publishers[JointSample] = live.publisher(JointState, "/joint_states", readers=1)
        feed.until(lambda: models, "a model", deadline_s=1200)
        verdicts.clear()
        feed.until(lambda: sum(each.known for each in verdicts) > 200, "verdicts")
        assert Path(models[0].data).is_relative_to(tmp_path)
        assert 0.02 < np.mean([np.mean(np.array(mask.data) > 0) for mask in masks]) < 0.6
        live.press_ctrl_c()


@needs_ros2
def test_the_two_hosts_launches_make_one_graph(tmp_path):
    with Launch(tmp_path, by_ros2=True) as live:
        live.run("robot", *launch_command("nao", host="robot"))
        live.launch("nao", host="workstation")
        assert_moves(live, "LElbowYaw")
        assert_judges(live, "image")
        assert "received on /selfsense/image/compressed" in live.facts("motion_grid")
        live.press_ctrl_c()


@needs_ros2
def test_a_killed_babbler_comes_back_and_waits_to_be_started(tmp_path):
    with Launch(tmp_path, by_ros2=True) as live:
        live.hardware("trajectories", "nao")
        topics = {"image": hardware.CAMERA, "command": hardware.TRAJECTORIES}
        live.launch("robot", host="robot", params_file=str(CONFIG / "robot.yaml"), **topics)
        (pid,) = re.findall(r"process started with pid \[(\d+)\]", live.log("launch"))
        os.kill(int(pid), signal.SIGKILL)
        live.wait(lambda: live.log("launch").count("stopped: not started") == 2, "its return")


def test_joints_may_have_dots_in_their_names(live):
    joints = {name: {"low": 0, "high": 1} for name in ("shoulder_pan.pos", "elbow.pos")}
    params = params_file(live, f"babbler: {{ros__parameters: {{joints: {joints}}}}}")
    live.collect(JointTrajectory, "/arm")
    live.launch("robot", image="camera", command="arm", host="robot", params_file=params)
    answer = live.wait(lambda: re.search("state for (.*);", live.call("babbler/start").message))
    assert set(answer[1].split(", ")) == joints.keys()


@needs_ros2
def test_a_node_that_refuses_its_parameters_ends_the_launch(tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("babbler: {ros__parameters: {joints: {elbow: {low: 1, high: 0}}}}")
    with Launch(tmp_path, by_ros2=True) as live:
        values = {"image": "camera", "command": "arm", "host": "robot", "params_file": params}
        live.run("launch", *launch_command("robot", **values))
        live.ended("launch")
        assert live.log("launch").count("swap them") == 1


@needs_ros2
@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("nao", {"robot": "webots"}, "webots_ros2_driver is missing"),
        ("nao", {"robot": "naoqi"}, "naoqi_driver is missing"),
        ("nao", {"rviz": "true"}, "rviz2 is missing"),
        ("nao", {"record": "new"}, "ros2bag is missing"),
        ("nao", {"model": "absent.model"}, "check model:="),
        ("robot", {}, "image"),
    ],
)
def test_a_launch_that_cannot_work_says_why_and_starts_nothing(name, values, cause, tmp_path):
    from ament_index_python import get_packages_with_prefixes

    if cause.removesuffix(" is missing") in get_packages_with_prefixes():
        pytest.skip("the package is installed")
    env = os.environ | {"ROS_HOME": str(tmp_path)}
    done = subprocess.run(
        launch_command(name, **values), cwd=tmp_path, env=env, capture_output=True, text=True
    )
    (line,) = [line for line in (done.stdout + done.stderr).splitlines() if "[INFO]" not in line]
    assert done.returncode == 1
    assert cause in line
    assert "process started" not in done.stdout
