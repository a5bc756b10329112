"""Each way of stopping the installed babbler, on a robot that follows it in this process."""

import signal

import numpy as np
import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.io.messages import to_command
from selfsense_ros.nodes.graph import BABBLER, FORWARD_MODEL
from selfsense_ros.robots.follower import Follower
from support.live import LiveGraph

JOINTS = {"elbow": {"low": -1, "high": 1, "start": 0.5, "max_acceleration": 4}}
PATIENT = {"stale_after_s": 2.0, "following_delay_s": 1.5}


class Arm(LiveGraph):
    def __init__(self, folder, **parameters):
        super().__init__(folder, [BABBLER.having(joints=JOINTS, **PATIENT, **parameters)])
        self.pose, self.obstacle, self.reports = {"elbow": -0.9}, np.inf, True
        self.commands = []
        self.states = self.collect(String, "babbling", latched=True)
        self._follower = Follower()
        self._joints = self.publisher(JointState, "joint_states", readers=1)
        self.node.create_subscription(JointTrajectory, "joint_trajectory", self._follow, 10)
        self.node.create_timer(0.02, self._step)

    def babble(self):
        self.wait(lambda: self.call("babbler/start").success, "the babbler to start")
        self.wait(lambda: self.pose["elbow"] > -0.8, "the ramp")

    def wait_for(self, state):
        self.wait(lambda: self.states and self.states[-1].data == state, state)

    def wait_for_braking(self):
        self.wait(lambda: self.commands[-1].times_s[-1] <= 0.16, "the braking command")
        assert np.ptp(self.commands[-1].positions) < 0.05

    def now_ns(self):
        return self.node.get_clock().now().nanoseconds

    def _follow(self, message):
        self.commands.append(to_command(message, self.now_ns()))
        self._follower.follow(self.commands[-1], self.pose)

    def _step(self):
        targets = self._follower.take(self.now_ns())
        self.pose["elbow"] = min((self.pose | targets)["elbow"], self.obstacle)
        if self.reports:
            self._joints.publish(JointState(name=["elbow"], position=[self.pose["elbow"]]))


def test_it_waits_ramps_and_holds_on_stop_and_on_silence(tmp_path):
    with Arm(tmp_path) as arm:
        arm.wait(lambda: arm.facts("babbler").get("state") == "stopped")
        assert arm.commands == []
        arm.babble()
        assert arm.commands[0].positions[0] == -0.9
        assert arm.call("babbler/stop").success
        arm.wait_for_braking()

        arm.babble()
        arm.reports = False
        arm.wait_for("stale")
        arm.wait_for_braking()
        assert "elbow" in arm.call("babbler/start").message

        arm.reports = True
        arm.babble()
        arm.wait_for("babbling")


def test_it_holds_where_an_obstacle_stops_it(tmp_path):
    with Arm(tmp_path) as arm:
        arm.obstacle = -0.5
        arm.babble()
        arm.wait_for("blocked")
        arm.wait_for_braking()
        assert arm.commands[-1].positions[-1] == -0.5
        arm.wait(lambda: "elbow stopped following" in arm.complaint("babbler"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_brakes_as_it_ends(tmp_path, number):
    with Arm(tmp_path) as arm:
        arm.babble()
        assert arm.stop("babbler", number) == 0
        arm.wait_for_braking()


def test_a_killed_babbler_leaves_one_short_move_that_ends_at_rest(tmp_path):
    with Arm(tmp_path) as arm:
        arm.babble()
        arm.stop("babbler", signal.SIGKILL)
        last = arm.commands[-1]
        assert last.times_s[-1] <= 2
        assert abs(last.positions[-1] - last.positions[-2]) / 0.04 <= 4 * 0.04


def test_it_goes_to_a_requested_pose(tmp_path):
    with Arm(tmp_path, strategy="expressions", hold_s=60) as arm:
        requests = arm.publisher(JointState, "requested_pose", readers=1)
        arm.babble()
        requests.publish(JointState(name=["elbow"], position=[0.25]))
        arm.wait(lambda: arm.commands[-1].positions[-1] == 0.25, "the requested pose")


def test_it_does_not_start_while_only_the_forward_model_hears_its_commands(tmp_path):
    with LiveGraph(tmp_path, [BABBLER.having(joints=JOINTS), FORWARD_MODEL]) as live:
        live.wait_until_up()
        assert "no controller takes" in live.call("babbler/start").message


@pytest.mark.parametrize(
    ("joints", "cause"),
    [({}, "`joints` is empty"), ({"elbow": {"low": 0, "hihg": 1}}, "'joints.elbow.high'")],
)
def test_it_refuses_to_run_without_sound_ranges(tmp_path, joints, cause):
    with LiveGraph(tmp_path, [BABBLER.having(joints=joints)]) as live:
        assert live.ended("babbler") == 1
        assert cause in live.log("babbler")
