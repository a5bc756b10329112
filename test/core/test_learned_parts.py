"""The learned method's parts, each against a made-up scene whose answer is known."""

from dataclasses import asdict

import cv2
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from selfsense_ros.core.body.learned.body_map import BodyMap, conics
from selfsense_ros.core.body.learned.flow import translation, warp
from selfsense_ros.core.body.learned.out_of_distribution import OutOfDistributionTest
from selfsense_ros.core.body.learned.pixels import brighten, difference, exposure_gain, shaded
from selfsense_ros.core.body.learned.training.background import BackgroundModel
from selfsense_ros.core.body.learned.training.body_map_fit import new_body_map
from selfsense_ros.core.body.learned.training.camera_fit import fit_camera
from selfsense_ros.core.body.learned.training.passers_by import disturbed_rows
from selfsense_ros.core.body.learned.training.registration import register
from support.paired_frames import frames_of, stick
from support.pictures import SHAPE, SIZE, texture


@pytest.fixture(scope="module")
def dwelling():
    """A stick and its shadow, upright for 70% of the time; a walker in rows 200 to 230."""
    time = np.arange(300)
    angles = 0.9 * np.sin(time / 9) ** 9 + 0.02 * np.sin(time)
    room, bodies, images = texture(0), np.array([stick(angle) for angle in angles]), []
    for row, angle in enumerate(angles):
        image = cv2.copyTo(brighten(room, 0.6), stick(angle, 35), room.copy())
        image[bodies[row] > 0] = (30, 40, 230)
        if 200 <= row < 230:
            cv2.circle(image, (3 * row - 560, 12), 9, (250, 20, 20), -1)
        images.append(image)
    frames = frames_of(images, angles[:, None])
    registration = register(frames, fit_camera(frames))
    background = BackgroundModel.of(frames.images, bodies, time[5::13], registration)
    return frames, background, room, bodies


def test_the_room_is_found_where_the_body_dwells(dwelling):
    frames, background, room, _ = dwelling
    mostly_covered = (stick(0) > 0) & (np.arange(SHAPE[0]) < 90)[:, None]
    median = np.median(frames.images, axis=0).astype(np.uint8)
    assert (difference(median, room)[mostly_covered] > 20).mean() > 0.7
    found, unseen, _ = background.behind(0, frames.images[0])
    assert (difference(found, room)[mostly_covered] > 20).mean() < 0.02
    assert not unseen[mostly_covered].any()


def test_what_the_body_never_leaves_is_its_base_and_hides_the_room(dwelling):
    frames, background, _, bodies = dwelling
    _, unseen, base = background.behind(0, frames.images[0])
    always = bodies.min(axis=0) > 0
    assert always.any() and base[always].min() == unseen[always].min() == 255
    assert not base[bodies.mean(axis=0) < 127].any()


@pytest.mark.parametrize(
    ("seen", "is_shadow"),
    [((14, 9, 110), True), ((110, 15, 10), False), ((20, 25, 220), False)],
    ids=["in shadow", "another colour", "lit"],
)
def test_a_shadow_on_a_vivid_colour_is_known_despite_noise_in_its_dark_channels(seen, is_shadow):
    picture, room = (np.full((8, 8, 3), each, np.uint8) for each in (seen, (15, 25, 220)))
    assert shaded(picture, room).all() == is_shadow


def test_frames_with_a_passer_by_are_set_apart(dwelling):
    frames, background, _, bodies = dwelling
    assert (
        set(range(203, 227))
        <= set(disturbed_rows(frames, background, bodies))
        <= set(range(188, 242))
    )


def test_frames_of_a_swaying_camera_are_lined_up():
    time = np.arange(300)[:, None]
    angles, sway = np.sin(time / 7), 2 * np.sin(time / [5, 11])
    room = texture(0)[::10, ::10].repeat(10, axis=0).repeat(10, axis=1)
    images = [
        warp(np.where(stick(angle)[..., None], np.uint8(230), room), translation(*by), SIZE)
        for (angle,), by in zip(angles, sway, strict=True)
    ]
    frames = frames_of(images, angles)
    places = register(frames, fit_camera(frames)).places
    assert (places[:, :2, 2] - sway).std(axis=0).max() < 0.6


def test_the_joints_that_turn_the_camera_are_found_among_others():
    time = np.arange(200)[:, None]
    poses = np.sin(time / [7, 11, 5, 13] + [0, 1, 2, 3]) * [0.5, 0.15, 0.5, 0.3]
    turns = Rotation.from_euler("YX", poses[:, [3, 1]] * [-1, 1])
    lens = np.array([[150, 0, 79.5], [0, 150, 59.5], [0, 0, 1]])
    world = texture(1, (480, 360))
    views = translation(160, 120) @ lens @ turns.as_matrix() @ np.linalg.inv(lens)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    camera = fit_camera(
        frames_of([cv2.warpPerspective(world, v, SIZE, flags=flags) for v in views], poses)
    )

    assert sorted(camera.joints) == [1, 3]
    found = np.array([camera.homography(camera.rotation(pose)) for pose in poses])
    middle = np.array([[[79.5, 59.5]]])
    for row in range(0, 200, 20):
        ours, true = (np.linalg.solve(each[0], each[row]) for each in (found, views))
        landed = [cv2.perspectiveTransform(middle, carry) for carry in (ours, true)]
        assert np.abs(landed[0] - landed[1]).max() < 1


def test_the_body_map_is_the_same_in_training_and_in_use(dwelling):
    frames, _, _, bodies = dwelling
    body_map = new_body_map(frames.poses, bodies, np.random.default_rng(0))
    tensors = BodyMap(**{name: torch.tensor(array) for name, array in asdict(body_map).items()})
    poses = frames.poses[:20].astype(np.float32)
    trained = conics(tensors.parts(torch.tensor(poses), torch), torch)
    assert np.allclose(conics(body_map.parts(poses)), trained, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("gain", [0.8, 1.003, 1.2])
def test_exposure_is_measured_past_a_large_visitor(gain):
    noise = np.random.default_rng(0).normal(0, 2, (2, *SHAPE))
    before, after = (texture(4)[..., 0] * np.array([1, gain])[:, None, None] + noise).round()
    after[:, :50] = 30
    assert exposure_gain(before, after) == pytest.approx(gain, abs=0.004)


def test_poses_are_familiar_within_their_range_and_not_far_past_it():
    random = np.random.default_rng(0)
    poses = random.uniform(-1, 1, (900, 7))
    familiarity = OutOfDistributionTest.of(poses, np.arange(100), 1 / poses.std(axis=0))
    assert max(map(familiarity.uncertainty, random.uniform(-1, 1, (500, 7)))) < 1
    assert familiarity.uncertainty(np.array([2.2, 0, 0, 0, 0, 0, 0])) > 1
