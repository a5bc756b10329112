"""The built-in heads: their geometry, servos and partners."""

import cv2
import numpy as np
import pytest

from selfsense_ros.core.streams.samples import Command, JointSample
from selfsense_ros.experiments import mirror
from selfsense_ros.experiments.mirror_trials import first_verdict, learn_head, trial
from selfsense_ros.sim.face.heads import HEADS, SERVOS
from selfsense_ros.sim.face.partners import HIGH, LOW, MIDDLE, PARTNERS
from selfsense_ros.sim.face.robot import Servos
from selfsense_ros.sim.face.stage import FaceStage
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings
from support.face_models import ONE_THREAD


def mask(name, seed=0, turn=0.0, **settings):
    stage = FaceStage(seed, SceneSettings(**settings))
    stage.picture(np.r_[MIDDLE[:-1], turn], 0.0)
    return stage.truth()[0][name] > 0


@pytest.mark.parametrize("face", HEADS)
def test_a_turn_to_the_left_goes_left_in_a_mirror(face):
    ahead, left = (
        np.argwhere(mask("mark", turn=turn, face=face, marked=True))[:, 1].mean()
        for turn in (0, 0.3)
    )
    assert left < ahead - 5


def test_a_twin_square_on_is_the_mirror_image_flipped():
    seen = (FaceStage(0, SceneSettings(partner=p)).picture(LOW, 0.0) for p in ("mirror", "twin"))
    assert cv2.absdiff(next(seen), cv2.flip(next(seen), 1)).mean() < 0.5


@pytest.mark.parametrize("face", HEADS)
def test_a_mark_covers_about_a_hundredth_of_the_face(face):
    areas = [[mask(n, s, face=face, marked=True).sum() for n in ("mark", "face")] for s in range(8)]
    assert 0.006 < np.mean([mark / whole for mark, whole in areas]) <= 0.0105


def test_faces_stay_within_the_stated_shift():
    centres = [np.argwhere(mask("face", seed)).mean(axis=0) / (240, 320) for seed in range(1, 13)]
    assert 0.1 < np.abs(np.array(centres) - 0.5).max() < 0.19


def test_servos_settle_in_between_a_third_of_a_second_and_a_second():
    servos = Servos(LOW)
    left = np.array([(HIGH - servos.follow(HIGH, 0.01)) / (HIGH - LOW) for _ in range(150)])
    settled_s = (left > 0.02).sum(axis=0) * 0.01
    assert (settled_s.min(), settled_s.max()) == pytest.approx((0.3, 1.0), abs=0.02)


@pytest.mark.parametrize(("feedback", "there"), [("commanded", True), ("measured", False)])
def test_commanded_joints_are_there_at_once(feedback, there):
    robot = open_scene("face", 0, SceneSettings(feedback=feedback))
    robot.command(Command(0, 0, tuple(SERVOS), np.zeros(1), HIGH[None]))
    first = next(each for each in robot.advance() if isinstance(each, JointSample))
    assert np.allclose(first.positions, HIGH) == there


@pytest.mark.parametrize("seed", range(4))
def test_the_contrary_partner_moves_as_far_but_otherwise(seed):
    partner = PARTNERS["contrary"](np.random.default_rng(seed))
    goal = MIDDLE + 0.3 * (HIGH - LOW)
    partner.hear(goal)
    target = partner.target(goal, 0.0)
    assert np.abs(target - MIDDLE) == pytest.approx(goal - MIDDLE)
    assert not np.allclose(target, goal)


def test_a_head_learned_in_one_room_knows_itself_in_others():
    scene = SceneSettings(face="boxy", camera="head", feedback="measured", fps=6)
    model = learn_head(scene, ONE_THREAD, expressions=60)
    assert "head_turn" not in model.joint_names
    expected = {"mirror": "self", "twin": "twin", "stranger": "other", "mimic": "other"}
    for seed, (partner, verdict) in enumerate(expected.items(), 1):
        assert first_verdict(trial(model, scene, seed, partner=partner)).verdict == verdict


def test_reproduce_draws_both_figures_and_tabulates_every_partner(tmp_path):
    sizes = {"gan_steps": 3, "trials": 1, "expressions": 24}
    experiments, controls = mirror.reproduce(tmp_path, 0, lambda step, done: None, **sizes)
    assert {"figure-10.png", "figure-11.png"} < {path.name for path in tmp_path.iterdir()}
    assert (experiments.row_count, controls.row_count) == (5, len(PARTNERS))
