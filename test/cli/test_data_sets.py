import csv
from dataclasses import replace

import numpy as np
import pytest

from selfsense_ros import api
from selfsense_ros.core.body.prediction.forward_model import GAP
from support import puppet
from support.commands import selfsense
from support.data_sets import CAMERA, counting, write_data_set

FPS, FRAMES = 15, 75


def puppet_set(root, episodes, lag_s, unit=1.0):
    times_s = np.arange(FRAMES) / FPS
    made = [
        ([puppet.picture(path(t - lag_s)) for t in times_s], [unit * path(t) for t in times_s])
        for path in map(puppet.wander, range(episodes))
    ]
    return write_data_set(root, made, "v3.0", fps=FPS)


@pytest.mark.parametrize("unit", [1, 180 / np.pi, 4096 / 2 / np.pi])
def test_learn_and_analyze_in_any_unit(tmp_path, capsys, unit):
    root, model = puppet_set(tmp_path / "set", 4, 0.2, unit), tmp_path / "model"
    assert selfsense("learn", root, "--method", "paper", "--episodes", "0-2", "-o", model) == 0
    assert api.load_model(model).lag_s == pytest.approx(0.2, abs=0.02)
    assert selfsense("analyze", root, "--model", model, "--episodes", "3,1", "-o", tmp_path) == 0
    assert "warning" not in capsys.readouterr().err
    with (tmp_path / "frames.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["stamp_ns"]) // 10**12 - 1 for row in rows] == [1] * FRAMES + [3] * FRAMES
    assert np.mean([row["known"] == "1" for row in rows]) > 0.95


@pytest.mark.parametrize("lag_s", [-1.2, -0.3, 0.3, 1.2])
def test_episodes_are_separate_runs_with_joints_to_their_ends(tmp_path, lag_s):
    root = write_data_set(tmp_path, counting([40, 3, 50]), codec=None)
    model = replace(puppet.blank_model(puppet.NAMES, lag_s), image_size=(64, 64))
    results = list(api.BodyMonitor(model).run(api.Recording(root)))
    firsts, lasts = (0, 40, 43), (39, 42, 92)
    assert len(results) == 93
    for result in results:
        episode, number = result.frame.episode, result.frame.number
        assert result.agency.reason == ("" if number else GAP)
        shown = np.clip(firsts[episode] + number - 30 * lag_s, firsts[episode], lasts[episode])
        assert result.prediction.pose[0] == pytest.approx(shown, abs=1e-3)


def test_learning_loses_no_episode_end(tmp_path):
    root = puppet_set(tmp_path, 9, 0.2)
    paired = puppet.builder_of(api.Recording(root)).take_paired_frames()
    assert len(paired.poses) >= 0.98 * 9 * FRAMES


def test_info_lists_cameras_and_episodes(tmp_path, capsys):
    root = write_data_set(tmp_path, counting([3, 3, 3]))
    assert selfsense("info", root, "--episodes", "0,2") == 0
    shown = capsys.readouterr().out
    assert all(x in shown for x in ("LeRobot v2.1", "2 of 3: 0,2", CAMERA, "64x64", "shoulder"))


@pytest.mark.parametrize(
    ("text", "problem"),
    [("", "neither"), ("-1", "neither"), ("5-2", "rising"), ("0-99999999999", "past the limit")],
)
def test_episodes_that_make_no_sense(tmp_path, refusal, text, problem):
    refusal(selfsense("info", tmp_path, f"--episodes={text}"), f"--episodes.*{problem}")


def test_a_real_partial_download(real):
    recording = api.Recording(real / "lerobot_v2")
    frame = next(sample for sample in recording if isinstance(sample, api.Frame))
    assert (frame.episode, frame.image.shape, recording.camera.count) == (28, (480, 640, 3), 1043)
    assert recording.joint_names()[3] == "kLeftElbow"
    assert "episodes 0-27,32-99" in recording.warnings()[0]
