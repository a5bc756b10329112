import cv2
import numpy as np
import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.sim.peekaboo import Event, Peekaboo
from selfsense_ros.sim.robot import Truth
from selfsense_ros.sim.scenes import SCENES, open_scene, record
from selfsense_ros.sim.settings import SceneSettings


def small(name, seed=0, **settings):
    usual = {"width": 160, "height": 120, "fps": 2, "truth": "all", "noise": 0}
    return open_scene(name, seed, SceneSettings(**usual | settings))


def film(name, seconds, seed=0, **settings):
    samples = list(record(small(name, seed, **settings), seconds, seed))
    images = [sample.image for sample in samples if isinstance(sample, Frame)]
    return images, [sample for sample in samples if isinstance(sample, Truth)]


@pytest.mark.parametrize("name", [n for n, where in SCENES.items() if "body_scenes" in where])
def test_the_body_moves_in_view_and_is_all_that_differs_from_the_picture_behind_it(name):
    images, truths = film(name, 5, visitors=0.9, exposure_drift=0.2)
    bodies = np.array([truth.pictures["body"] > 0 for truth in truths])
    assert bodies.mean() > 0.02
    assert bodies.any(axis=0).sum() > 1.3 * bodies.sum(axis=(1, 2)).min()
    for image, truth in zip(images, truths, strict=True):
        differs = cv2.absdiff(image, truth.pictures["behind"]).any(axis=2)
        body = truth.pictures["body"]
        assert not differs[cv2.dilate(body, np.ones((3, 3))) == 0].any()
        assert differs[body > 0].sum() >= 0.97 * np.count_nonzero(body)


def test_an_arms_base_is_body_and_its_shadow_is_not():
    robot, shaded = small("arm4"), small("arm4", shadows=True)
    (*_, frame, truth), (*_, shaded_frame, shaded_truth) = robot.advance(), shaded.advance()
    base = np.array(robot.stage.figure.placement.split('"')[1].split(), float)
    column, row, _ = robot.stage.project(base - (0.08, 0, 0))
    assert truth.pictures["body"][round(row), round(column)]
    assert not np.array_equal(frame.image, shaded_frame.image)
    assert np.array_equal(truth.pictures["body"], shaded_truth.pictures["body"])


def test_a_seed_fixes_everything_and_a_take_only_the_movements():
    first, again, other_take = (film("arm5", 3, take=take) for take in (0, 0, 1))
    assert np.array_equal(first[0], again[0])
    assert not np.array_equal(first[0], other_take[0])
    assert np.array_equal(first[1][0].pictures["behind"], other_take[1][0].pictures["behind"])


def test_the_nao_has_its_published_limits_and_moves_only_the_chosen_joints():
    robot = small("nao", joints=("LWristYaw",), truth="none")
    assert robot.stage.limits["LElbowRoll"] == pytest.approx((-1.54462, 0))
    assert not any(isinstance(sample, Truth) for sample in list(record(robot, 4)))
    moved = np.abs(robot.pose - robot.stage.home) > 1e-6
    assert list(np.compress(moved, robot.joint_names)) == ["LWristYaw"]


def test_the_ball_is_where_the_facts_say_and_is_sometimes_hidden():
    _, truths = film("nao", 12)
    rows, columns = np.nonzero(truths[0].pictures["ball"])
    facts = truths[0].facts
    assert (columns.mean(), rows.mean()) == pytest.approx(
        (facts["ball_x"], facts["ball_y"]), abs=0.6
    )
    hidden = [(truth.pictures["body"][rows, columns] > 0).mean() for truth in truths]
    assert min(hidden) == 0
    assert max(hidden) > 0.9


@pytest.mark.parametrize("visitor", ["any", "walker", "front", "twin"])
def test_visitors_are_seen_only_during_visits(visitor):
    _, truths = film("arm4", 7, visitors=0.5, visitor=visitor)
    seen = np.array([truth.pictures["visitor"].any() for truth in truths])
    visiting = np.array([truth.facts["visiting"] for truth in truths], bool)
    assert seen.sum() >= 3
    assert not seen[~visiting].any()


def test_a_visitor_that_stays_stands_still_in_view_and_then_walks_on():
    robot = small("arm3", visitors=1, visitor="walker", stay_s=4)

    def walker(time_s):
        robot.stage.picture(robot.pose, time_s)
        return robot.stage.truth()[0]["visitor"]

    assert walker(1.2).any() and np.array_equal(walker(1.2), walker(5))
    assert not np.array_equal(walker(5), walker(5.5))


def test_a_scene_still_draws_after_another_is_freed():
    robot = small("arm3")
    before = robot.stage.picture(robot.pose, 0)
    small("nao").advance()
    assert np.array_equal(robot.stage.picture(robot.pose, 0), before)


@pytest.mark.parametrize(
    ("name", "joints", "hint"), [("noa", (), "nao5"), ("nao", ("x",), "HeadYaw")]
)
def test_a_wrong_name_gets_the_right_ones(name, joints, hint):
    with pytest.raises(SelfsenseError, match=hint):
        small(name, joints=joints)


@pytest.mark.parametrize("name", ["nao", "arm4"])
def test_an_impossible_ball_is_taken_away_out_of_sight(name):
    samples = Peekaboo(small(name, fps=8), 0).trials(1)
    truths = [s for s in samples if isinstance(s, Truth) and "ball_x" in s.facts]
    last_seen = {truth.facts["event"]: truth for truth in truths}
    assert set(last_seen) == set(Event)
    for event in (Event.STAYS, Event.ROLLS_THROUGH, Event.IS_GONE, Event.DOES_NOT_COME_OUT):
        pictures = last_seen[event].pictures
        hidden = np.count_nonzero(pictures["body"] & pictures["ball"])
        assert (hidden > 0.7 * np.count_nonzero(pictures["ball"])) == event.impossible


def test_a_robot_left_alone_meets_no_visitor_and_no_push_until_that_ends():
    busy = SceneSettings(width=64, height=48, visitors=1, arm_pushes=1, robot_pushes=1, truth="all")
    robot, causes = open_scene("arm3", 0, busy), ("visiting", "arm_pushed", "robot_pushed")
    for robot.alone in (True, False):
        facts = [robot.advance()[-1].facts for _ in range(60)]
        assert [any(each[cause] for each in facts) for cause in causes] == [not robot.alone] * 3
