import json
import os
import shutil
import signal
import subprocess
import time
from dataclasses import replace

import av
import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from selfsense_ros import api
from support import puppet
from support.bags import body_model, brief, changed, frames_of, iou, recorded, save
from support.commands import SELFSENSE, selfsense
from support.data_sets import CAMERA, STATE, counting, set_column, write_data_set
from support.videos import number_in

LENGTHS = [4, 1, 6, 3]


@pytest.fixture
def model(tmp_path):
    """Sees no robot, so that clean frames keep their numbers."""
    blank = replace(puppet.blank_model(puppet.NAMES), image_size=(64, 64))
    api.save_model(blank, tmp_path / "blank.model")
    return tmp_path / "blank.model"


def export(source, model, folder, *options):
    return selfsense("export", source, "--model", model, "-o", folder, "--jobs", 1, *options)


def contents(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def decoded(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


def test_a_robot_is_masked_and_gone_from_the_first_frame_on(tmp_path, files):
    samples, truths = recorded("nao", 3, 6, take=2)
    bag = save(tmp_path / "bag", samples)
    for format_ in ("png", "mp4"):
        assert export(bag, files / "nao.model", tmp_path / format_, "--format", format_) == 0
    names = [f"000000/{number:06d}.png" for number in range(len(truths))]
    masks = np.array([cv2.imread(str(tmp_path / "png/masks" / x), -1) for x in names])
    clean = np.array([cv2.imread(str(tmp_path / "png/clean" / x)) for x in names])
    assert min(map(iou, masks > 0, truths)) > 0.6
    assert np.array_equal(np.array(decoded(tmp_path / "mp4/masks/000000.mp4"))[..., 0], masks)
    assert np.abs(np.int16(decoded(tmp_path / "mp4/clean/000000.mp4")) - clean).mean() < 4

    images = np.array([frame.image for frame in frames_of(samples)])
    rows, columns = np.nonzero(truths[0] & (truths.mean(axis=0) < 0.5))
    seen = np.ma.masked_array(images[:, rows, columns], truths[:, rows, columns, None].repeat(3, 2))
    errors = np.abs(clean[0, rows, columns] - np.ma.median(seen, axis=0)).max(axis=1)
    assert len(errors) > 500 and np.mean(errors < 20) > 0.9


def test_frames_without_joints_borrow_a_mask_and_say_so(tmp_path):
    start_ns = frames_of(brief())[3].received_ns
    late = [x for x in brief() if isinstance(x, api.Frame) or x.received_ns > start_ns]
    odd = changed(late, api.Frame, image=lambda image: image[1:, 1:])
    summary = api.export(save(tmp_path / "bag", odd), body_model(), tmp_path / "out", format="mp4")
    masks = decoded(tmp_path / "out/masks/000000.mp4")
    assert len(masks) == summary.frames == len(frames_of(odd))
    assert all(mask.shape == (239, 319, 3) and mask.any() for mask in masks)
    assert "may be wrong" in summary.warnings[0]
    doubts = json.loads((tmp_path / "out/export_log/000000.json").read_text())["doubts"]
    assert 0 in next(iter(doubts.values()))


@pytest.mark.parametrize(
    ("version", "codec"), [("v2.1", "libx264"), ("v3.0", "libx264"), ("v3.0", None)]
)
def test_jobs_share_a_copy_of_the_data_set(tmp_path, model, version, codec):
    root = write_data_set(tmp_path / "set", counting(LENGTHS), version, codec)
    (root / "meta/stats.json").write_text("{}")
    (root / "LICENSE").write_text("Its terms")
    before, options = contents(root), ("--format", "lerobot")
    assert export(root, model, tmp_path / "whole", *options) == 0
    for episodes in ("2-3", "0,1"):
        assert export(root, model, tmp_path / "copy", *options, "--episodes", episodes) == 0
    copy = contents(tmp_path / "copy")
    assert copy == contents(tmp_path / "whole")
    assert contents(root) == before
    assert all(copy[name] == data for name, data in before.items() if not name.startswith("meta"))

    frames = frames_of(api.Recording(tmp_path / "copy", f"{CAMERA}_clean"))
    assert [number_in(frame.image) for frame in frames] == list(range(sum(LENGTHS)))
    assert len(frames_of(api.Recording(tmp_path / "copy", "front_mask"))) == sum(LENGTHS)
    statistics = json.loads(copy["meta/stats.json"])[f"{CAMERA}_clean"]
    colours = np.array([frame.image for frame in frames])[..., ::-1].reshape(-1, 3) / 255
    assert np.ravel(statistics["mean"]) == pytest.approx(colours.mean(axis=0), abs=0.04)
    assert np.ravel(statistics["std"]) == pytest.approx(colours.std(axis=0), abs=0.04)


def test_a_killed_export_carries_on_to_the_same_result(tmp_path, model, capsys):
    root, out = write_data_set(tmp_path / "set", counting([60] * 12)), tmp_path / "out"
    command = [*SELFSENSE, "export", root, "--model", model, "-o", out, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        deadline = time.monotonic() + 90
        while not any(out.glob("export_log/*.json")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=30)  # The pipe closes only once its workers have ended too.
    done = {path: path.stat().st_mtime_ns for path in out.glob("export_log/*.json")}
    assert export(root, model, out) == export(root, model, tmp_path / "unbroken") == 0
    assert f"12, {len(done)} of them from an earlier run" in capsys.readouterr().out
    assert done == {path: path.stat().st_mtime_ns for path in done}
    assert contents(out) == contents(tmp_path / "unbroken")
    assert number_in(cv2.imread(str(out / "clean/000002/000005.png"))) == 125


def test_nothing_is_mixed_up_or_overwritten(tmp_path, model, refusal):
    root, out = write_data_set(tmp_path / "set", counting(LENGTHS)), tmp_path / "out"
    other = write_data_set(tmp_path / "other", counting([2, 5]))
    refusal(export(root, model, root / "masked"), "would change the input")
    refusal(export(root, model, other, "--format", "lerobot", "--force"), "not from an export")
    assert export(root, model, out, "--episodes", "0") == 0
    refusal(export(root, model, out, "--episodes", "1", "--format", "mp4"), "another format")
    refusal(export(other, model, out), "another input")
    assert export(other, model, out, "--force") == 0
    assert len(list(out.glob("masks/000000/*"))) == 2
    shutil.rmtree(out / "clean/000001")
    assert export(other, model, out) == 0
    assert len(list(out.glob("clean/000001/*"))) == 5


def test_a_bag_is_no_data_set_to_copy(tmp_path, files, model, refusal):
    refusal(export(files / "brief", model, tmp_path / "out", "--format", "lerobot"), "is a bag")


@pytest.mark.parametrize("fault", ["no video", "short table", "text", "no numbers"])
def test_a_faulty_episode_is_named_and_not_written(tmp_path, model, refusal, fault):
    root = write_data_set(tmp_path / "set", counting(LENGTHS))
    table = root / "data/chunk-001/episode_000002.parquet"
    if fault == "no video":
        next(root.glob("videos/*/*/episode_000002.mp4")).unlink()
    elif fault == "short table":
        pq.write_table(pq.read_table(table)[:3], table)
    else:
        set_column(table, STATE, ["up" if fault == "text" else [np.nan] * 2] * 6)
    refusal(export(root, model, tmp_path / "out", "--episodes", "0-3"), "episode 2")
    assert not list(tmp_path.glob("out/*/*2*"))
