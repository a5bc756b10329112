from itertools import pairwise

import numpy as np
import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.sim.robot import START_NS, SimulatedRobot, Truth
from selfsense_ros.sim.settings import SceneSettings


class Dial:
    """A stage whose truth is the pose that its picture was taken at."""

    def __init__(self):
        self.limits = {"a": (-1.0, 1.0), "b": (-1.0, 1.0)}
        self.ranges = {"a": (-0.5, 0.5)}
        self.home = np.zeros(2)

    def picture(self, pose, time_s, alone):
        self.shown = pose[0]
        return np.full((32, 32, 3), 100, np.uint8)

    def truth(self):
        return {}, {"a": self.shown}


def dial(**settings):
    return SimulatedRobot(Dial(), 0, SceneSettings(width=32, height=32, truth="all", **settings))


def go(robot, name, position, seconds):
    robot.command(Command(0, 0, (name,), np.array([seconds]), np.array([[position]])))


def run(robot, frames, kind):
    return [each for _ in range(frames) for each in robot.advance() if isinstance(each, kind)]


@pytest.mark.parametrize("lag_s", [0, 0.033, 0.15])
def test_a_picture_shows_the_joints_of_one_lag_ago(lag_s):
    robot = dial(lag_s=lag_s)
    go(robot, "a", 1.0, 2.0)
    samples = run(robot, 20, JointSample | Truth)
    readings = [(s.stamp_ns, s.positions[0]) for s in samples if isinstance(s, JointSample)]
    truth = [s for s in samples if isinstance(s, Truth)][-2]
    then = np.interp(truth.stamp_ns - lag_s * 1e9, *np.transpose(readings))
    assert truth.facts["a"] == pytest.approx(then, abs=0.003)
    assert then > 0.4


def test_joints_stop_at_their_limits_and_carry_on_when_a_command_omits_them():
    robot = dial()
    go(robot, "a", 5.0, 1.0)
    go(robot, "b", -0.3, 0.5)
    run(robot, 30, Frame)
    assert robot.pose == pytest.approx([1.0, -0.3], abs=1e-3)


@pytest.mark.parametrize(("name", "position"), [("c", 0.0), ("a", np.nan)])
def test_a_bad_command_is_refused_and_moves_nothing(name, position):
    robot = dial()
    with pytest.raises(SelfsenseError):
        go(robot, name, position, 0.1)
    run(robot, 5, Frame)
    assert not robot.pose.any()


def test_the_encoders_report_a_push_that_nothing_commanded():
    readings = np.array([s.positions for s in run(dial(arm_pushes=0.9), 45, JointSample)])
    assert np.ptp(readings[:, 0]) > 0.15
    assert np.ptp(readings[:, 1]) < 0.01


def test_repeated_frames_are_exact_copies_with_new_stamps():
    frames = run(dial(repeats=0.25, fps=10), 200, Frame)
    repeats = [np.array_equal(a.image, b.image) for a, b in pairwise(frames)]
    assert 0.15 < np.mean(repeats) < 0.35
    assert [frame.stamp_ns for frame in frames] == [START_NS + n * 10**8 for n in range(1, 201)]


def test_restaging_keeps_the_clock_and_the_plan():
    robot = dial()
    go(robot, "a", 0.5, 1.0)
    before = run(robot, 7, Frame)[-1]
    robot.restage(Dial(), robot.settings.model_copy(update={"fps": 5}))
    assert 0 < run(robot, 1, Frame)[0].stamp_ns - before.stamp_ns <= 0.3e9
    run(robot, 10, Frame)
    assert robot.pose[0] == pytest.approx(0.5, abs=1e-3)
