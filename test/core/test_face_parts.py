"""The mathematics of the mirror test, each part against an independent check."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.face import dataset_builder
from selfsense_ros.core.face.expressions import OnsetDetector
from selfsense_ros.core.face.learned.motor_evidence import MotorEvidence
from selfsense_ros.core.face.learned.regressor import SIDE, PoseRegressor
from selfsense_ros.core.mirror.evidence import MIRROR, TWIN, ErrorBudget
from selfsense_ros.core.mirror.pictures import Place, cut, paste
from support.cartoon_face import Cartoon
from support.face_models import cartoon_model

MOTORS = 3
CALIBRATION = {
    "reading_slope": np.ones(MOTORS),
    "reading_noise": np.full(MOTORS, 0.1),
    "sideways": np.zeros(MOTORS, bool),
}
changes = st.lists(st.floats(-2, 2), min_size=MOTORS, max_size=MOTORS).map(np.array)


def both_views(change):
    """As read before and after it."""
    return np.multiply.outer([0, 1], np.broadcast_to(change, (2, MOTORS)))


def e_value(before, after, read):
    evidence = MotorEvidence(CALIBRATION, 1e-12)
    evidence.add(1.0, before, after, both_views(read))
    return evidence.e_value


@given(changes, changes)
@settings(deadline=None, max_examples=40)
def test_no_reading_gains_on_average_over_the_signs_of_a_change(change, read):
    signs = 1 - 2 * np.array(list(np.ndindex(*[2] * MOTORS)))
    assert np.mean([e_value(np.zeros(MOTORS), change * each, read) for each in signs]) <= 1 + 1e-9


@pytest.mark.parametrize("read", [-1.8, -1.0, 0.0])
def test_nothing_is_gained_by_foreseeing_the_way_back_from_an_end_stop(read):
    targets = np.random.default_rng(0).uniform(-1, 1, (500, MOTORS))
    assert np.mean([e_value(np.ones(MOTORS), each, np.full(MOTORS, read)) for each in targets]) < 1


def test_a_perfect_guesser_of_sizes_passes_no_more_often_than_the_error_rate():
    rng, error_rate, passes = np.random.default_rng(0), 0.05, []
    for _ in range(300):
        evidence, budget, passed = MotorEvidence(CALIBRATION, error_rate), ErrorBudget(), False
        for number, change in enumerate(rng.uniform(-1, 1, (6, MOTORS))):
            read = both_views(change * rng.choice((-1, 1), MOTORS))
            evidence.add(budget.draw(number), np.zeros(MOTORS), change, read)
            passed |= evidence.accepts("undecided")
        passes.append(passed)
    assert 0 < np.mean(passes) <= error_rate


def test_the_budget_gives_out_one_in_an_hour_however_often_it_is_drawn():
    budget = ErrorBudget()
    assert sum(map(budget.draw, range(3601))) == pytest.approx(1)


def test_a_faint_sideways_motor_still_tells_the_twin_once_both_e_values_are_capped():
    evidence = MotorEvidence(CALIBRATION | {"sideways": np.array([True, False, False])}, 1e-3)
    evidence.add(1.0, np.zeros(3), np.ones(3), both_views([[-1, 1, 1], [1, 1, 1]]))
    for change in [np.array([0, 1, 1])] * 20:
        evidence.add(0.0, np.zeros(3), change, both_views(change))
    assert evidence.logs[MIRROR] == pytest.approx(evidence.logs[TWIN])
    assert evidence.view == TWIN


def test_one_move_the_wrong_way_is_remembered_and_then_forgiven():
    evidence, suspect = MotorEvidence(CALIBRATION, 1e-3), []
    for number in range(15):
        evidence.add(1.0, np.zeros(3), np.ones(3), both_views([1, 1, -1 if number == 2 else 1]))
        suspect.append(evidence.awaited.tolist())
    assert suspect[1] == suspect[-1] == [False] * 3
    assert suspect[2] == suspect[6] == [False, False, True]


def test_the_flipped_reading_is_the_reading_of_the_flipped_picture():
    crop = np.random.default_rng(0).integers(256, size=(SIDE, SIDE, 3), dtype=np.uint8)
    crop, regressor = cv2.blur(crop, (5, 5)), PoseRegressor(cartoon_model().arrays)
    whole = Place((SIDE - 1) / 2, (SIDE - 1) / 2, SIDE)
    direct, flipped = (regressor(each, whole) for each in (crop, cv2.flip(crop, 1)))
    assert direct[::-1] == pytest.approx(flipped, abs=1e-3)


@given(st.floats(60, 100), st.floats(50, 70), st.floats(50, 200))
@settings(deadline=None, max_examples=30)
def test_paste_puts_back_what_cut_took(x, y, side):
    picture = cv2.circle(np.zeros((120, 160), np.uint8), (80, 60), 4, 255, -1)
    place = Place(x, y, side)
    moments = cv2.moments(paste(cut(picture, place, (64, 64)), place, picture.shape))
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx(
        (80, 60), abs=0.4
    )


@given(st.floats(5, 16), st.floats(0.01, 0.25), st.integers(0, 1000))
@settings(deadline=None, max_examples=30, derandomize=True)
def test_each_expression_starts_once_however_slowly_it_settles(fps, time_constant_s, seed):
    rng, onsets, pose, starts = (
        np.random.default_rng(seed),
        OnsetDetector(np.zeros(2)),
        np.zeros(2),
        0,
    )
    onsets.step(0.0, pose)
    time_s = 0.0
    for number in range(6):
        target = rng.uniform(0.5, 1, 2) * (-1) ** number
        for _ in range(round(rng.uniform(1.2, 2) * fps)):
            time_s += 1 / fps
            pose = target + (pose - target) * np.exp(-1 / fps / time_constant_s)
            starts += onsets.step(time_s, pose)
    assert starts == 6


def test_a_builder_skips_long_pauses_and_stops_growing(monkeypatch):
    paused = dataset_builder.FaceDatasetBuilder()
    for sample in Cartoon(hold_s=(40, 40)).record(1):
        paused.add(sample)
    assert len(paused.times_s) <= dataset_builder.IDLE_FRAMES + 10

    monkeypatch.setattr(dataset_builder, "MAX_BYTES", 100_000)
    full = dataset_builder.FaceDatasetBuilder()
    for sample in Cartoon().record(10):
        full.add(sample)
    assert full.is_full
    assert len(full.times_s) < 30
