import cv2
import numpy as np
import pytest

from selfsense_ros.core.export.background import Background
from selfsense_ros.core.export.cover import Cover
from support import puppet
from support.depth_scenes import drawn

SHAPE, FRAMES, FPS = (120, 160), 60, 10
NOTHING = drawn(SHAPE)


def arm(number):
    return drawn(SHAPE, (10 + 2 * number, 30, 30 + 2 * number, 90))


def errors(scenes, views=None, body=arm, held=lambda number: NOTHING, told=lambda x: x):
    """For each frame, how far each pixel is from its scene once a white body is taken out."""
    background, made = Background(FRAMES, FPS, SHAPE), []
    for number, scene in enumerate(scenes):
        shadow = np.roll(arm(number), 12, axis=1) & ~body(number) & ~held(number)
        image = scene.copy()
        image[shadow > 0] //= 2
        image[body(number) > 0] = 255
        view = views[number] if views else np.eye(3)
        cover = Cover.of(body(number), told(shadow), held(number), NOTHING, view)
        made.append((number, image, cover))
        background.add(*made[-1])
    clean = [background.without_robot(*each) for each in made]
    return np.abs(np.int16(clean) - scenes).max(axis=3)


def wall(left=0):
    return puppet.wall()[: SHAPE[0], left : left + SHAPE[1]].copy()


def test_the_first_frame_is_filled_from_later_ones_at_its_own_exposure():
    scenes = [cv2.convertScaleAbs(wall(), alpha=gain) for gain in np.linspace(0.8, 1.1, FRAMES)]
    assert errors(scenes).max() <= 3


def test_a_turning_camera():
    views = [np.array([[1.0, 0, number], [0, 1, 0], [0, 0, 1]]) for number in range(FRAMES)]
    assert np.mean(errors([wall(number) for number in range(FRAMES)], views)[:50] > 2) < 1e-3


def test_a_scene_that_changes_is_shown_as_it_was_at_the_time():
    scenes = [wall() for _ in range(FRAMES)]
    for scene in scenes[FRAMES // 2 :]:
        scene[50:70, 12:28] = scene[50:70, 130:146] = 0
    assert errors(scenes).max() <= 2


def test_a_held_thing_stays_and_leaves_no_trace():
    def held(number):
        return drawn(SHAPE, (30 + 2 * number, 50, 40 + 2 * number, 60))

    scenes = [cv2.copyTo(0 * wall(), held(number), wall()) for number in range(FRAMES)]
    assert errors(scenes, held=held).max() <= 2


def test_a_thing_that_passes_for_shadow_stays():
    scenes = [np.full((*SHAPE, 3), (90, 140, 190), np.uint8) for _ in range(FRAMES)]
    for scene in scenes[-10:]:
        scene[100:110, 20:30] = 40, 110, 40
    thing = drawn(SHAPE, (20, 100, 30, 110))
    assert errors(scenes, told=lambda shadow: shadow | thing).max() <= 2


def test_what_is_never_uncovered_takes_the_colours_around_it():
    scenes = [np.full((*SHAPE, 3), (40, 90, 140), np.uint8)] * FRAMES
    base = drawn(SHAPE, (60, 95, 100, 120))
    assert errors(scenes, body=lambda number: arm(number) | base).max() == pytest.approx(0, abs=8)
