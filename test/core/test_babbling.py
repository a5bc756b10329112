import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from selfsense_ros.core.babbling.babbler import STILL_S, Babbler, State
from selfsense_ros.core.babbling.moves import STEP_S, interpolate
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.body.results import GRID_SHAPE, MotionGrid
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import JointSample

STEP_NS = round(STEP_S * 1e9)


def arm(joints=2):
    return [JointRange(f"j{index}", -0.8, 0.8, 1.2, 4.0) for index in range(joints)]


class Rig:
    """A babbler and a robot that follows it exactly, unless a test interferes."""

    def __init__(self, ranges, pose=None, **options):
        self.babbler = Babbler(ranges, BabblingSettings(**options))
        self.limits = self.babbler.limits
        self.now_ns = self.began_ns = 10**9
        self.path = [np.array(self.limits.posture if pose is None else pose, float)]
        self.plan = np.zeros(1), np.array(self.path)
        self.commands = []
        self.run(2 * STILL_S)

    def report(self, pose):
        self.babbler.add(JointSample(self.now_ns, self.now_ns, self.limits.names, pose))

    def start(self):
        self.babbler.start(self.now_ns)
        self.send(self.babbler.tick(self.now_ns))
        return self

    def send(self, command):
        if command is not None:
            self.commands.append(command)
            self.plan = np.r_[0, command.times_s], np.vstack([self.path[-1], command.positions])
            self.began_ns = self.now_ns

    def run(self, seconds, measure=lambda pose: pose, camera=None):
        for _ in range(round(seconds / STEP_S)):
            self.now_ns += STEP_NS
            self.path.append(interpolate((self.now_ns - self.began_ns) / 1e9, *self.plan))
            if measure:
                self.report(measure(self.path[-1]))
            if camera:
                cells = np.full(GRID_SHAPE, camera(self.path[-1]), np.float32)
                self.babbler.add(MotionGrid(self.now_ns, self.now_ns, cells, STEP_S, False))
            self.send(self.babbler.tick(self.now_ns))
        return np.array(self.path)

    def run_until_fast(self):
        self.run(1)
        while np.abs(self.path[-1] - self.path[-2]).max() < 0.6 * STEP_S:
            self.run(STEP_S)


@st.composite
def robots(draw):
    ranges, pose = [], []
    for index in range(draw(st.integers(1, 5))):
        low = draw(st.floats(-3, 3))
        span = draw(st.floats(0.01, 4) if index == 0 else st.just(0.0) | st.floats(0.01, 4))
        start = low + span * draw(st.floats(0, 1))
        speed, acceleration = draw(st.floats(0.02, 8)), draw(st.floats(0.05, 50))
        ranges.append(JointRange(f"j{index}", low, low + span, speed, acceleration, start))
        pose.append(start + draw(st.just(0.0) | st.floats(-2, 2)))
    return ranges, pose


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    robot=robots(),
    strategy=st.sampled_from(["coverage", "paper", "expressions"]),
    seed=st.integers(0, 1000),
    longest_s=st.floats(0.2, 3),
    request=st.floats(-100, 100),
    stop_after_s=st.floats(0, 8),
)
def test_no_command_leaves_its_limits(robot, strategy, seed, longest_s, request, stop_after_s):
    rig = Rig(*robot, strategy=strategy, seed=seed, longest_move_s=longest_s).start()
    rig.run(6)
    rig.babbler.request(["j0"], np.array([request]))
    rig.run(stop_after_s)
    rig.send(rig.babbler.stop(rig.now_ns))
    path, limits = rig.run(longest_s + 2 * STEP_S), rig.limits

    outside = np.maximum(np.maximum(limits.low - path, path - limits.high), 0)
    assert (np.diff(outside, axis=0) <= 1e-12).all(), "a joint may only ever move into its range"
    speeds = np.diff(path, axis=0) / STEP_S
    assert (np.abs(speeds) <= limits.speed + 1e-6).all()
    assert np.array_equal(path[-1], path[-2])
    assert (np.abs(np.diff(speeds, axis=0)) / STEP_S <= limits.acceleration + 1e-6).all()
    assert max(command.times_s[-1] for command in rig.commands) <= longest_s + 1e-6


def test_nothing_moves_before_start():
    rig = Rig(arm())
    rig.babbler.request(["j0"], np.array([0.5]))
    rig.run(5)
    assert rig.commands == []
    assert rig.babbler.stop(rig.now_ns) is None


def test_start_names_the_joints_it_has_not_heard():
    babbler = Babbler(arm(3), BabblingSettings())
    babbler.add(JointSample(1, 1, ("j0", "j1", "other"), np.array([0.0, np.nan, 0.0])))
    with pytest.raises(SelfsenseError, match="j1, j2"):
        babbler.start(2)


def test_it_ramps_from_the_measured_pose_to_the_start_posture():
    ranges = [JointRange("elbow", -1, 0, 0.5, 1, -0.2), JointRange("head", 0.3, 0.3, 0.5, 1)]
    rig = Rig(ranges, pose=[1.5, -1.0]).start()
    path = rig.run(12)
    assert rig.commands[0].positions[0] == pytest.approx([1.5, -1.0], abs=0.001)
    arrival = np.flatnonzero((path == [-0.2, 0.3]).all(axis=1))[0]
    assert (np.diff(path[:arrival, 0]) <= 0).all()
    assert (path[arrival:, 1] == 0.3).all()
    assert np.ptp(path[arrival:, 0]) > 0.2


def test_stop_brakes_and_a_new_start_resumes():
    rig = Rig(arm()).start()
    rig.run_until_fast()
    rig.send(rig.babbler.stop(rig.now_ns))
    with pytest.raises(SelfsenseError, match="braking"):
        rig.start()
    assert np.ptp(rig.run(3)[-65:], axis=0).max() == 0
    assert np.ptp(rig.start().run(5)[-50:], axis=0).max() > 0.1


def test_after_a_stop_it_leaves_the_robot_to_whatever_moves_it_next():
    rig = Rig(arm()).start()
    rig.run_until_fast()
    rig.send(rig.babbler.stop(rig.now_ns))
    rig.plan, sent = (np.array([0, 3]), np.array([rig.path[-1], [2, 2]])), len(rig.commands)
    rig.run(10)
    assert len(rig.commands) == sent


def test_silent_joints_stop_it_until_it_is_started_again():
    rig = Rig(arm(), following_delay_s=0.1).start()
    rig.run_until_fast()
    rig.run(0.6, measure=None)
    assert rig.babbler.state is State.STALE
    assert np.ptp(rig.run(3)[-65:], axis=0).max() == 0


def test_a_repeated_stamp_is_not_a_fresh_reading():
    rig = Rig(arm(), joints_measured=False).start()
    for _ in range(20):
        rig.babbler.add(JointSample(5, rig.now_ns, rig.limits.names, np.zeros(2)))
        rig.run(STEP_S, measure=None)
    assert rig.babbler.state is State.STALE


def test_a_bag_that_plays_old_joint_states_is_not_the_robot():
    rig = Rig(arm()).start()
    for _ in range(100):
        rig.run(STEP_S)
        rig.babbler.add(JointSample(5, rig.now_ns, rig.limits.names, np.full(2, 3.0)))
        assert rig.babbler.tick(rig.now_ns) is None
    assert rig.babbler.state is State.BABBLING


@pytest.mark.parametrize("span", [0.04, 0.6, 40])
def test_defaults_are_shares_of_the_range_up_to_those_of_an_arm(span):
    limits = Limits([JointRange("slide", 0, span), JointRange("held", 0, 0)])
    assert limits.speed == pytest.approx([min(span / 3, 0.5), 0.1])
    assert limits.tolerance(None) == pytest.approx([min(span / 10, 0.15), 0.03])


def test_a_clock_that_jumps_back_stops_it():
    rig = Rig(arm()).start()
    rig.run(5)
    rig.now_ns -= 4 * 10**9
    rig.run(STEP_S)
    assert rig.babbler.state is State.STALE


def test_a_blocked_joint_stops_it_and_is_no_longer_pushed():
    rig = Rig(arm()).start()
    path = rig.run(30, measure=lambda pose: np.minimum(pose, [np.inf, 0.1]))
    assert (rig.babbler.state, rig.babbler.reason) == (State.BLOCKED, "j1 stopped following")
    assert path[-1, 1] <= 0.1
    rig.start().run(20)
    assert rig.babbler.state is State.BABBLING


def test_a_joint_that_trails_and_sags_is_not_a_collision():
    rig = Rig(arm()).start()
    rig.run(40, measure=lambda pose: rig.path[max(len(rig.path) - 10, 0)] - 0.05)
    assert rig.babbler.state is State.BABBLING


def test_servos_without_feedback_are_never_taken_for_blocked():
    rig = Rig(arm(), joints_measured=False).start()
    rig.run(10, measure=np.zeros_like)
    assert rig.babbler.state is State.BABBLING


def test_a_request_ends_the_hold_and_is_held_in_turn():
    rig = Rig(arm(), strategy="expressions", hold_s=30, request_hold_s=4).start()
    before = rig.run(4)[-1]
    rig.babbler.request(["j1"], np.array([5.0]))
    assert rig.run(4)[-40:] == pytest.approx(np.tile([before[0], 0.8], (40, 1)))
    assert rig.run(5)[-1, 1] < 0.8


@pytest.mark.parametrize(
    ("names", "positions"), [(["nose"], [0.0]), (["j0"], [np.nan]), (["j0", "j1"], [0.0])]
)
def test_a_bad_request_is_refused(names, positions):
    with pytest.raises(SelfsenseError):
        Rig(arm()).babbler.request(names, np.array(positions))


def test_the_papers_steps_have_a_standard_deviation_of_one_radian():
    ranges = [JointRange(name, -500, 500, 50, 500) for name in "ab"]
    rig = Rig(ranges, strategy="paper").start()
    rig.run(60)
    goals = [command.positions[-1] for command in rig.commands]
    assert np.std(np.diff(goals, axis=0)) == pytest.approx(1.0, abs=0.1)


def test_the_same_seed_gives_the_same_moves():
    first, again, other = (Rig(arm(), seed=seed).start().run(6) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_coverage_leaves_smaller_gaps_than_the_papers_walk():
    poses = np.random.default_rng(0).uniform(-0.8, 0.8, (1000, 5))
    even, walk = (Rig(arm(5), strategy=name).start().run(60) for name in ("coverage", "paper"))
    assert KDTree(even).query(poses)[0].mean() < 0.9 * KDTree(walk).query(poses)[0].mean()
    correlations = np.corrcoef(np.diff(even, axis=0).T) - np.eye(5)
    assert np.abs(correlations).max() < 0.5


def test_coverage_favours_poses_that_the_camera_sees():
    def share_in_view(camera):
        return np.mean(Rig(arm(3)).start().run(90, camera=camera)[:, 0] > 0.2)

    assert share_in_view(lambda pose: 0.02 * (pose[0] > 0.2)) > 1.5 * share_in_view(None)


def test_coverage_stops_by_itself_and_goes_on_when_asked():
    rig = Rig(arm()).start()
    path = rig.run(150)
    assert rig.babbler.state is State.COVERED
    assert np.histogram2d(*path.T, bins=8, range=[[-0.8, 0.8]] * 2)[0].min() > 0
    rig.start().run(10)
    assert rig.babbler.state is State.BABBLING


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: JointRange("a", 1, 0), "swap"),
        (lambda: JointRange("a", 0, np.inf), "finite"),
        (lambda: JointRange("a", 0, 1, start=2), "between"),
        (lambda: JointRange("a", 0, 1, max_speed=0), "above 0"),
        (lambda: Limits([]), "no joint may move"),
        (lambda: Limits(arm() * 2), "twice"),
    ],
)
def test_unsafe_ranges_are_refused(make, message):
    with pytest.raises(SelfsenseError, match=message):
        make()
