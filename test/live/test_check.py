import socket
import sys

from selfsense_ros.io.resources import share_path
from support.launches import Launch
from support.stand_ins import hardware


def check(live, *options):
    main = "from selfsense_ros.cli.main import main; main()"
    live.run("check", sys.executable, "-c", main, "check", "--seconds", "3", *options)
    return live.ended("check"), live.log("check")


def test_it_finds_a_robots_topics_and_says_what_to_mend(tmp_path):
    with Launch(tmp_path, by_ros2=False) as live:
        live.hardware("trajectories", "nao")
        live.wait(lambda: live.node.count_subscribers(hardware.TRAJECTORIES), "the robot")
        status, text = check(live, "--params-file", share_path("config") / "robot.yaml")
    assert status == 1
    assert f"Listened to {hardware.CAMERA}" in text
    assert f"Taken on: {hardware.TRAJECTORIES}" in text
    assert "The robot reports no 'shoulder'" in text
    assert "No joint moved" in text


def test_it_says_when_there_is_no_robot(tmp_path):
    with Launch(tmp_path, by_ros2=False) as live:
        status, text = check(live, "--image", "camera")
    assert status == 1
    assert "Nothing publishes /camera; start the driver" in text


def test_it_names_a_discovery_server_that_knows_of_no_robot(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as server, Launch(tmp_path, by_ros2=False) as live:
        server.bind(("127.0.0.1", 0))
        live.env["ROS_DISCOVERY_SERVER"] = address = "{}:{}".format(*server.getsockname())
        assert f"the discovery server {address}" in check(live)[1]
