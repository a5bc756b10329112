"""The body's mirror test and the hand's kinematics, on drawings that share nothing with the sim."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from selfsense_ros.core.babbling.motion_planner import MotionPlanner
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.mirror.body.mirror_test import BodyMirrorTest
from selfsense_ros.core.mirror.settings import BodyMirrorSettings
from selfsense_ros.core.mirror.touch.kinematics import fit_kinematics
from selfsense_ros.core.streams.samples import Frame, JointSample

NAMES = ("port", "starboard")
LIMITS = Limits([JointRange(name, -0.6, 0.6, 2.0, 8.0) for name in NAMES])
TIMES_S = np.arange(0, 14, 0.1)


def gestures(seed, **settings):
    planner = MotionPlanner(LIMITS, BabblingSettings(strategy="gestures", seed=seed, **settings))
    poses = [LIMITS.posture]
    while len(poses) * 0.04 < TIMES_S[-1]:
        move = planner.next_move(poses[-1])
        poses += [*move.positions[1:], *[move.positions[-1]] * round(move.rest_s / 0.04)]
    return np.transpose(
        [np.interp(TIMES_S / 0.04, range(len(poses)), each) for each in np.transpose(poses)]
    )


def semaphore(own, shown, length=28, shake=0):
    """A post with two arms, of which the first joint's is on the left."""
    rng = np.random.default_rng(0)
    room = cv2.resize(rng.integers(90, 200, (6, 8, 3), np.uint8), (128, 96), interpolation=0)
    for time_s, pose, angles in zip(TIMES_S, own, shown, strict=True):
        image = cv2.line(room.copy(), (64, 30), (64, 75), (20, 20, 160), 12)
        for side, angle in zip((-1, 1), angles, strict=True):
            tip = 64 + side * (12 + length * np.cos(angle)), 45 + length * np.sin(angle)
            cv2.line(image, (64 + side * 12, 45), np.int32(tip).tolist(), (20, 20, 160), 4)
        time_ns = round((100 + time_s) * 1e9)
        yield JointSample(time_ns, time_ns, NAMES, pose)
        yield Frame(time_ns, time_ns, np.roll(image, rng.integers(shake + 1), 1))


def results(samples, **settings):
    return list(
        BodyMirrorTest(BodyMirrorSettings(**{"left_arm": ("port",)} | settings)).run(samples)
    )


def late(poses, frames):
    return np.vstack([poses[:1].repeat(frames, 0), poses[: len(poses) - frames]])


@pytest.mark.parametrize(
    ("partner", "verdict"),
    [
        (lambda own: own, "self"),
        (lambda own: late(own, 3), "self"),
        (lambda own: own[:, ::-1], "twin"),
        (lambda own: late(own, 10), "other"),
        (lambda own: gestures(9), "other"),
        (lambda own: 0 * own, "undecided"),
    ],
    ids=["mirror", "slow camera", "twin", "mimic", "stranger", "photograph"],
)
def test_each_partner_gets_its_verdict_and_no_other(partner, verdict):
    own = gestures(1)
    said = results(semaphore(own, partner(own), shake=1))
    assert {each.verdict for each in said} - {"undecided"} <= {verdict}
    assert verdict in [each.verdict for each in said[-3:]]
    assert all((each.reflection_mask is not None) == (each.verdict == "self") for each in said)


def test_without_a_left_arm_it_says_that_it_cannot_tell_a_twin():
    own = gestures(2)
    end = results(semaphore(own, own[:, ::-1]), left_arm=())[-1]
    assert (end.verdict, "can't tell" in end.reason) == ("self", True)


def test_arms_that_reach_in_from_the_edge_are_no_reflection():
    own = gestures(2)
    end = results(semaphore(own, own, length=70))[-1]
    assert (end.verdict, "edge" in end.reason) == ("undecided", True)


def test_a_partner_that_keeps_perfect_time_but_guesses_the_arm_passes_within_the_error_rate():
    passes = []
    for seed in range(1, 21):
        own, rng = gestures(seed), np.random.default_rng(seed)
        steps = np.abs(np.diff(own, axis=0, prepend=own[:1])).max(axis=1)
        number = np.cumsum(np.diff((steps > 0).astype(int), prepend=0) > 0)
        moves = np.array([(1, 0), (0, 1), (1, 1)])[rng.integers(3, size=number[-1] + 1)]
        directions = moves * (-1) ** np.cumsum(moves, axis=0)
        shown = np.cumsum(steps[:, None] * directions[number], axis=0)
        said = results(semaphore(own, shown), left_arm=(), error_rate=0.1)
        passes.append(any(each.verdict == "self" for each in said))
    assert np.mean(passes) <= 0.1


def test_a_misspelt_joint_is_named():
    with pytest.raises(SelfsenseError, match="no prot"):
        results(semaphore(gestures(1), gestures(1)), left_arm=("prot",))
    with pytest.raises(SelfsenseError, match="prot"):
        gestures(1, gesture_group=("prot",))


def test_gestures_with_the_default_seed_cannot_be_replayed():
    assert not np.array_equal(gestures(0), gestures(0))


def test_depth_is_recovered_from_one_view_and_nonsense_is_refused():
    rng, size = np.random.default_rng(0), np.array([320, 240])
    angles = rng.uniform(-0.7, 0.7, (30, 2))
    forearm = Rotation.from_euler("y", angles[:, [1]] + 0.8).apply((0, 0, -45))
    hand = Rotation.from_euler("x", angles[:, [0]]).apply(forearm + np.array([0, 0, -50]))
    points = hand + np.array([20, 10, 80])
    pixels = size / 2 + points[:, :2] / (1 + points[:, 2:] / 300) + rng.normal(0, 0.5, (30, 2))
    pixels[0] = 5
    fit = fit_kinematics(angles, pixels, size)
    assert fit.from_shoulder(fit.hand(angles))[:, 2] == pytest.approx(hand[:, 2], abs=10)
    assert fit_kinematics(angles, rng.uniform(0, 240, (30, 2)), size) is None
