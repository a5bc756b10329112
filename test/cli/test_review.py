"""Reviewing a model in a real browser, and correcting it with the hints that the page saves."""

import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from selfsense_ros import api
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.io.hints import read_hints
from support.bags import body_model, paper_model
from support.commands import REPOSITORY, selfsense

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()


def click(frame, x, y, **options):
    """At the middle of a pixel of the 320x240 camera."""
    zoom = frame.bounding_box()["width"] / 320
    frame.click(position={"x": (x + 0.5) * zoom, "y": (y + 0.5) * zoom}, **options)


def test_clicks_on_the_page_save_hints(tmp_path, page):
    model, problems = tmp_path / "<img src=x onerror=alert(1)> $(id).model", []
    api.save_model(body_model(), model)
    assert selfsense("review", model, "-o", tmp_path / "review.html") == 0
    page.on("pageerror", problems.append)
    page.on("request", lambda request: problems.append(request) if "http" in request.url[:4] else 0)
    page.goto((tmp_path / "review.html").as_uri())
    assert model.name in page.inner_text("h1") and f"'{model}'" in page.inner_text("code")
    assert not page.locator("img").count() and page.is_disabled("#save")

    dataset, frames = Dataset.stored_in(body_model()), page.locator(".frames svg")
    assert frames.count() == len(dataset.key_frames)
    frame = frames.nth(4)
    masked = frame.screenshot()
    page.uncheck("#mask")
    assert frame.screenshot() != masked
    click(frame, 100, 50)
    click(frame, 200, 200)
    click(frame, 200, 200)
    click(frame, 30, 220, button="right")
    page.check("input.not_robot")
    click(frame, 300, 10)
    with page.expect_download() as download:
        page.click("#save")
    (hint,) = read_hints(download.value.path())
    assert hint.stamp_ns == dataset.frames.stamps_ns[list(dataset.key_frames)[4]]
    assert np.allclose(hint.robot, [(100, 50)], atol=1)
    assert np.allclose(hint.not_robot, [(30, 220), (300, 10)], atol=1)
    assert not problems


def test_hints_add_an_idle_arm_to_a_model_without_its_recordings(real, tmp_path, capsys):
    """The real G1, whose left arm hardly moves."""
    first, second, effort = tmp_path / "first", tmp_path / "second", ("--effort", 0.3)
    assert selfsense("learn", real / "g1/train", "-o", first, *effort) == 0
    said = capsys.readouterr().out
    assert "Joints dropped" in said and "selfsense review" in said

    dataset = Dataset.stored_in(api.load_model(first))
    row = max(dataset.key_frames, key=lambda row: -dataset.picture(row)[60:140, 60:130, 2].mean())
    hints = tmp_path / "hints.json"
    hint = api.Hint(stamp_ns=dataset.frames.stamps_ns[row], robot=[(70, 70), (45, 150), (15, 205)])
    hints.write_text(f"[{hint.model_dump_json()}]")
    assert selfsense("learn", "--from", first, "--hints", hints, "-o", second, *effort) == 0

    references = {int(x.stem): cv2.imread(str(x), 0) for x in (real / "g1/masks").iterdir()}

    def covered(model):
        results = api.BodyMonitor(api.load_model(model)).run(api.Recording(real / "g1/test"))
        masks = {x.frame.stamp_ns: x.self_mask for x in results if x.frame.stamp_ns in references}
        found = np.array([masks[stamp] for stamp in references]) > 0
        return [found[np.array(list(references.values())) == x].mean() for x in (255, 128, 0)]

    (working, idle, room), after = covered(first), covered(second)
    assert working > 0.8 and idle < 0.3 and room < 0.04
    assert after[0] > 0.8 and after[1] > 0.8 and after[2] < 0.06


@pytest.mark.parametrize("command", [["review"], ["learn", "--from"]])
def test_a_model_without_frames_says_so(tmp_path, refusal, command):
    api.save_model(paper_model(), tmp_path / "paper.model")
    for model in tmp_path / "paper.model", REPOSITORY / "test/data/format-2-body-learned.model":
        refusal(selfsense(*command, model, "-o", tmp_path / "out"), "holds no frames")
    assert not (tmp_path / "out").exists()
