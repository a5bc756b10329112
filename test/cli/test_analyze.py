import base64
import csv
import io
import itertools
import re
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from html.parser import HTMLParser

import av
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from selfsense_ros import api
from selfsense_ros.core.body.objects.results import Objects, Surprise, Violation
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.io.images import decode_image
from selfsense_ros.io.messages import to_ns
from selfsense_ros.report import result_bag
from support import puppet
from support.bag_forms import JPEG, storage_file
from support.bags import (
    as_messages,
    body_model,
    brief,
    changed,
    frames_of,
    save,
    save_messages,
    visit,
)
from support.commands import SELFSENSE, selfsense

STAGES = ["agency", "clear", "motion_grid", "prediction", "residual", "tracks"]
PICTURES = ["enhanced/image", "overlay/image"]
MASKS = ["external_mask", "held_mask", "presence_mask", "self_mask"]


def table(folder):
    with (folder / "frames.csv").open() as file:
        return list(csv.DictReader(file))


def published(folder):
    """By topic, read with nothing but the definitions in the bag, whose hashes are checked."""
    found = {}
    with AnyReader([folder / "bag"]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            found.setdefault(connection.topic.removeprefix("/selfsense/"), []).append(message)
    return found


@pytest.fixture
def analyze(files, tmp_path):
    def call(bag, *options, model=files / "nao.model"):
        return selfsense("analyze", bag, "--model", model, "-o", tmp_path / "out", *options)

    return call


def test_analyze_writes_what_the_monitor_finds(files, analyze, tmp_path):
    assert analyze(files / "visit", "--images", "raw") == 0
    results = list(api.BodyMonitor(body_model()).run(api.Recording(files / "visit")))
    stamps = [frame.stamp_ns for frame in frames_of(visit())]

    rows = table(tmp_path / "out")
    assert ",".join(rows[0]) == (
        "stamp_ns,prediction_error,external_score,external,known,compute_ms,cause,present,reason"
    )
    assert [(row["cause"], int(row["present"])) for row in rows] == [
        (each.agency.cause, each.agency.present) for each in results
    ]
    assert rows[0]["reason"] and all(bool(x["reason"]) == (x["known"] == "0") for x in rows)
    assert [int(row["stamp_ns"]) for row in rows] == stamps
    assert [list(map(float, list(row.values())[1:5])) for row in rows] == [
        [each.prediction_error, each.external_score, each.external, each.known]
        for each in (result.agency for result in results)
    ]

    topics = published(tmp_path / "out")
    assert len(topics.pop("surprise", [])) == sum(len(x.objects.surprises) for x in results)
    assert sorted(topics) == sorted(STAGES + MASKS + PICTURES)
    assert [each.data for each in topics.pop("clear")] == [x.agency.clear for x in results]
    for messages in topics.values():
        headers = [(to_ns(each.header.stamp), each.header.frame_id) for each in messages]
        assert headers == [(stamp, "camera") for stamp in stamps]
    for result, mask, image in zip(
        results, topics["self_mask"], topics["enhanced/image"], strict=True
    ):
        assert mask.encoding == "mono8"
        assert np.array_equal(decode_image(mask)[..., 0], result.self_mask)
        assert np.array_equal(decode_image(image), result.enhanced)

    page = (tmp_path / "out" / "report.html").read_text()
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.{5})', page))
    assert '<rect class="external"' in page and "has no commands" not in page
    assert '<rect class="present"' in page and " visitor</button>" in page
    (video,) = re.findall(r"video/mp4;base64,([^\"]+)", page)
    with av.open(io.BytesIO(base64.b64decode(video))) as container:
        pictures = [(each.width, each.height, each.time) for each in container.decode(video=0)]
    assert len(pictures) == len(stamps)
    assert pictures[-1] == (960, 240, pytest.approx((stamps[-1] - stamps[0]) / 1e9, abs=0.01))


def test_images_are_compressed_past_the_raw_size(files, analyze, tmp_path, monkeypatch):
    monkeypatch.setattr(result_bag, "MAX_RAW_BYTES", 1e6)
    assert analyze(files / "brief") == 0
    topics = published(tmp_path / "out")
    assert sorted(topics) == sorted(STAGES + [f"{name}/compressed" for name in MASKS + PICTURES])
    assert decode_image(topics["overlay/image/compressed"][0]).shape == (240, 320, 3)
    assert analyze(files / "brief", "--images", "none", "--force") == 0
    assert sorted(published(tmp_path / "out")) == STAGES


def test_compressed_frames_give_a_result_of_a_few_times_their_size(files, analyze, tmp_path):
    assert analyze(files / "visit") == 0
    compressed = [f"{name}/compressed" for name in PICTURES]
    assert set(published(tmp_path / "out")) - {"surprise"} == {*STAGES, *MASKS, *compressed}
    written = sum(each.stat().st_size for each in (tmp_path / "out").rglob("*.*"))
    assert written < 5 * storage_file(files / "visit").stat().st_size


def test_visitors_count_only_in_the_zone(analyze, tmp_path):
    api.save_model(puppet.paper_model(), model := tmp_path / "paper.model")
    bag = save(tmp_path / "in", puppet.record(puppet.wander(2), 2, visiting=lambda time_s: True))
    shares = []
    for zone in ("0,0,160,0,160,80,0,80", "0,120,0,100,20,120"):
        assert analyze(bag, "--zone", zone, "--force", model=model) == 0
        shares.append(np.mean([int(row["present"]) for row in table(tmp_path / "out")]))
    assert shares[0] > 0.1 and shares[1] == 0


@pytest.mark.parametrize(
    ("zone", "pattern"),
    [
        ("0,0,100,100", "3 to 256 corners"),
        ("0,0,100,0,100,100,7", "not 7 numbers"),
        ("0,0,100,0,nan,100", "finite"),
        ("0,0,1e12,0,0,100", "within"),
        ("0.1,0.1,0.9,0.1,0.5,0.9", "next to nothing.*pixels"),
        ("400,0,500,0,500,100", "next to nothing of the 320x240"),
        ("0,0,100,100,200,200", "next to nothing"),
    ],
)
def test_a_zone_that_could_hold_nobody_is_refused(files, analyze, refusal, zone, pattern):
    refusal(analyze(files / "brief", "--zone", zone), pattern)


def test_a_mismatch_is_explained(files, analyze, tmp_path, monkeypatch):
    find = api.BodyMonitor.run

    def find_a_mismatch(monitor, samples):
        for result in find(monitor, samples):
            yield replace(result, agency=replace(result.agency, external=True, cause="mismatch"))

    monkeypatch.setattr(api.BodyMonitor, "run", find_a_mismatch)
    assert analyze(files / "brief") == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert re.search("stuck.*late", page) and " mismatch</button>" in page


def test_surprises_reach_the_bag_and_the_report(files, analyze, tmp_path, monkeypatch, capsys):
    surprise = Surprise(Violation.VANISHED, 0, 10.0, 20.0, 5.0)
    find = api.BodyMonitor.run

    def find_a_surprise(monitor, samples):
        *results, last = find(monitor, samples)
        yield from results
        yield replace(last, objects=Objects(last.frame.time_ns, surprises=(surprise,)))

    monkeypatch.setattr(api.BodyMonitor, "run", find_a_surprise)
    assert analyze(files / "brief") == 0
    (message,) = published(tmp_path / "out")["surprise"]
    assert message.description in (tmp_path / "out" / "report.html").read_text()
    assert re.search("Surprises +1", capsys.readouterr().out)


def test_no_room_is_noticed_first(files, analyze, tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(result_bag, "free_bytes", lambda folder: 5e6)
    refusal(analyze(files / "brief"), "5 MB free.*--images compressed")
    assert not list(tmp_path.iterdir())


def test_looped_and_zero_stamps_keep_their_rows_and_order(analyze, tmp_path):
    looped = brief() + [replace(x, received_ns=x.received_ns + 10**9) for x in brief()]
    stray = frames_of(looped)[5]
    looped = [replace(each, stamp_ns=0) if each is stray else each for each in looped]
    assert analyze(save(tmp_path / "in", looped)) == 0
    stamps = [frame.stamp_ns or frame.received_ns for frame in frames_of(looped)]
    assert [int(row["stamp_ns"]) for row in table(tmp_path / "out")] == stamps
    assert [to_ns(x.header.stamp) for x in published(tmp_path / "out")["agency"]] == stamps


def test_a_single_frame_is_reported_as_not_judged(analyze, tmp_path):
    first = frames_of(brief())[0]
    samples = [x for x in brief() if x is first or not isinstance(x, Frame)]
    assert analyze(save(tmp_path / "in", samples)) == 0
    assert [row["known"] for row in table(tmp_path / "out")] == ["0"]


def test_report_says_what_stood_in_and_what_was_lost(analyze, tmp_path, capsys):
    file = storage_file(save(tmp_path / "in", [x for x in brief() if not isinstance(x, Command)]))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10])
    assert analyze(file) == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert "measured movement stood in" in page
    assert "cut off" in page and "cut off" in capsys.readouterr().err


def test_torn_jpegs_are_skipped_and_counted(analyze, tmp_path, capfd):
    numbers = itertools.count(1)

    def tear(image, header):
        message = JPEG(image, header)
        if next(numbers) % 5 == 0:
            message.data = np.r_[message.data[: len(message.data) // 2], message.data[-2:]]
        return message

    assert analyze(save(tmp_path / "in", brief(), tear)) == 0
    assert len(table(tmp_path / "out")) == len(frames_of(brief())) - 2
    printed = capfd.readouterr().err
    assert "Skipped 2 " in printed and "Corrupt" not in printed


def test_names_stay_text(analyze, tmp_path, capsys):
    name = "=1+1 [red]<i id=mine>{{7*7}}\x1b[2J"
    rename = lambda names: tuple(name + each for each in names)  # noqa: E731
    samples = changed(brief(), (JointSample, Command), names=rename)
    messages = [(topic + name, *rest) for topic, *rest in as_messages(samples)]
    bag = save_messages(tmp_path / name, messages)
    model = tmp_path / "model"
    api.save_model(replace(body_model(), joint_names=rename(body_model().joint_names)), model)
    assert analyze(bag, model=model) == selfsense("info", bag) == selfsense("info", model) == 0

    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend(attributes)
    parser.handle_data = texts.append
    parser.feed((tmp_path / "out" / "report.html").read_text())
    assert ("id", "mine") not in tags and "".join(texts).count(name) >= 5
    assert "=" not in (tmp_path / "out" / "frames.csv").read_text()
    printed = capsys.readouterr().out
    assert "[red]<i id=mine>" in printed and "\x1b" not in printed


def test_results_are_replaced_only_by_force(files, analyze, tmp_path, refusal):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "report.html").write_text("old")
    refusal(analyze(files / "brief"), "report.html exists.*--force")
    assert [each.read_text() for each in (tmp_path / "out").iterdir()] == ["old"]
    assert analyze(files / "brief", "--force") == 0
    assert len(table(tmp_path / "out")) == len(frames_of(brief()))


def test_force_spares_the_input(files, analyze, tmp_path, refusal):
    bag = shutil.copytree(files / "brief", tmp_path / "out" / "bag")
    refusal(analyze(bag, "--force"), "replace the input")


@pytest.mark.parametrize(
    ("kind", "changes", "pattern"),
    [
        (Frame, {"image": lambda image: image[:180]}, "320x180.*320x240"),
        (JointSample, {"names": lambda names: tuple(map(str.lower, names))}, "lack.*LElbowYaw"),
    ],
)
def test_model_that_does_not_fit_the_input(analyze, tmp_path, refusal, kind, changes, pattern):
    refusal(analyze(save(tmp_path / "in", changed(brief(), kind, **changes))), pattern)
    assert [each.name for each in tmp_path.iterdir()] == ["in"]


def test_face_model_for_a_body(files, analyze, tmp_path, refusal):
    api.save_model(replace(body_model(), kind="face"), tmp_path / "face.model")
    refusal(analyze(files / "brief", model=tmp_path / "face.model"), "face model.*body model")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_analysis_leaves_nothing(files, tmp_path, stop):
    arguments = ["analyze", files / "babbling", "--model", files / "nao.model", "-o", tmp_path]
    # A shell starts background jobs with SIGINT ignored, and children inherit that.
    with subprocess.Popen(
        [*SELFSENSE, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("*/*/bag/*.mcap")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.communicate()[1].endswith("selfsense: Interrupted.\n")
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())
