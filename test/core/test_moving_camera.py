"""The stabilizer, the light and the scene, under a camera that turns or is pushed."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.learned.flow import drift, translation, warp
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.light import line_gains, relit
from selfsense_ros.core.body.learned.inference.scene import NEVER_S, Scene
from selfsense_ros.core.body.learned.inference.stabilizer import NO_OFFSET, Stabilizer
from selfsense_ros.core.body.learned.pixels import difference
from selfsense_ros.core.body.working_size import shrink
from support.pictures import SHAPE, SIZE, texture

LENS = np.array([[140, 0, 79.5], [0, 140, 59.5], [0, 0, 1]])
WORLD = texture(1, (480, 360))
EVERYWHERE = np.full(SHAPE, 255, np.uint8)
SAME_LIGHT = np.ones(3, np.float32)


def turned(yaw):
    return LENS @ cv2.Rodrigues(np.array([0, yaw, 0.0]))[0] @ np.linalg.inv(LENS)


def stabilized(true_yaws, joint_yaws):
    """The last offset, and the largest jolt."""
    stabilizer, random, jolts = Stabilizer(LENS, SIZE, NO_OFFSET), np.random.default_rng(0), []
    for true, reported in zip(true_yaws, joint_yaws, strict=True):
        views = turned(true), turned(reported) @ stabilizer.offset
        picture, scene = (warp(WORLD, translation(160, 120) @ view, SIZE) for view in views)
        picture = cv2.add(picture, random.normal(0, 2, picture.shape), dtype=cv2.CV_8U)
        stabilizer.step(picture, scene, EVERYWHERE, bool(reported), 1 / 15)
        jolts.append(stabilizer.jolt_px)
    return stabilizer.offset, max(jolts)


def test_a_turn_that_the_joints_explain_is_no_jolt():
    yaws = 0.3 * np.cos(np.arange(150) / 9)
    assert stabilized(yaws, yaws)[1] < 0.5


def test_a_push_is_a_jolt_and_is_followed_to_the_corners_of_the_picture():
    yaws = 0.1 * np.sin(np.linspace(0, np.pi / 2, 12)) ** 2
    offset, jolt_px = stabilized(yaws, 0 * yaws)
    assert jolt_px > 5
    assert np.abs(drift(np.linalg.solve(turned(yaws[-1]), offset), SIZE)).max() < 1


def test_a_dim_warm_flickering_light_is_taken_out_past_a_large_visitor():
    scene, bands = texture(2) // 2 + np.uint8(60), 1 + 0.2 * np.sin(np.arange(SHAPE[0]) / 7)
    picture = cv2.convertScaleAbs(scene * bands[:, None, None] * [0.5, 0.6, 0.7])
    picture[:, :40] = 10
    gains = line_gains(picture, scene, EVERYWHERE, SAME_LIGHT)
    gains = line_gains(picture, scene, EVERYWHERE, gains.mean(axis=0))
    assert np.quantile(difference(relit(picture, gains, scene), scene)[:, 40:], 0.99) < 7


def new_scene():
    model = SimpleNamespace(size=SIZE, reach=np.array([-80, 0, 240, 120]))
    return Scene(model, np.zeros((120, 320, 3), np.uint8), np.zeros((120, 320), np.uint8))


def look(scene, turn):
    return scene.recall(translation(turn, 0), np.array([turn, 0]))


def remember(scene, detail, seconds=1 / 15, kind=kinds.NEW_SCENE):
    classes = np.full(SHAPE, kind, np.uint8)
    scene.update(shrink(detail, SIZE), detail, SAME_LIGHT, classes, seconds, True, True)


def test_the_scene_keeps_what_the_camera_turned_away_from():
    scene, first = new_scene(), texture(2, (320, 240), 16)
    look(scene, 0)
    remember(scene, first)
    assert (look(scene, 70.25).age_s[:, 100:] > NEVER_S).all()
    remember(scene, texture(3, (320, 240)), 2.0)
    age_s = look(scene, 0).age_s
    assert difference(scene.detail(), first)[:, :130].max() <= 1
    assert np.allclose(age_s[:, :65], 2) and np.allclose(age_s[:, 75:], 0)


@pytest.mark.parametrize("nearness", [0, 0.05, 0.1])
def test_a_hidden_ball_slips_against_the_wall_as_it_did_in_view(nearness):
    wall, scene = texture(4, (640, 240), 24), new_scene()
    for turn in np.arange(-39.9, 41, 2.7):
        look(scene, turn)
        detail = warp(wall, translation(160 + 2 * turn, 0), (320, 240))
        column = 160 - 2 * (1 + nearness) * turn
        cv2.circle(detail, (round(16 * column), 1920), 208, (0, 0, 255), -1, 8, 4)
        remember(scene, detail, kind=kinds.SCENE)
    look(scene, -30.5)
    ball = cv2.inRange(scene.detail(), (0, 0, 220), (40, 40, 255))
    assert np.nonzero(ball)[1].mean() == pytest.approx(160 + 61 * (1 + nearness), abs=3)


def test_what_was_never_seen_is_guessed_from_around_it():
    model, wall = (
        SimpleNamespace(size=SIZE, reach=np.array([0, 0, *SIZE])),
        np.full((*SHAPE, 3), 180),
    )
    known = cv2.circle(EVERYWHERE.copy(), (80, 60), 25, 0, -1)
    recalled = look(Scene(model, np.uint8(wall * (known[..., None] > 0)), known), 0)
    assert recalled.guessed[50:70, 70:90].all()
    assert np.abs(recalled.latest - wall).max() < 12
