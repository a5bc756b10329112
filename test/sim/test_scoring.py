"""The measures, on frames small enough to score by hand."""

import numpy as np
import pytest

from selfsense_ros.core.body.objects.results import Objects, Surprise, Track, Violation
from selfsense_ros.experiments.peekaboo_scoring import PeekabooScorer
from selfsense_ros.experiments.scoring import Labeller, Outcome, Scorer, fixtures
from selfsense_ros.sim.peekaboo import Event
from selfsense_ros.sim.robot import Truth

BLACK = np.zeros((240, 320, 3), np.uint8)
NO_FIXTURES = np.zeros((240, 320), bool)


def box(left=0, width=0):
    mask = np.zeros((240, 320), np.uint8)
    mask[100:110, left : left + width] = 255
    return mask


def painted(mask, level=200):
    return np.where(mask[..., None] > 0, level, BLACK).astype(np.uint8)


def truth(tenth, body=(), visitor=(), ball=(), **facts):
    pictures = {"body": box(*body), "visitor": box(*visitor), "ball": box(*ball)}
    if ball:
        facts |= {"ball_x": ball[0] + 4.5, "ball_y": 104.5, "ball_radius": 5.5}
    return Truth(tenth * 10**8, pictures | {"behind": painted(box(*ball))}, facts)


def outcome(mask=(), enhanced=BLACK, score=0.0, known=True):
    return Outcome(BLACK, score, score > 0.5, known, box(*mask), enhanced)


def test_the_start_of_a_visit_its_aftermath_and_slivers_are_left_out():
    widths = [None, 7, 8, 8, 8, 7, *[None] * 6]
    labeller = Labeller()
    labels = [
        labeller.label(truth(n, visitor=(0, width or 0), visiting=width is not None))
        for n, width in enumerate(widths)
    ]
    assert labels == [0, -1, -1, -1, 1, -1, -1, -1, -1, -1, -1, 0]


def test_a_visitor_who_keeps_still_is_left_out():
    labeller = Labeller()
    frames = [truth(n, visitor=(0, 9), visiting=1, visitor_moving=n != 3) for n in range(5)]
    assert [labeller.label(frame) for frame in frames] == [-1, -1, 1, -1, 1]


def test_a_frame_that_is_not_known_is_not_flagged():
    scorer = Scorer(NO_FIXTURES)
    scorer.add(outcome(score=0.1), truth(0))
    for n in range(1, 5):
        scorer.add(outcome(score=0.9, known=n < 4), truth(n, visitor=(0, 9), visiting=1))
    figures = scorer.figures()
    assert (figures["AUROC"], figures["found"], figures["false alarms"]) == (1, 0.5, 0)
    assert figures["unknown"] == 0.2


def test_the_mask_is_pooled_over_frames_with_and_without_what_never_moved():
    scorer = Scorer(fixtures(truth(n, body=(0, 10 + 10 * (n > 1))) for n in range(20)))
    scorer.add(outcome(mask=(10, 10)), truth(0, body=(0, 20)))
    scorer.add(outcome(), truth(1, body=(0, 40)))
    assert scorer.figures()["arm IoU"] == 10 / 40
    assert scorer.figures()["whole IoU"] == 10 / 60


def test_a_load_is_not_the_robot_and_should_stay_in_the_picture():
    scorer = Scorer(NO_FIXTURES)
    for load in (box(), box(20, 10)):
        frame = Truth(0, {"body": box(0, 20), "visitor": box(), "load": load})
        scorer.add(outcome(mask=(0, 23), enhanced=painted(box(20, 4))), frame)
    figures = scorer.figures()
    assert figures["whole IoU"] == 20 / 23
    assert (figures["load in mask"], figures["load kept"]) == (0.3, 0.6)


def test_a_ball_counts_once_seen_and_its_old_place_once_seen_empty():
    scorer, ball = Scorer(NO_FIXTURES), (50, 10)
    for n, (enhanced, frame) in enumerate(
        [
            (BLACK, {"body": ball, "ball": ball}),
            (BLACK, {"ball": ball}),
            (painted(box(50, 7), 160), {"body": ball, "ball": ball}),
            (painted(box(50, 6)), {"body": ball, "ball": ball}),
            (painted(box(*ball), 159), {"body": (55, 5), "ball": ball}),
            (BLACK, {"ball": (70, 10), "ball_moving": 1}),
            (BLACK, {"ball": (90, 10)}),
            (painted(box(*ball)), {"body": ball, "ball": (90, 10)}),
        ]
    ):
        scorer.add(outcome(enhanced=enhanced), truth(n, **frame))
    assert scorer.figures()["ball kept"] == pytest.approx(1 / 3)
    assert scorer.figures()["no ghost"] == 0


@pytest.mark.parametrize(("offset", "new_identity"), [(4, 1), (7, 2)])
def test_a_pass_is_scored_on_the_picture_and_the_identity(offset, new_identity):
    scorer = PeekabooScorer()
    for n in range(1, 12):
        left = 10 * n
        hidden = 70 <= left < 100
        track = Track(new_identity if n > 8 else 1, left + 4.5, 104.5, 0, 0, 5, 1, hidden)
        frame = truth(n, body=(70, 30), ball=(left, 10), trial=0, event=Event.ROLLS_THROUGH)
        scorer.add(Objects(0, (track,)), painted(box(left + offset * hidden, 10)), frame)
    assert scorer.drawn == [offset < 5.5] * 3
    assert scorer.identity_kept == [new_identity == 1]


def test_surprise_that_comes_before_the_impossible_event_earns_nothing():
    scorer = PeekabooScorer()
    surprised = Objects(0, surprises=(Surprise(Violation.VANISHED, 0, 0, 0, 5),))
    for trial, (before, after) in enumerate([(surprised, Objects(0)), (Objects(0), surprised)]):
        scorer.add(before, BLACK, truth(0, ball=(50, 10), trial=trial, event=Event.IS_GONE))
        scorer.add(after, BLACK, truth(1, trial=trial, event=Event.IS_GONE))
    assert scorer.surprised[Event.IS_GONE] == {0: False, 1: True}
