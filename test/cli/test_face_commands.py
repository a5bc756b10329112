"""`learn --kind face` and `recognize`, and face models stored by earlier releases."""

import json
from dataclasses import replace

import pytest

from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.streams.samples import JointSample
from selfsense_ros.io.model_file import load_model, save_model
from support.bags import save
from support.cartoon_face import Cartoon
from support.commands import REPOSITORY, selfsense
from support.face_models import conclude

FACE = Cartoon()
LEARNED, PAPER = (REPOSITORY / f"test/data/format-1-face-{m}.model" for m in ("learned", "paper"))


def test_learn_then_recognize(tmp_path, capsys):
    model, bag = tmp_path / "face.model", tmp_path / "bag"
    save(bag, FACE.record(40))
    assert selfsense("learn", bag, "-o", model, "--kind", "face", "--threads", 1) == 0
    assert "face, learned method" in capsys.readouterr().out
    for partner, verdict in {"mirror": "self", "mimic": "other", "nobody": "undecided"}.items():
        save(tmp_path / partner, FACE.but(partner=partner).record(8, 1))
        assert selfsense("recognize", tmp_path / partner, "--model", model, "--json") == 0
        answer = json.loads(capsys.readouterr().out)
        assert list(answer) == ["verdict", "p_self", "expressions", "reason"]
        assert answer["verdict"] == verdict


def test_the_report_shows_each_expression_keeps_names_as_text_and_is_not_overwritten(tmp_path):
    model, bag, report = tmp_path / "face.model", tmp_path / "bag", tmp_path / "out/report.html"
    names = ("<b>pan", *FACE.motors[1:])
    save_model(replace(load_model(LEARNED), joint_names=names), model)
    samples = FACE.record(6, 1)
    save(bag, [replace(s, names=names) if isinstance(s, JointSample) else s for s in samples])
    command = ("recognize", bag, "--model", model, "-o", report.parent)
    assert selfsense(*command) == 0
    page = report.read_text()
    assert page.count("<img ") == page.count("<circle ") == 6
    assert "&lt;b&gt;pan" in page
    assert "<b>pan" not in page
    assert selfsense(*command) == 1


@pytest.mark.parametrize("lacking", ["reader_weights", "motors", "shares"])
def test_a_model_that_lacks_an_array_gets_one_line(tmp_path, capsys, lacking):
    model = load_model(LEARNED)
    del model.arrays[lacking]
    save_model(model, tmp_path / "face.model")
    assert selfsense("recognize", tmp_path, "--model", tmp_path / "face.model") == 1
    assert "learn again" in capsys.readouterr().err


def test_a_stored_learned_model_still_recognises():
    model = load_model(LEARNED, "face")
    assert conclude(model, FACE.record(6, 2)).verdict == "self"
    assert conclude(model, FACE.but(partner="twin").record(6, 2)).verdict == "twin"


@pytest.mark.parametrize("partner", ["mirror", "twin"])
def test_a_stored_paper_model_still_recognises_and_keeps_the_illusion(partner):
    test = MirrorTest(load_model(PAPER, "face"))
    results = list(test.run(FACE.but(partner=partner).record(15, 2)))
    assert (len(results), test.conclusion.verdict) == (15, "self")
