"""Replays of a face's own video, in step with new expressions.

What is read from a video depends on no command, so each clip is rendered and read once.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from selfsense_ros.core.face.expressions import Expression, ExpressionFinder, Motors
from selfsense_ros.core.face.learned.motor_evidence import MotorEvidence
from selfsense_ros.core.face.learned.partner import FacePartner
from selfsense_ros.core.face.learned.tracking import FaceObservation, FaceTracker
from selfsense_ros.core.mirror.evidence import ErrorBudget
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.mirror.synchronizer import Synchronizer
from selfsense_ros.core.model import Model
from selfsense_ros.experiments.mirror_trials import sense
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

CLIPS, EXPRESSIONS = 20, 8
EXPRESSION_S = 1.5
LAX_RATE = 0.1
"""So that there are errors to count."""

Clip = list[tuple[Expression, FaceObservation]]


def read_clip(model: Model, scene: SceneSettings, seed: int) -> Clip:
    motors, tracker = Motors.from_arrays(model.arrays), FaceTracker(model.arrays)
    finder, clip = ExpressionFinder(motors.jitter), []
    samples = sense(open_scene("face", seed, scene), seed, EXPRESSIONS + 1)
    for frame in Synchronizer(model.joint_names, model.lag_s).run(samples):
        if expression := finder.add(replace(frame, pose=motors.pose(frame.pose))):
            faces = tracker.step(expression.before, expression.frames, search=True)
            clip.append((expression, next(iter(faces.values()))))
    return clip[:EXPRESSIONS]


def says_self(model: Model, clip: Clip, rng: np.random.Generator) -> bool:
    """The robot sets out from the clip's first pose, and moves at its moments."""
    partner, budget = FacePartner(model, MirrorTestSettings()), ErrorBudget()
    first = clip[0][0].before.pose
    poses = np.vstack([first, rng.uniform(-1, 1, (len(clip), len(first)))])
    starts_s = [expression.before.time_s for expression, _ in clip]
    for number, (expression, seen) in enumerate(clip):
        own = replace(
            expression,
            before=replace(expression.before, pose=poses[number]),
            after=replace(expression.after, pose=poses[number + 1]),
            poses=poses[np.searchsorted(starts_s, expression.times_s)],
        )
        partner.weigh(budget.draw(own.after.time_s), own, seen)
        if partner.conclude().verdict == "self":
            return True
    return False


def passes_in_an_hour(model: Model, clips: list[Clip], rng: np.random.Generator) -> bool:
    """Whether the e-value alone, without the further conditions of `self`, reaches its bar."""
    evidence, budget = MotorEvidence(model.arrays, LAX_RATE), ErrorBudget()
    changes = np.array([seen.change for clip in clips for _, seen in clip])
    poses = rng.uniform(-1, 1, (round(3600 / EXPRESSION_S) + 1, changes.shape[-1]))
    for number, read in enumerate(rng.choice(changes, len(poses) - 1)):
        evidence.add(budget.draw(number * EXPRESSION_S), *poses[number : number + 2], read)
        if evidence.e_value >= 1 / LAX_RATE:
            return True
    return False


def replay_summary(
    model: Model, scene: SceneSettings, trials: int, hours: int, seeds: Iterator[int]
) -> str:
    clips = [read_clip(model, scene, seed) for seed in islice(seeds, CLIPS)]
    rng = np.random.default_rng(next(seeds))
    errors = sum(says_self(model, clips[number % CLIPS], rng) for number in range(trials))
    passes = sum(passes_in_an_hour(model, clips, rng) for _ in range(hours))
    return (
        f"`self` in {errors} of {trials} replays. With an error rate of {LAX_RATE}, "
        f"the e-value passed in {passes} of {hours} hours."
    )
