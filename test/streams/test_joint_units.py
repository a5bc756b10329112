"""Rival publishers and wraps are told from movement in any unit."""

import numpy as np
import pytest

from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.joint_history import JointHistory, Timeline
from selfsense_ros.core.streams.samples import JointSample
from selfsense_ros.core.streams.units import radians_of

STEP_NS = 10_000_000
TURNS = [2 * np.pi, 360, 4096]


def follow(poses, sole_source=False, radians=None):
    """Each step's movement, and the number of conflicts."""
    faults, times_ns = Faults(), STEP_NS * np.arange(1, len(poses) + 1)
    names = tuple(map(str, range(len(poses[0]))))
    history = JointHistory(names, faults, radians)
    for time_ns, pose in zip(times_ns.tolist(), np.array(poses, float), strict=True):
        history.add(JointSample(time_ns, time_ns, names, pose, sole_source))
    timeline = Timeline((history.sources[0].track,), len(names))
    movements = timeline.movements(times_ns[:-1], times_ns[1:])[1]
    return movements, faults[Fault.CONFLICTING_JOINT_STATES]


@pytest.mark.parametrize("turn", TURNS)
def test_jitter_of_a_few_ticks_is_no_conflict(turn):
    ticks = np.random.default_rng(0).integers(-2, 3, (200, 3)) + np.array([0, 600, -900])
    assert follow(ticks * turn / 4096)[1] == 0


@pytest.mark.parametrize("turn", TURNS)
def test_a_rival_that_gives_zeros_is_a_conflict(turn):
    assert follow([[turn / 8, turn / 10], [0, 0]] * 10)[1]


@pytest.mark.parametrize("radians", [(4096, 57.3, 1), (1, 1, 652), (1, 57.3, 1)])
@pytest.mark.parametrize("pose", [(0, 0, 1), (0, 1, 0), (0, 1, 1)])
def test_jitter_near_zero_is_no_conflict_among_mixed_units(radians, pose):
    poses = np.random.default_rng(0).normal(np.resize([*pose, 1], 4), 3e-4, (200, 4))
    assert follow(poses * [*radians, max(radians)])[1] == 0


def test_a_wheel_does_not_hide_a_conflict_in_the_arm():
    assert follow([[1, 0.5, 900], [0, 0, 0]] * 10)[1]
    assert follow([[1, 0.5, 900], [0, 0, 900]] * 10, radians=np.array([1, 1, 652]))[1]


def test_a_model_knows_the_unit_of_a_gripper_that_stays_closed():
    closed = np.random.default_rng(0).integers(0, 5, 200)
    assert not follow(np.c_[np.ones(200), closed], radians=radians_of(np.array([[1, 900]])))[1]


def test_a_sole_source_may_jump_there_and_back():
    movements, conflicts = follow([[0], [1], [0], [1]], sole_source=True)
    assert (movements.ravel().tolist(), conflicts) == ([1, -1, 1], 0)


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("lowest", [0, -0.5])
def test_a_wrap_goes_the_short_way(turn, lowest):
    angles = (np.arange(0.005, 2, 0.01) % 1 + lowest) * turn
    assert follow(angles[:, None])[0] == pytest.approx(0.01 * turn)


def test_a_step_of_six_degrees_is_no_wrap():
    assert follow([[0], [6], [12], [18]])[0] == pytest.approx(6)
