import numpy as np
import pytest

from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.body.results import GRID_SHAPE, Commanded, MotionGrid
from selfsense_ros.core.body.settings import CommandSettings
from selfsense_ros.core.streams.samples import Command, JointSample
from support.puppet import START_NS, blank_model
from support.servo_rig import Servo, drive, hold, smooth_moves, steps, streamed

SERVOS = {
    "prompt": Servo(),
    "late": Servo(delay_s=0.25),
    "irregular": Servo(delay_s=0.02, jitter_s=0.15),
    "sluggish": Servo(delay_s=0.05, time_constant_s=0.3),
    "overshooting": Servo(delay_s=0.03, ringing=(9, 0.35)),
    "speed-limited": Servo(top_speed=0.7),
    "sagging": Servo(time_constant_s=0.07, sag=0.04),
}


@pytest.mark.parametrize("plan", [smooth_moves, steps, streamed])
@pytest.mark.parametrize("servo", SERVOS)
def test_ordinary_servos_are_never_called_pushed(servo, plan):
    flagged, _ = drive(plan, SERVOS[servo], seconds=15, seed=1)
    assert not flagged.any()


@pytest.mark.parametrize("plan", [hold, smooth_moves, streamed])
@pytest.mark.parametrize("servo", ["prompt", "late"])
def test_a_push_is_noticed_and_then_forgotten(servo, plan):
    flagged, pushed = drive(
        plan,
        SERVOS[servo],
        pushed_joints=3,
        seconds=21,
        seed=1,
        commands=CommandSettings(topic_only=plan is hold),
    )
    assert flagged[pushed].mean() >= 0.9
    just_pushed = np.convolve(pushed, np.ones(14))[: len(pushed)] > 0
    assert not flagged[~just_pushed].any()


def verdict(commands, moving):
    model = ForwardModel(blank_model(["a", "b"]))
    for step in range(20):
        time_ns = START_NS + step * 10**8
        model.add(JointSample(time_ns, time_ns, ("a", "b"), np.multiply(moving, step / 20)))
        for command in commands if step == 0 else ():
            model.add(command)
        model.add(MotionGrid(time_ns, time_ns, np.zeros(GRID_SHAPE, "f4"), 0.1, False))
    return model.flush()[-1].commanded, model.health()


def command(name, position, stamp_ns=0):
    return Command(stamp_ns, START_NS, (name,), np.array([2.0]), np.array([[position]]))


def test_only_joints_with_commands_can_be_judged():
    assert verdict([], (1, 0))[0] is Commanded.UNKNOWN
    assert "measured movement" in verdict([], (1, 0))[1]["commands"]
    assert verdict([command("a", 1.0)], (1, 0))[0] is Commanded.YES
    assert verdict([command("a", 1.0)], (1, 1))[0] is Commanded.UNKNOWN
    assert verdict([command("a", -1.0)], (1, 1))[0] is Commanded.NO


def test_a_command_starts_at_its_stamp_unless_that_is_on_another_clock():
    assert verdict([command("a", 1.0, START_NS + 30 * 10**9)], (-1, 0))[0] is Commanded.NO
    assert verdict([command("a", 1.0, 17 * 10**17)], (1, 0))[0] is Commanded.YES


def test_a_malformed_command_is_counted_and_skipped():
    commanded, health = verdict([command("a", np.nan)], (1, 0))
    assert (commanded, health["unusable commands"]) == (Commanded.UNKNOWN, "1")
