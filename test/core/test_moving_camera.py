"""The steadier and the scene memory, under a camera that turns or is pushed."""

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.learned.flow import drift, translation, warp
from selfsense_ros.core.body.learned.inference.scene_memory import SceneMemory, never_seen
from selfsense_ros.core.body.learned.inference.steadying import Steadier
from selfsense_ros.core.body.learned.pixels import brighten, difference
from selfsense_ros.core.body.working_size import shrink
from support.pictures import SHAPE, SIZE, texture

LENS = np.array([[140, 0, 79.5], [0, 140, 59.5], [0, 0, 1]])
WORLD = texture(1, (480, 360))
REACH = np.array([-80, 0, 240, 120])
NOWHERE, EVERYWHERE = np.zeros(SHAPE, np.uint8), np.full(SHAPE, 255, np.uint8)


def turned(yaw):
    return LENS @ cv2.Rodrigues(np.array([0, yaw, 0.0]))[0] @ np.linalg.inv(LENS)


def steadied(true_yaws, joint_yaws):
    steadier, random, before, results = Steadier(LENS), np.random.default_rng(0), None, []
    for true, reported in zip(true_yaws, joint_yaws, strict=True):
        picture = warp(WORLD, translation(160, 120) @ turned(true), SIZE)
        picture = cv2.add(picture, random.normal(0, 2, picture.shape), dtype=cv2.CV_8U)
        before = picture if before is None else before
        results.append(steadier.step(picture, before, NOWHERE, turned(reported), 1 / 15))
        before = picture
    return results


def test_a_turn_that_the_joints_explain_is_no_jolt_and_changes_no_exposure():
    yaws = 0.3 * np.cos(np.arange(450) / 9)
    results = steadied(yaws, yaws)
    assert max(each.jolt_px for each in results) < 0.5
    assert np.prod([each.gain for each in results]) == pytest.approx(1, abs=0.03)


def test_a_push_is_a_jolt_and_is_followed_to_the_corners_of_the_picture():
    yaws = 0.1 * np.sin(np.linspace(0, np.pi / 2, 12)) ** 2
    results = steadied(yaws, 0 * yaws)
    assert max(each.jolt_px for each in results) > 5
    assert np.abs(drift(np.linalg.solve(turned(yaws[-1]), results[-1].view), SIZE)).max() < 1


def remember(memory, detailed, where=EVERYWHERE):
    memory.store(detailed, shrink(detailed, SIZE), where)


def test_the_memory_keeps_what_the_camera_turned_away_from_and_follows_exposure():
    memory, first = SceneMemory(SIZE, REACH), texture(2, (320, 240), 16)
    memory.look(np.eye(3), np.zeros(2), 1.0, 0.0)
    remember(memory, first)
    memory.look(translation(70.25, 0), np.array([70.25, 0]), 0.6, 2.0)
    assert never_seen(memory.recall()[1])[:, 100:].all()
    remember(memory, texture(3, (320, 240)))
    memory.look(np.eye(3), np.zeros(2), 1.0, 1.0)
    scene, age_s = memory.recall()
    assert difference(scene, brighten(first, 0.6))[:, :130].max() <= 1
    assert np.allclose(age_s[:, :65], 3) and np.allclose(age_s[:, 75:], 1)


@pytest.mark.parametrize("nearness", [0, 0.05, 0.1])
def test_a_hidden_ball_slips_against_the_wall_as_it_did_in_view(nearness):
    wall, memory = texture(4, (640, 240), 24), SceneMemory(SIZE, REACH)
    for turn in np.arange(-39.9, 41, 2.7):
        memory.look(translation(turn, 0), np.array([turn, 0]), 1.0, 1 / 15)
        detailed = warp(wall, translation(160 + 2 * turn, 0), (320, 240))
        column = 160 - 2 * (1 + nearness) * turn
        remember(
            memory, cv2.circle(detailed, (round(16 * column), 1920), 208, (0, 0, 255), -1, 8, 4)
        )
    memory.look(translation(-30.5, 0), np.array([-30.5, 0]), 1.0, 1 / 15)
    ball = cv2.inRange(memory.recall()[0], (0, 0, 220), (40, 40, 255))
    assert np.nonzero(ball)[1].mean() == pytest.approx(160 + 61 * (1 + nearness), abs=3)


@pytest.mark.parametrize("turn", [0, 10.5])
def test_what_was_never_seen_is_guessed_from_around_it_and_darkens_nothing(turn):
    memory, wall = SceneMemory(SIZE, REACH), np.full((240, 320, 3), 180, np.uint8)
    memory.look(translation(turn, 0), np.array([turn, 0]), 1.0, 0.0)
    remember(memory, wall, cv2.circle(EVERYWHERE.copy(), (80, 60), 25, 0, -1))
    scene, age_s = memory.recall()
    assert never_seen(age_s)[50:70, 70:90].all()
    assert difference(scene, wall).max() < 12
