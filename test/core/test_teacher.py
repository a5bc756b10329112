"""The teacher's parts that need no pretrained network, and how it finds those."""

import cv2
import numpy as np
import pytest
from huggingface_hub import constants

from selfsense_ros.core.body.learned.pixels import brighten, dilate, erode
from selfsense_ros.core.body.learned.teacher import weights
from selfsense_ros.core.body.learned.teacher.appearance import Matches
from selfsense_ros.core.body.learned.teacher.evidence import Evidence
from selfsense_ros.core.body.learned.teacher.motion import motion_cues
from selfsense_ros.core.body.learned.teacher.subtraction import foreground
from selfsense_ros.core.body.learned.training.camera_fit import fit_camera
from selfsense_ros.core.errors import SelfsenseError
from support.paired_frames import frames_of, stick
from support.pictures import texture

ANGLES = 0.6 * np.sin((np.arange(120) - 38) / 25)
ROOM = texture(0)


def scene(angle):
    """A patterned stick and its shadow."""
    turn = cv2.getRotationMatrix2D((60, 125), -np.degrees(angle), 1)
    coat = cv2.warpAffine(texture(1, grain=5) | np.uint8([0, 0, 224]), turn, ROOM.shape[1::-1])
    shaded = cv2.copyTo(brighten(ROOM, 0.6), stick(angle, 45), ROOM.copy())
    return cv2.copyTo(coat & np.uint8([63, 255, 255]), stick(angle), shaded)


def test_the_body_moves_and_the_room_stands_in_any_unit():
    frames = frames_of([scene(angle) for angle in ANGLES], 4096 * ANGLES[:, None])
    cues, body = motion_cues(frames, fit_camera(frames), 38), stick(ANGLES[38])
    assert cues[:100][body[:100] > 0].mean() > 0.7
    assert cues[dilate(body | stick(ANGLES[38], 45), 6) == 0].mean() < -0.5


def test_a_belt_that_also_runs_while_the_joints_rest_is_not_the_body():
    angles, belt = ANGLES.clip(-0.5, 0.5), np.s_[:24, 100:]
    images = np.array([scene(angle) for angle in angles])
    for row, image in enumerate(images):
        image[belt] = np.roll(texture(2, grain=5), row, axis=1)[belt]
    frames = frames_of(images, angles[:, None])
    cues = motion_cues(frames, fit_camera(frames), 38)
    assert cues[belt].mean() < -0.6 and cues[:100][stick(angles[38])[:100] > 0].mean() > 0.7


def test_a_thing_that_is_carried_in_some_frames_is_not_taken_to_move_in_any():
    features = np.tile(np.eye(3, dtype=np.float32), (20, 1, 1, 1))
    votes = np.tile(np.float32([1, -1, -1]), (20, 1, 1))
    votes[:8, 0, 1] = 1
    hand, can, wall = Matches(features).rate(votes)[0, 0]
    assert hand > 0.9 and 0.3 < can < 0.5 and wall == 0


def test_clicks_on_all_that_moves_speak_against_the_rest_and_a_click_on_a_still_part_does_not():
    angles = ANGLES[:80:10]
    bodies = np.array([stick(angle) > 0 for angle in angles])
    features = np.eye(2, dtype=np.float32)[bodies[:, 4::8, 4::8].astype(int)]
    pictures, cues = np.array([scene(angle) for angle in angles]), 2 * bodies - np.float32(1)
    evidence = Evidence(pictures, features, cues, np.array([np.eye(3)] * len(angles)))
    far, unhinted = np.s_[5, :10, :10], evidence.first()
    whole, still = np.zeros((2, *bodies.shape), np.float32)
    whole[0], still[0, :10, -10:] = bodies[0], 1

    evidence.add_clicks(whole)
    assert (evidence.first() - unhinted)[far].max() < -1
    evidence.add_clicks(still)
    assert np.allclose(evidence.first()[far], unhinted[far])


def test_subtraction_finds_what_a_label_missed_and_not_the_shadow():
    angles = ANGLES[:80:8]
    pictures, bodies = [scene(each) for each in angles], [stick(each) for each in angles]
    verdict = foreground(pictures, bodies, [np.eye(3)] * len(angles), 3)[:80]
    body, shadow = (erode(stick(angles[3], offset), 2)[:80] > 0 for offset in (0, 45))
    assert verdict[body].mean() > 0.8 and verdict[shadow].max() <= 0
    assert verdict[:20, :30].mean() < -0.9


def test_weights_that_are_cached_need_no_network(monkeypatch):
    folder = weights.weights_folder(weights.DINO, "")
    monkeypatch.delattr(weights, "hf_hub_download")
    assert weights.weights_folder(weights.DINO, "") == folder


def test_weights_come_from_a_folder_and_one_that_lacks_them_is_named(tmp_path):
    (tmp_path / "dinov2-small").symlink_to(weights.weights_folder(weights.DINO, ""))
    assert weights.weights_folder(weights.DINO, str(tmp_path)) == tmp_path / "dinov2-small"
    with pytest.raises(SelfsenseError, match=r"sam2\.1-hiera-tiny lacks.*hf download"):
        weights.weights_folder(weights.SAM, str(tmp_path))


def test_with_no_weights_and_no_hub_one_line_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SelfsenseError, match=r"^[^\n]*hf download[^\n]*--networks DIR[^\n]*$"):
        weights.weights_folder(weights.DINO, "")
