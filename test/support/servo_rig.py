"""Joints that follow commands as real servos do, with no picture."""

from dataclasses import dataclass, replace

import numpy as np

from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.body.results import GRID_SHAPE, Commanded, MotionGrid
from selfsense_ros.core.body.settings import CommandSettings
from selfsense_ros.core.streams.samples import Command, JointSample, Setpoint
from support.puppet import START_NS, blank_model

STEP_S = 0.01
FRAME_STEPS = 7


@dataclass(frozen=True)
class Servo:
    delay_s: float = 0.0
    jitter_s: float = 0.0
    time_constant_s: float = 0.04
    ringing: tuple[float, float] | None = None
    top_speed: float = 7.0
    sag: float = 0.0
    pace: float = 1.0
    """Its speed scaling."""


def smooth_moves(rng, joints, seconds):
    """(start, times, positions) of eased moves, with pauses now and then."""
    start_s, pose = 0.5, np.zeros(joints)
    while start_s < seconds:
        times_s, goal = np.arange(0, rng.uniform(0.9, 2), 0.04), rng.uniform(-0.7, 0.7, joints)
        eased = (1 - np.cos(np.pi * times_s / times_s[-1])) / 2
        yield start_s, times_s, pose + np.outer(eased, goal - pose)
        start_s, pose = start_s + times_s[-1] + rng.choice([0, 0, 0.5]), goal


def steps(rng, joints, seconds):
    for start_s in np.arange(0.5, seconds, 1.7):
        yield start_s, np.array([0.02]), rng.uniform(-0.7, 0.7, (1, joints))


def streamed(rng, joints, seconds):
    rates = rng.uniform(1, 2.5, joints)
    for start_s in np.arange(0.5, seconds, 0.05):
        yield start_s, np.array([0.05]), 0.5 * np.sin(rates * (start_s - 0.5))[None]


def hold(rng, joints, seconds):
    yield 0.5, np.array([0.1]), np.zeros((1, joints))


def one_move(rng, joints, seconds):
    """Along a curve, as a planner would send it."""
    times_s = np.linspace(0, 2, 40)
    eased = (1 - np.cos(np.pi * times_s / 2)) / 2
    yield 0.5, times_s, np.sin(np.outer(eased, rng.uniform(-2.5, 2.5, joints)))


def drive(
    plan,
    servo,
    joints=3,
    pushed_joints=0,
    seconds=30,
    seed=0,
    *,
    on_topic=None,
    setpoints=False,
    units=1,
    jitter=5e-4,
    commands=CommandSettings(),
):
    """Whether each frame is `Commanded.NO`, and whether the joints then moved under a push.

    Only the first `on_topic` moves are sent on the topic; the rest as if through the action.
    """
    rng = np.random.default_rng(seed)
    names = tuple(f"j{index}" for index in range(joints))
    times_s = np.arange(0, seconds, STEP_S)
    targets, sent = np.zeros((len(times_s), joints)), {}
    for start_s, points_s, positions in plan(rng, joints, seconds - 1):
        step = round(start_s / STEP_S)
        if on_topic is None or len(sent) < on_topic:
            sent[step] = Command(0, _ns(step), names, points_s, positions * units)
        first = step + round((servo.delay_s + rng.uniform(0, servo.jitter_s)) / STEP_S)
        for joint in range(joints):
            targets[first:, joint] = np.interp(
                times_s[first:] - times_s[first],
                np.r_[-1e-6, points_s / servo.pace],
                np.r_[targets[first, joint], positions[:, joint]],
            )
    references = targets * units
    done = (times_s % 7 - 3) / 2.5
    pushing = (done > 0) & (done < 1) & (pushed_joints > 0)
    targets[:, :pushed_joints] += (0.25 * np.sin(2 * np.pi * done) * pushing)[:, None]

    blank = blank_model(names)
    learned = blank.arrays | {"poses": np.outer([-1, 0, 1], np.ones(joints) * units)}
    model = ForwardModel(replace(blank, arrays=learned), commands=commands)
    pose, speed, verdicts = np.zeros(joints), np.zeros(joints), []
    for step, target in enumerate(targets):
        gap = target - servo.sag * np.cos(pose) - pose
        if servo.ringing:
            frequency, damping = servo.ringing
            speed += (frequency**2 * gap - 2 * damping * frequency * speed) * STEP_S
        else:
            speed = gap / servo.time_constant_s
        speed = speed.clip(-servo.top_speed, servo.top_speed)
        pose = pose + speed * STEP_S
        reading = (pose + rng.uniform(-jitter, jitter, joints)) * units
        model.add(JointSample(_ns(step), _ns(step), names, reading))
        if setpoints:
            model.add(Setpoint(_ns(step), _ns(step), names, np.zeros(1), references[step, None]))
        if step in sent:
            model.add(sent[step])
        if step % FRAME_STEPS == 0:
            cells = np.zeros(GRID_SHAPE, np.float32)
            model.add(MotionGrid(_ns(step), _ns(step), cells, FRAME_STEPS * STEP_S, False))
            verdicts += [each.commanded for each in model.take_ready(_ns(step))]
    return np.array(verdicts) == Commanded.NO, pushing[::FRAME_STEPS]


def _ns(step):
    return START_NS + round(step * STEP_S * 1e9)
