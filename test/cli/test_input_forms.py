"""One recording, saved in every form, gives the verdicts and masks of the clean one.

Every form of storage gives back the very same samples: see test/io/test_recording.py.
"""

import re
import shutil
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from selfsense_ros import api
from selfsense_ros.core.streams.samples import Frame, JointSample
from support.bag_forms import BAYER_FORMS, COLOUR_FORMS, GREY_FORMS
from support.bags import babbling, body_model, brief, changed, frames_of, save, visit
from support.commands import REPOSITORY

SECOND_NS = 10**9


def shuffled_joints(samples):
    return [
        replace(each, names=each.names[::-1], positions=each.positions[::-1])
        if isinstance(each, JointSample) and index % 2
        else each
        for index, each in enumerate(samples)
    ]


def split_joints(samples):
    for each in samples:
        if isinstance(each, JointSample):
            for part in slice(0, None, 2), slice(1, None, 2):
                yield replace(each, names=each.names[part], positions=each.positions[part])
        else:
            yield each


STREAM_FORMS = {
    "joints in changing order": shuffled_joints,
    "joints from two publishers": split_joints,
    "an extra NaN joint": partial(
        changed,
        kind=JointSample,
        names=lambda names: (*names, "wheel"),
        positions=lambda positions: np.append(positions, np.nan),
    ),
    "zero image stamps": partial(changed, kind=Frame, stamp_ns=lambda _: 0),
    "zero joint stamps": partial(changed, kind=JointSample, stamp_ns=lambda _: 0),
    "camera stamps 0.4 s late": partial(
        changed, kind=Frame, stamp_ns=lambda stamp: stamp + 400_000_000
    ),
    "camera on another clock": partial(
        changed, kind=Frame, stamp_ns=lambda stamp: stamp + 1_700_000_000 * SECOND_NS
    ),
    "twice the resolution": partial(
        changed, kind=Frame, image=partial(cv2.resize, dsize=None, fx=2, fy=2)
    ),
}
LOSSLESS = ("rgb8, padded", "bgra8", "rgba8", "bgr16, big-endian", "png")
FORMS = {
    **{
        name: partial(save, encode=encode)
        for name, encode in (COLOUR_FORMS | BAYER_FORMS).items()
        if name not in LOSSLESS
    },
    **{
        name: lambda path, samples, change=change: save(path, change(samples))
        for name, change in STREAM_FORMS.items()
    },
}


def judged(samples, model):
    """Each frame's verdict and body mask."""
    results = api.BodyMonitor(model).run(samples)
    external, masks = zip(
        *((x.agency.external, cv2.resize(x.self_mask, model.image_size) > 127) for x in results),
        strict=True,
    )
    return SimpleNamespace(external=np.array(external), masks=np.array(masks))


def outcome(folder, write, model):
    """Bags are large, so `folder` is removed."""
    found = judged(api.Recording(write(folder / "visit", visit())), model)
    shutil.rmtree(folder)
    return found


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = outcome(tmp_path_factory.mktemp("clean"), save, body_model())
    assert 0.1 < found.external.mean() < 0.9 and found.masks.mean() > 0.01
    return found


def assert_agrees(form, clean):
    same = (form.external == clean.external).mean()
    iou = (form.masks & clean.masks).sum() / (form.masks | clean.masks).sum()
    print(f"same verdict {same:.3f}, mask IoU {iou:.3f}")
    assert same >= 0.97 and iou >= 0.95


@pytest.mark.parametrize("form", FORMS)
def test_form_agrees_with_the_clean_recording(tmp_path, clean, form):
    assert_agrees(outcome(tmp_path, FORMS[form], body_model()), clean)


@pytest.mark.parametrize("form", LOSSLESS)
def test_a_lossless_form_gives_the_very_same_pictures(tmp_path, form):
    read = api.Recording(save(tmp_path / "bag", brief(), COLOUR_FORMS[form]))
    for frame, original in zip(frames_of(read), frames_of(brief()), strict=True):
        assert np.array_equal(frame.image, original.image)


def test_the_manual_s_example_runs_on_a_grey_camera(tmp_path, clean, monkeypatch, capsys):
    """One test, since learning takes a minute."""
    manual = (REPOSITORY / "docs/python.md").read_text()
    (example, *_) = re.findall(r"```python\n(.*?)```", manual, re.S)
    save(tmp_path / "babbling", babbling(), GREY_FORMS["mono8"])
    save(tmp_path / "visit", visit(), GREY_FORMS["mono8"])
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert "something else moves" in capsys.readouterr().out
    assert (tmp_path / "results" / "report.html").exists()
    model = api.load_model("robot.model")
    for name, encode in GREY_FORMS.items():
        assert_agrees(outcome(tmp_path / name, partial(save, encode=encode), model), clean)
