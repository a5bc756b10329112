from dataclasses import replace

import numpy as np
import pytest

from selfsense_ros.core.body.agency import AgencyJudge, is_holding
from selfsense_ros.core.body.calibration import fit_calibration, scores_of, separation
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.overlay import DOT_COLOUR, draw_overlay
from selfsense_ros.core.body.results import GRID_SHAPE, Calibration, Residual
from selfsense_ros.core.streams.clock import to_ns

QUIET = Residual(
    0, True, "", np.zeros(GRID_SHAPE, "f4"), 0.0, 0.0, Calibration(0.1, 0.5, 8.0, -4.0)
)


def judge(*frames):
    agency = AgencyJudge()
    return [
        agency.step(replace(QUIET, stamp_ns=to_ns(stamp_s), evidence=evidence))
        for stamp_s, evidence in frames
    ]


def test_the_score_is_a_running_mean_over_time_not_frames():
    slow = judge((1.0, 0), (1.2, 1))[-1]
    fast = judge((1.0, 0), (1.05, 1), (1.1, 1), (1.2, 1))[-1]
    assert slow.external_score == pytest.approx(1 - np.exp(-2)) == fast.external_score
    assert scores_of(np.array([0, 1]), np.array([0, 0.2]), 0.1)[1] == pytest.approx(
        slow.external_score
    )
    assert slow.external
    assert slow.p_external == pytest.approx(1 / (1 + np.exp(4 - 8 * slow.external_score)))


@pytest.mark.parametrize("stamp_s", [10.0, 15.0])
def test_a_loop_or_gap_clears_the_evidence(stamp_s):
    assert judge((10.0, 9), (10.1, 9), (10.2, 9), (stamp_s, 0))[-1].external_score == 0


def test_one_stray_stamp_does_not():
    assert judge((5.0, 9), (900.0, 9), (5.2, 0))[-1].external


@pytest.mark.parametrize(
    "change", [{"known": False, "reason": "stale", "evidence": 9.0}, {"evidence": np.nan}]
)
def test_what_cannot_be_judged_is_finite_and_not_flagged(change):
    agency = AgencyJudge().step(replace(QUIET, **change))
    assert (agency.known, agency.external, agency.external_score) == (False, False, 0)
    assert agency.reason


def test_calibration_recovers_the_log_odds_of_two_gaussians():
    rng = np.random.default_rng(0)
    alone, intruded = rng.normal(0, 1, 8000), rng.normal(3, 1, 2000)
    calibration = fit_calibration(alone, intruded, false_alarms=0.01)
    assert calibration.threshold == pytest.approx(2.33, abs=0.1)
    assert (calibration.slope, calibration.intercept) == pytest.approx((3, -4.5), rel=0.1)
    assert list(separation(alone, intruded, calibration).values()) == pytest.approx(
        [0.983, 0.75, 0.01], abs=0.03
    )


def test_calibration_never_flags_a_robot_whose_scores_are_all_alike():
    assert fit_calibration(np.zeros(50), np.zeros(50)).threshold > 0


@pytest.mark.parametrize("size", [(240, 320), (7, 9)])
def test_overlay_draws_on_a_copy_and_only_where_something_is(size):
    image, nothing = np.full((*size, 3), 100, np.uint8), np.zeros(size, np.uint8)
    cells, body = np.zeros(GRID_SHAPE, "f4"), nothing.copy()
    cells[10, 10], body[:2] = 1, 255
    overlay = draw_overlay(image, cells, (body, *[nothing] * 3), Objects(0), "")
    assert tuple(overlay[int(size[0] * 0.525), int(size[1] * 0.525)]) == DOT_COLOUR
    assert overlay[0, 0, 0] > 100 > overlay[0, 0, 2]
    assert (overlay[-1] == 100).all()
    assert (image == 100).all()


def test_overlay_gives_each_mask_its_own_colour_and_names_the_cause():
    image, masks = np.full((240, 320, 3), 100, np.uint8), np.zeros((4, 240, 320), np.uint8)
    masks[range(4), 200, range(4)] = 255
    overlay = draw_overlay(image, QUIET.cells, list(masks), Objects(0), "mismatch")
    assert len(set(map(tuple, overlay[200, :5]))) == 5
    assert (overlay[:20, :60] > 200).all(axis=2).any()


def test_a_sliver_of_held_pixels_is_not_called_holding():
    mask = np.zeros((240, 320), np.uint8)
    mask[50:150, 100:103] = 255
    assert not is_holding(mask)
    mask[50:60, 100:110] = 255
    assert is_holding(mask)
