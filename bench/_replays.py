"""Replays of a face's own video, in step with new expressions.

What is read from a video depends on no command, so each clip is rendered and read once.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from selfsense_ros.core.arrays import Array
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


def says_self(model: Model, clip: Clip, poses: Array) -> bool:
    """The robot goes through `poses`, at the clip's moments."""
    partner, budget = FacePartner(model, MirrorTestSettings()), ErrorBudget()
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


def shown_poses(clip: Clip) -> Array:
    return np.array([clip[0][0].before.pose, *(expression.after.pose for expression, _ in clip)])


def passes_in_an_hour(model: Model, clips: list[Clip], rng: np.random.Generator) -> bool:
    """Whether the e-value alone, without the further conditions of `self`, reaches its bar."""
    evidence, budget = MotorEvidence(model.arrays, LAX_RATE), ErrorBudget()
    ends = np.array([seen.ends for clip in clips for _, seen in clip])
    poses = rng.uniform(-1, 1, (round(3600 / EXPRESSION_S) + 1, ends.shape[-1]))
    for number, read in enumerate(rng.choice(ends, len(poses) - 1)):
        evidence.add(budget.draw(number * EXPRESSION_S), *poses[number : number + 2], read)
        if evidence.e_value >= 1 / LAX_RATE:
            return True
    return False


def score_replays(
    model: Model, scene: SceneSettings, trials: int, hours: int, seeds: Iterator[int]
) -> dict[str, str]:
    clips = [read_clip(model, scene, seed) for seed in islice(seeds, CLIPS)]
    rng, signs = np.random.default_rng(next(seeds)), 1 - 2 * np.eye(len(model.joint_names))

    def redrawn(clip: Clip) -> Array:
        poses = shown_poses(clip)
        return np.vstack([poses[0], rng.uniform(-1, 1, poses[1:].shape)])

    def errors(said: list[bool]) -> str:
        return f"**{sum(said)}/{len(said)}**" if any(said) else f"0/{len(said)}"

    # Without this, a test that never said `self` would be perfect.
    control = sum(says_self(model, clip, shown_poses(clip)) for clip in clips)
    passes = sum(passes_in_an_hour(model, clips, rng) for _ in range(hours))
    return {
        "replays": errors([says_self(model, c, redrawn(c)) for c in islice(cycle(clips), trials)]),
        "one motor reversed": errors(
            [says_self(model, clip, shown_poses(clip) * sign) for clip in clips for sign in signs]
        ),
        "clips that are `self` with their own poses": f"{control}/{CLIPS}",
        f"hours in which the e-value passed at an error rate of {LAX_RATE}": f"{passes}/{hours}",
    }
