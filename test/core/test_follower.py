import numpy as np
import pytest

from selfsense_ros.core.babbling.feedback import JointFeedback
from selfsense_ros.core.babbling.follower import Follower
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, JointSample

TICK_NS = 20_000_000


class Rig:
    """Two joints with a range of -1 to 1 and a speed limit of 1."""

    def __init__(self, pose=(0.0, 0.0)):
        limits = Limits([JointRange(name, -1, 1, 1.0) for name in "ab"])
        self.feedback = JointFeedback(limits, BabblingSettings())
        self.follower = Follower(limits, self.feedback, TICK_NS / 1e9, response_s=0.1)
        self.now_ns, self.pose = 10**12, np.array(pose)
        self.run(10)

    def follow(self, times_s, positions, name="a", stamp_ns=0):
        points = np.array(positions)[:, None]
        self.follower.follow(Command(stamp_ns, self.now_ns, (name,), np.array(times_s), points))
        return self

    def run(self, ticks, obeys=True, tick_ns=TICK_NS):
        """The targets that were given."""
        targets = []
        for _ in range(ticks):
            self.now_ns += tick_ns
            self.feedback.add(JointSample(0, self.now_ns, ("a", "b"), self.pose))
            if (target := self.follower.take(self.now_ns)) is not None:
                targets.append(target)
                self.pose = target if obeys else self.pose
        return np.array(targets)


def test_it_ramps_from_the_pose_and_falls_silent_after_the_last_point():
    targets = Rig([0.1, 0.3]).follow([0.99], [0.595]).run(100)
    assert targets[:-1, 0] == pytest.approx(np.arange(11, 60) / 100)
    assert targets[-1, 0] == 0.595
    assert (targets[:, 1] == 0.3).all()


def test_a_new_trajectory_takes_over_where_the_old_one_is():
    rig = Rig().follow([2.0], [1.0])
    rig.run(50)
    assert rig.follow([1.0], [0.0]).run(25)[[0, -1], 0] == pytest.approx([0.49, 0.25])


def test_no_target_leaves_the_range_or_outruns_the_speed_limit():
    targets = Rig().follow([0.1, 0.2], [0.0, 5.0]).run(200)[:, 0]
    assert targets.max() == 1
    assert np.diff(targets).max() == pytest.approx(0.02)


def test_a_joint_outside_its_range_only_comes_closer():
    rig = Rig([1.5, 0])
    assert rig.follow([1.0], [2.0]).run(100)[:, 0].max() == 1.5
    assert rig.follow([1.0], [1.0]).run(100)[[0, -1], 0] == pytest.approx([1.49, 1.0])


def test_it_waits_for_a_robot_that_does_not_respond():
    rig = Rig().follow([2.0], [1.0])
    assert rig.run(200, obeys=False).max() < 0.02
    assert rig.run(200)[-1, 0] == 1


def test_it_gives_up_on_a_robot_that_falls_silent():
    rig = Rig().follow([2.0], [1.0])
    rig.run(10)
    for _ in range(100):
        rig.now_ns += TICK_NS
        rig.follower.take(rig.now_ns)
    assert not rig.run(10).size


def test_a_hold_up_makes_no_step():
    rig = Rig().follow([1.0], [1.0])
    before = rig.run(10)[-1, 0]
    assert rig.run(1, tick_ns=20 * TICK_NS)[0, 0] - before <= 0.03 + 1e-9


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (([1.0], [0.0], "unheard"), "unheard"),
        (([1.0], [np.nan]), "finite"),
        (([1.0, 1.0], [0.0, 1.0]), "increasing"),
        (([], []), "empty"),
        (([1.0], [0.0], "a", 5), "over"),
        (([0.0, 1.0], [0.1, 0.2]), "far from the robot"),
        (([0.1], [0.9]), "far from the robot"),
    ],
)
def test_a_bad_trajectory_moves_nothing(bad, cause):
    rig = Rig()
    with pytest.raises(SelfsenseError, match=cause):
        rig.follow(*bad)
    assert not rig.run(10).size
