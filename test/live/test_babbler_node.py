"""The installed babbler and adapter as processes, on a robot that follows them in this one."""

import signal
import time

import numpy as np
import pytest
import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.core.babbling.follower import LONGEST_TICK
from selfsense_ros.core.streams.samples import Command
from selfsense_ros.io.messages import live_message, sample_message, to_command
from selfsense_ros.launching.parameter_files import file_text
from selfsense_ros.nodes.graph import BABBLER, FORWARD_MODEL, NodeSpec, dotted
from selfsense_ros.robots.adapter import Adapter
from support.controller import LARGEST_STEP, Controller
from support.live import LiveGraph

SPEED = 0.5
ELBOW = {"low": -1, "high": 1, "start": 0.5, "max_speed": SPEED, "max_acceleration": 2}
JOINTS = {"elbow.pos": ELBOW, "wrist": {"low": 0, "high": 0}}
PATIENT = {"stale_after_s": 2.0, "following_delay_s": 1.5}


class Arm(LiveGraph):
    """Behind a trajectory controller, or with `adapter` behind a position controller."""

    def __init__(self, folder, adapter=False, joints=JOINTS, pose=(-0.9, 0), **parameters):
        super().__init__(folder)
        self.robot, self.reports = Controller(pose, SPEED), True
        self.commands, self.targets = [], []
        self.states = self.collect(String, "babbling", latched=True)
        self._names, self._stepped_s = list(joints), time.monotonic()
        sections = {"/**/babbler": {"joints": joints, **PATIENT, **parameters}}
        sections["/**/position_controller"] = {"joints": self._names}
        self._file = folder / "parameters.yaml"
        self._file.write_text(file_text({key: dotted(each) for key, each in sections.items()}))
        self.spec = NodeSpec("position_controller") if adapter else BABBLER
        self.restart()
        self._joints = self.publisher(JointState, "joint_states", readers=1)
        if adapter:
            self.node.create_subscription(Float64MultiArray, "commands", self._go_to, 1000)
        else:
            self.node.create_subscription(JointTrajectory, "joint_trajectory", self._follow, 10)
        self.node.create_timer(0.02, self._step)

    def restart(self):
        self.start(self.spec, "--params-file", self._file)

    def start_babbler(self):
        self.wait(lambda: self.call("babbler/start").success, "the babbler to start")

    def babble(self):
        begun = self.robot.pose[0]
        self.start_babbler()
        self.wait(lambda: abs(self.robot.pose[0] - begun) > 0.1, "the ramp")

    def wait_for(self, state):
        self.wait(lambda: self.states and self.states[-1].data == state, state)

    def wait_for_braking(self):
        goal = self.commands[0].positions[-1, 0]
        self.wait(lambda: self.commands[-1].positions[-1, 0] < goal - 0.05, "the braking command")

    def let_pass(self, seconds):
        end_s = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end_s)

    def __exit__(self, *error):
        super().__exit__(*error)
        assert self.robot.steps.largest <= LARGEST_STEP

    def _follow(self, message):
        self.commands.append(command := to_command(message, 0))
        self.robot.follow(command.times_s, command.positions)

    def _go_to(self, message):
        self.targets.append(message.data[0])
        self.robot.go_to(message.data, LONGEST_TICK * Adapter.period_s)

    def _step(self):
        # A robot that is held up with this process is late, but does not leap.
        self.robot.step(min(time.monotonic() - self._stepped_s, 0.04))
        self._stepped_s = time.monotonic()
        if self.reports:
            self._joints.publish(JointState(name=self._names, position=self.robot.pose.tolist()))


def test_it_waits_ramps_and_holds_on_stop_and_on_silence(tmp_path):
    with Arm(tmp_path) as arm:
        arm.wait(lambda: arm.facts("babbler").get("state") == "stopped")
        assert arm.commands == []
        arm.babble()
        assert arm.commands[0].positions[0] == pytest.approx([-0.9, 0], abs=0.002)
        assert arm.call("babbler/stop").success
        arm.wait_for_braking()

        arm.babble()
        arm.reports = False
        arm.wait_for("stale")
        assert "elbow.pos" in arm.call("babbler/start").message

        arm.reports = True
        arm.babble()
        arm.wait_for("babbling")


def test_a_controller_at_half_speed_is_waited_for(tmp_path):
    with Arm(tmp_path, pose=(0.3, 0), longest_move_s=1.0) as arm:
        arm.robot.scale = 0.5
        arm.babble()
        arm.wait(lambda: len(arm.commands) > 3, "three moves")
        assert arm.states[-1].data == "babbling"


def test_it_holds_where_an_obstacle_stops_it(tmp_path):
    with Arm(tmp_path) as arm:
        arm.robot.walls[1, 0] = -0.5
        arm.babble()
        arm.wait_for("blocked")
        arm.wait(lambda: arm.robot.target[0] == -0.5, "it to let go")
        arm.wait(lambda: "elbow.pos stopped following" in arm.complaint("babbler"))


def test_a_held_joint_that_is_bent_aside_is_left_there(tmp_path):
    with Arm(tmp_path) as arm:
        arm.babble()
        arm.robot.walls[0, 1] = 0.3
        arm.wait_for("blocked")
        arm.wait(lambda: arm.robot.target[1] == 0.3, "it to let go")


def test_it_does_not_start_while_something_else_moves_the_robot(tmp_path):
    with Arm(tmp_path) as arm:
        arm.robot.follow([600], [[60, 0]])
        arm.wait(lambda: "elbow.pos is not still" in arm.call("babbler/start").message)
        arm.let_pass(1)
        assert not arm.call("babbler/start").success
        arm.robot.follow([0.1], [arm.robot.pose])
        assert arm.commands == []
        arm.babble()


def test_a_sliding_joint_is_slow_and_tender_by_default(tmp_path):
    with Arm(tmp_path, joints={"rail": {"low": 0, "high": 0.6}}, pose=[0.05]) as arm:
        arm.robot.walls[1, 0] = 0.22
        arm.babble()
        arm.wait_for("blocked")
        first = arm.commands[0]
        assert np.max(np.diff(first.positions[:, 0]) / np.diff(first.times_s)) <= 0.2
        assert first.positions[-1, 0] - 0.22 < 0.1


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
        assert last.times_s[-1] - last.times_s[0] <= 2
        assert abs(last.positions[-1, 0] - last.positions[-2, 0]) / 0.04 <= 2 * 0.04


def test_an_adapter_brakes_its_robot_before_it_ends(tmp_path):
    with Arm(tmp_path, adapter=True) as arm:
        arm.babble()
        before = len(arm.targets)
        adapter = arm.processes.pop("position_controller")
        adapter.send_signal(signal.SIGINT)
        arm.wait(lambda: adapter.poll() is not None, "the adapter to end")
        arm.let_pass(0.5)
        assert adapter.returncode == 0
        strides = np.diff(arm.targets[before:])
        assert strides[-1] < 0.3 * SPEED * Adapter.period_s < strides.max()


def test_an_adapter_obeys_no_trajectory_but_its_own_babblers(tmp_path):
    with Arm(tmp_path, adapter=True) as arm:
        others = arm.publisher(JointTrajectory, "joint_trajectory")
        arm.wait(lambda: arm.facts("babbler").get("state") == "stopped")
        near = Command(0, 0, tuple(JOINTS), np.array([1.0]), np.array([[-0.8, 0.0]]))
        others.publish(sample_message(live_message, near))
        arm.let_pass(1)
        assert others.get_subscription_count() == 0
        assert arm.targets == []


def test_an_inactive_controller_and_a_restarted_adapter_make_no_step(tmp_path):
    with Arm(tmp_path, adapter=True, joints_measured=False) as arm:
        arm.robot.deactivate()
        arm.start_babbler()
        arm.wait(lambda: len(arm.targets) > 50, "a second of targets")
        arm.robot.active = True
        arm.wait(lambda: arm.robot.pose[0] > -0.8, "the ramp")

        arm.stop("position_controller", signal.SIGKILL)
        arm.restart()
        arm.wait_for("stopped")
        arm.babble()


def test_it_goes_to_a_requested_pose(tmp_path):
    with Arm(tmp_path, pose=(0.3, 0), strategy="expressions", hold_s=60) as arm:
        requests = arm.publisher(JointState, "requested_pose", readers=1)
        arm.babble()
        requests.publish(JointState(name=["elbow.pos"], position=[0.25]))
        arm.wait(lambda: arm.commands[-1].positions[-1, 0] == 0.25, "the requested pose")


def test_onlookers_are_not_taken_for_a_controller(tmp_path):
    with LiveGraph(tmp_path, [BABBLER.having(joints=JOINTS), FORWARD_MODEL]) as live:
        echo = rclpy.create_node("_ros2cli_1", namespace=live.namespace, context=live.node.context)
        echo.create_subscription(JointTrajectory, "joint_trajectory", print, 1)
        live.wait_until_up()
        assert "no controller takes" in live.call("babbler/start").message
        echo.destroy_node()


@pytest.mark.parametrize(
    ("joints", "cause"),
    [({}, "`joints` is empty"), ({"elbow": {"low": 0, "hihg": 1}}, "'joints.elbow.high'")],
)
def test_it_refuses_to_run_without_sound_ranges(tmp_path, joints, cause):
    with LiveGraph(tmp_path, [BABBLER.having(joints=joints)]) as live:
        assert live.ended("babbler") == 1
        assert cause in live.log("babbler")
