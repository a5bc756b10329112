"""What all nodes share, tried on the lightest of them."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image

from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.messages import live_message, sample_message, to_ns
from selfsense_ros.msg import MotionGrid
from selfsense_ros.nodes.environment import PROFILE_VARIABLES, THREAD_VARIABLES, configure_dds
from selfsense_ros.nodes.graph import FORWARD_MODEL, MOTION_GRID, body_nodes, remapped
from support.feed import Drivers
from support.live import LiveGraph, end_together

VGA = np.zeros((480, 640, 3), np.uint8)
SMALL = VGA[:48, :64]


@pytest.fixture
def live(tmp_path):
    with LiveGraph(tmp_path) as graph:
        yield graph


def send_until_grid(live, camera, grids, stamp_ns):
    def send():
        camera.send(Frame(stamp_ns, 0, SMALL))

    live.wait(
        lambda: any(to_ns(grid.header.stamp) == stamp_ns for grid in grids),
        "a grid",
        meanwhile=send,
    )


def reliabilities(live):
    readers = live.node.get_subscriptions_info_by_topic(f"/{live.namespace}/image")
    return [reader.qos_profile.reliability for reader in readers]


def test_takes_images_from_reliable_and_best_effort_publishers(live):
    live.start(MOTION_GRID)
    grids = live.collect(MotionGrid, "motion_grid")
    send_until_grid(live, Drivers(live), grids, 1)
    assert reliabilities(live) == [ReliabilityPolicy.RELIABLE]

    best_effort = Drivers(live, reliable=False)
    send_until_grid(live, best_effort, grids, 2)
    assert grids[-1].header.frame_id == "camera"

    live.node.destroy_publisher(best_effort.publishers[Frame])
    live.wait(lambda: reliabilities(live) == [ReliabilityPolicy.RELIABLE], "reliability again")


def test_a_qos_override_outranks_the_publishers(live):
    override = f"qos_overrides./{live.namespace}/image.subscription.reliability"
    live.start(MOTION_GRID.having(**{override: "best_effort"}))
    send_until_grid(live, Drivers(live), live.collect(MotionGrid, "motion_grid"), 1)
    for _ in range(2):
        live.status.clear()
        live.wait_until_up()
    assert reliabilities(live) == [ReliabilityPolicy.BEST_EFFORT]


def test_no_vga_frame_is_lost_from_a_camera_with_default_settings(live):
    live.start(MOTION_GRID)
    camera, grids = Drivers(live), live.collect(MotionGrid, "motion_grid")
    send_until_grid(live, camera, grids, 1)
    stamps = [10**9 + number * 33_333_333 for number in range(60)]
    for stamp_ns in stamps:
        camera.send(Frame(stamp_ns, 0, VGA))
        live.wait(lambda sent=stamp_ns: to_ns(grids[-1].header.stamp) == sent, "the frame's grid")
    assert [to_ns(grid.header.stamp) for grid in grids[-60:]] == stamps


def test_diagnostics_name_the_resolved_topic_and_the_missing_clock(live):
    (spec,) = remapped([MOTION_GRID.having(use_sim_time=True)], {"image": "front/image_raw"})
    live.start(spec)
    topic = f"/{live.namespace}/front/image_raw"
    live.wait(lambda: f"{topic} is silent: nothing publishes it" in live.complaint("motion_grid"))
    assert "nothing publishes /clock" in live.complaint("motion_grid")

    grids = live.collect(MotionGrid, "motion_grid")
    camera = live.publisher(Image, topic)
    message = sample_message(live_message, Frame(5, 0, SMALL))
    live.wait(lambda: grids, "a grid without a clock", meanwhile=lambda: camera.publish(message))
    assert to_ns(grids[0].header.stamp) == 5


def test_a_compressed_camera_is_pointed_out_and_then_read(live):
    camera, grids = Drivers(live, compressed=True), live.collect(MotionGrid, "motion_grid")
    live.start(MOTION_GRID)
    live.wait(lambda: "set image_transport:=compressed" in live.complaint("motion_grid"))
    live.stop("motion_grid")
    live.start(MOTION_GRID.having(image_transport="compressed"))
    send_until_grid(live, camera, grids, 1)


def test_malformed_messages_are_counted_and_skipped(live):
    live.start(MOTION_GRID)
    camera, grids = Drivers(live), live.collect(MotionGrid, "motion_grid")
    send_until_grid(live, camera, grids, 1)
    short = sample_message(live_message, Frame(2, 0, SMALL))
    short.data.pop()
    for message in (short, Image(encoding="32FC1"), Image()):
        camera.publishers[Frame].publish(message)
    live.wait(lambda: live.facts("motion_grid").get("skipped messages") == "3", "three skips")
    assert "skipped a message on" in live.log("motion_grid")
    send_until_grid(live, camera, grids, 4)


def test_a_slow_node_drops_old_frames(live):
    node = live.start(MOTION_GRID)
    camera, grids = Drivers(live), live.collect(MotionGrid, "motion_grid")
    send_until_grid(live, camera, grids, 1)
    node.send_signal(signal.SIGSTOP)
    for stamp_ns in range(100, 200):
        camera.send(Frame(stamp_ns, 0, SMALL))
    node.send_signal(signal.SIGCONT)
    live.wait(lambda: to_ns(grids[-1].header.stamp) == 199, "the newest frame")
    assert sum(to_ns(grid.header.stamp) >= 100 for grid in grids) < 50


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM], [signal.SIGINT] * 20])
def test_signals_end_a_node_cleanly(live, signals):
    node = live.start(MOTION_GRID)
    live.wait_until_up()
    for number in signals:
        node.send_signal(number)
        time.sleep(0.01)
    assert live.ended("motion_grid") == 0


def test_a_node_that_is_stuck_is_killed_and_says_where(live):
    program = """
import time
from selfsense_ros.nodes import motion_grid
from selfsense_ros.nodes.common import process
process.STUCK_S = 5
motion_grid.MotionGridNode._on_image = lambda node, message: time.sleep(600)
process.main(motion_grid.__name__)
"""
    live.start(MOTION_GRID, command=[sys.executable, "-c", program])
    camera = Drivers(live)
    live.wait_until_up()
    camera.wait_for_readers(images=1, joints=0)
    camera.send(Frame(1, 0, SMALL))
    assert live.ended("motion_grid") == -signal.SIGALRM
    assert "in _deliver" in live.log("motion_grid")


def test_a_node_that_hangs_while_ending_is_killed_and_says_where(live):
    program = """
import time
from selfsense_ros.nodes import motion_grid
from selfsense_ros.nodes.common import process
motion_grid.MotionGridNode.destroy_node = lambda node: time.sleep(600)
process.main(motion_grid.__name__)
"""
    node = live.start(MOTION_GRID, command=[sys.executable, "-c", program])
    live.wait_until_up()
    node.send_signal(signal.SIGINT)
    node.wait(10)
    assert live.ended("motion_grid") == -signal.SIGALRM
    assert "in _run" in live.log("motion_grid")


def test_ctrl_c_does_not_wait_for_compiling(live):
    program = """
import signal, time
from selfsense_ros.nodes import motion_grid
from selfsense_ros.nodes.common import process
def compile_slowly(node):
    signal.alarm(process.STUCK_S)
    with process.compiling():
        signal.raise_signal(signal.SIGINT)
        time.sleep(600)
motion_grid.MotionGridNode.__init__ = compile_slowly
process.main(motion_grid.__name__)
"""
    live.start(MOTION_GRID, command=[sys.executable, "-c", program]).wait(30)
    assert live.ended("motion_grid") == 0


def test_every_node_ends_promptly_on_ctrl_c(live):
    endings = end_together(live, body_nodes())
    assert all(status == 0 and seconds < 5 for status, seconds in endings.values()), endings


def test_parameters_are_taken_as_people_type_them_and_described(live, tmp_path):
    file = tmp_path / "settings.yaml"
    text = "/**:\n  ros__parameters:\n    joint_wait_s: 2\n    joint_names: [a, b]\n    fps: 5\n"
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    live.start(FORWARD_MODEL, "--params-file", str(file))
    names = ["joint_wait_s", "joint_names"]
    request = GetParameters.Request(names=names)
    wait, joints = live.call("forward_model/get_parameters", GetParameters, request).values
    assert (wait.double_value, list(joints.string_array_value)) == (2.0, ["a", "b"])

    request = DescribeParameters.Request(names=names[:1])
    service = "forward_model/describe_parameters"
    (described,) = live.call(service, DescribeParameters, request).descriptors
    assert described.description.endswith("(s)")
    assert described.floating_point_range[0].to_value == 10.0
    assert "does not have: fps" in live.log("forward_model")


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        (MOTION_GRID.having(image_transprot="raw"), "did you mean 'image_transport'?"),
        (MOTION_GRID.having(silence_s=-1), "silence_s (given -1)"),
        (FORWARD_MODEL.having(model="absent.model"), "absent.model"),
    ],
)
def test_a_wrong_parameter_gets_one_line_and_a_failure(live, spec, complaint):
    live.start(spec)
    assert live.ended(spec.name) == 1
    (line,) = live.log(spec.name).splitlines()
    assert complaint in line


def test_native_thread_pools_are_one_thread_unless_raised(live, monkeypatch):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("OpenBLAS starts no pool on one core")
    for name in THREAD_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    pools = []
    for env in ({}, {"OMP_NUM_THREADS": "2"}):
        node = live.start(MOTION_GRID, env=env)
        live.wait_until_up()
        names = [path.read_text() for path in Path(f"/proc/{node.pid}/task").glob("*/comm")]
        pools.append(names.count(Path(f"/proc/{node.pid}/comm").read_text()))
        live.stop("motion_grid")
    assert pools[0] < pools[1]


def test_the_users_own_dds_profile_is_left_alone(monkeypatch):
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml")
    configure_dds(sends_images=True)
    assert os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] == "mine.xml"


def test_no_profile_overrides_the_users_choice_of_transports(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"})
    configure_dds(sends_images=True)
    (profile,) = filter(None, map(os.environ.get, PROFILE_VARIABLES))
    assert "ransports>" not in Path(profile).read_text()
    for path in Path(profile).parent.glob("fastdds*.xml"):
        assert not re.search("<type>(UDP|TCP)|<useBuiltinTransports>", path.read_text())
