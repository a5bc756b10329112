"""A push is told from the robot's own movement however it is driven, and in any unit."""

import numpy as np
import pytest

from selfsense_ros.core.body.settings import CommandSettings
from support.servo_rig import Servo, drive, hold, one_move, smooth_moves

DEGREE, TICK = 180 / np.pi, 4096 / (2 * np.pi)
TOPIC_ONLY = CommandSettings(topic_only=True)


def test_a_trajectory_does_not_vouch_for_what_the_action_does_later():
    flagged, _ = drive(smooth_moves, Servo(), seconds=12, on_topic=1)
    assert not flagged[round(3.6 / 0.07) :].any()


@pytest.mark.parametrize("plan", [hold, smooth_moves])
def test_the_controllers_state_covers_both_ways_of_driving(plan):
    options = {"seconds": 14, "seed": 1, "on_topic": 1, "setpoints": True}
    assert not drive(plan, Servo(), **options)[0].any()
    flagged, pushed = drive(plan, Servo(), pushed_joints=3, **options)
    assert flagged[pushed].mean() >= 0.9


def test_a_push_between_commands_counts_if_the_topic_is_the_only_way():
    assert not drive(hold, Servo(), pushed_joints=3, seconds=7)[0].any()
    flagged, pushed = drive(hold, Servo(), pushed_joints=3, seconds=7, commands=TOPIC_ONLY)
    assert flagged[pushed].mean() >= 0.9


@pytest.mark.parametrize("commands", [CommandSettings(), TOPIC_ONLY])
@pytest.mark.parametrize("pace", [0.2, 0.6])
def test_a_robot_whose_speed_is_scaled_down_is_not_pushed(pace, commands):
    assert not drive(one_move, Servo(pace=pace), seconds=12, commands=commands)[0].any()


def test_a_robot_whose_speed_is_scaled_down_can_still_be_pushed():
    flagged, pushed = drive(one_move, Servo(pace=0.3), 3, 3, seconds=7, commands=TOPIC_ONLY)
    assert flagged[pushed].mean() >= 0.9


@pytest.mark.parametrize("units", [DEGREE, TICK, (1, DEGREE, 1), (TICK, 1, 1)])
def test_verdicts_are_the_same_in_any_unit(units):
    options = {"pushed_joints": 3, "seconds": 7, "jitter": 2 / TICK}
    in_radians, pushed = drive(smooth_moves, Servo(), **options)
    assert in_radians[pushed].mean() >= 0.85 and not in_radians[: pushed.argmax()].any()
    assert (drive(smooth_moves, Servo(), units=units, **options)[0] == in_radians).all()
