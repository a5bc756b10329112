"""The learned mirror test, on a drawn face that has nothing in common with the built-in ones."""

from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
import pytest

from selfsense_ros.core.errors import NothingToLearnError, SelfsenseError
from selfsense_ros.core.face.live_test import LiveTest
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.mirror.results import STALE_S
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.streams.samples import Frame, JointSample
from support.cartoon_face import SYMMETRIC, USUAL, Cartoon
from support.face_models import ONE_THREAD, cartoon_model, conclude

FACE = Cartoon()


def verdicts(samples, model=None):
    return [result.verdict for result in MirrorTest(model or cartoon_model()).run(samples)]


def edited(samples, kind, edit):
    return (edit(each) if isinstance(each, kind) else each for each in samples)


@pytest.mark.parametrize(
    ("partner", "verdict"),
    [
        ("mirror", "self"),
        ("twin", "twin"),
        ("stranger", "other"),
        ("contrary", "other"),
        ("mimic", "other"),
        ("photograph", "undecided"),
        ("nobody", "undecided"),
    ],
)
def test_each_partner_gets_its_verdict_and_no_other(partner, verdict):
    results = list(MirrorTest(cartoon_model()).run(FACE.but(partner=partner).record(8, 1)))
    assert {result.verdict for result in results} - {"undecided"} <= {verdict}
    assert results[-1].verdict == verdict
    assert results[-1].p_self > 0.99 if verdict == "self" else results[-1].p_self < 0.01
    assert not results[-1].marked


def test_the_mirror_takes_a_median_of_at_most_three_expressions():
    ends = [conclude(cartoon_model(), FACE.record(8, seed)) for seed in range(21, 28)]
    assert {end.verdict for end in ends} == {"self"}
    assert np.median([end.expressions for end in ends]) <= 3


@pytest.mark.parametrize(("partner", "verdict"), [("mirror", "self"), ("twin", "twin")])
@pytest.mark.parametrize("hanging", ["rolled", "slanted", "wavering"])
def test_a_mirror_as_it_hangs(hanging, partner, verdict):
    def hang(frame):
        warp = cv2.getRotationMatrix2D((80, 60), 30 * (hanging == "rolled"), 1)
        warp[0] += np.array([-0.23, 0, 18]) * (hanging == "slanted")
        warp[:, 2] += 5 * np.sin(frame.stamp_ns / np.array([4e8, 6e8])) * (hanging == "wavering")
        image = cv2.warpAffine(frame.image, warp, FACE.size, borderMode=cv2.BORDER_REFLECT)
        return replace(frame, image=image)

    expressions = 13 if (hanging, partner) == ("wavering", "mirror") else 9
    said = verdicts(edited(FACE.but(partner=partner).record(expressions, 22), Frame, hang))
    assert set(said) == {"undecided", verdict}


def test_a_slightly_late_mirror_is_still_me():
    assert conclude(cartoon_model(), FACE.but(delay_s=0.2).record(6, 30)).verdict == "self"


@pytest.mark.parametrize(("delay_s", "hold_s"), [(0.6, (1.1, 1.6)), (2.8, (3.6, 4.2))])
def test_a_late_partner_is_someone_else_and_the_delay_is_given(delay_s, hold_s):
    end = conclude(cartoon_model(), FACE.but(delay_s=delay_s, hold_s=hold_s).record(7, 3))
    assert end.verdict == "other"
    assert end.figures["delay_s"] == pytest.approx(delay_s, abs=0.15)
    assert f"{end.figures['delay_s']:.2f} s later" in end.reason


@pytest.mark.parametrize("partner", ["mirror", "twin"])
def test_mirror_and_twin_are_not_told_apart_until_a_sideways_motor_moves(partner):
    def with_still_motors(sample):
        return replace(sample, names=USUAL, positions=np.r_[1500, 1500, sample.positions])

    samples = FACE.but(motors=SYMMETRIC, partner=partner).record(10, 4)
    end = conclude(cartoon_model(), edited(samples, JointSample, with_still_motors))
    assert (end.verdict, "twin" in end.reason) == ("undecided", True)
    assert end.p_self == pytest.approx(0.5, abs=0.01)


def test_a_face_with_no_sideways_motor_is_me_and_says_what_it_cannot_know():
    face = FACE.but(motors=SYMMETRIC)
    end = conclude(cartoon_model(face, 30), face.record(8, 5))
    assert end.verdict == "self"
    assert "can't tell a mirror from a twin" in end.reason


def test_a_face_learned_before_a_camera_still_knows_mirror_from_twin():
    settings = ONE_THREAD.model_copy(update={"seen_in": "camera"})
    model = learn_face(FACE.but(partner="twin").record(40), settings)
    assert model.settings["seen_in"] == "camera"
    assert conclude(model, FACE.record(7, 6)).verdict == "self"
    assert conclude(model, FACE.but(partner="twin").record(7, 6)).verdict == "twin"


def test_noisy_encoders_a_slow_flickering_camera_and_a_passer_by():
    face = FACE.but(measured=True, jitter=0.005, lag_s=0.6, flicker=0.08, passer_by=True)
    model = cartoon_model(face)
    assert 0.4 < model.lag_s < 0.7
    assert conclude(model, face.record(8, 7)).verdict == "self"
    assert conclude(model, face.but(partner="stranger").record(8, 7)).verdict == "other"


@pytest.mark.parametrize(("partner", "after"), [("stranger", "other"), ("nobody", "undecided")])
def test_self_is_withdrawn_when_the_mirror_goes(partner, after):
    swapped = chain(FACE.record(6, 8), FACE.but(partner=partner).record(6, 9, start_s=200))
    said = verdicts(swapped)
    assert (said[5], said[-1]) == ("self", after)
    assert "self" not in said[7:]


def test_a_twin_is_not_judged_by_the_stranger_before_it():
    stranger, twin = (FACE.but(partner=partner) for partner in ("stranger", "twin"))
    said = verdicts(chain(stranger.record(6, 8), twin.record(8, 9, start_s=200)))
    assert (said[5], said[-1]) == ("other", "twin")


def test_a_looped_recording_starts_the_evidence_anew():
    said = verdicts(chain(FACE.record(5, 8), FACE.record(5, 8)))
    assert said[4:6] == ["self", "undecided"]
    assert said[-1] == "self"


def test_a_mark_is_found_where_it_is():
    face = FACE.but(marked=True, size=(480, 360))
    samples = list(face.record(6, 10))
    end = conclude(cartoon_model(), samples)
    image = next(s.image for s in samples if isinstance(s, Frame) and s.stamp_ns == end.stamp_ns)
    blue, green, _ = cv2.split(image.astype(np.int16))
    assert end.mark_mask.shape == image.shape[:2]
    mark = blue > green + 50
    mark &= cv2.dilate(end.mark_mask, np.ones((31, 31))) > 0
    assert (mark & (end.mark_mask > 0)).sum() > 0.5 * (mark | (end.mark_mask > 0)).sum()
    assert "mark" in end.reason


def only_changes(samples):
    last = None
    for sample in samples:
        if isinstance(sample, Frame) or last is None or (sample.positions != last).any():
            last = getattr(sample, "positions", last)
            yield sample


def split_and_reordered(samples):
    for sample in samples:
        if isinstance(sample, Frame):
            yield sample
            continue
        for part in (slice(5, 2, -1), slice(0, 3)):
            yield replace(sample, names=sample.names[part], positions=sample.positions[part])


@pytest.mark.parametrize(
    "change",
    [
        only_changes,
        split_and_reordered,
        lambda samples: edited(samples, Frame, lambda each: replace(each, stamp_ns=0)),
        lambda samples: edited(samples, Frame, lambda f: replace(f, stamp_ns=f.stamp_ns + 10**18)),
    ],
    ids=["joints only on change", "split joints", "zero stamps", "unrelated clocks"],
)
def test_other_forms_of_the_same_recording(change):
    assert conclude(cartoon_model(), change(FACE.record(7, 11))).verdict == "self"


def test_missing_joints_are_named():
    with pytest.raises(SelfsenseError, match="pan, pupils"):
        verdicts(FACE.but(motors=SYMMETRIC).record(1))


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (lambda: FACE.record(8), "8 expressions"),
        (lambda: FACE.but(partner="photograph").record(30), "Nothing in the picture"),
        (lambda: FACE.but(partner="stranger").record(30), "Nothing in the picture|can be read"),
        (lambda: FACE.but(moved_at_once=0).record(10), "No joint moves"),
        (lambda: (s for s in FACE.record(3) if isinstance(s, Frame)), "too few images"),
    ],
)
def test_what_cannot_teach_a_face_is_refused(samples, message):
    with pytest.raises(NothingToLearnError, match=message):
        learn_face(samples(), ONE_THREAD)


def test_a_live_test_asks_irregularly_within_range_and_its_verdict_expires():
    test = LiveTest(cartoon_model(), MirrorTestSettings(), np.random.default_rng(0))
    asked = {}
    for sample in FACE.but(hold_s=(2.4, 2.4)).record(10, 12):
        test.add(sample)
        if isinstance(sample, Frame) and (positions := test.request()) is not None:
            asked[sample.stamp_ns / 1e9] = positions
    assert test.conclusion.verdict == "self"
    assert len(asked) >= 6
    assert np.diff(list(asked))[1:].std() > 0.1
    assert np.abs(np.array(list(asked.values())) - 1500).max() <= 400

    later_ns = sample.stamp_ns + round((STALE_S + 1) * 1e9)
    test.add(Frame(later_ns, later_ns, np.zeros((120, 160, 3), np.uint8)))
    assert test.conclusion.verdict == "undecided"
