"""The learned method's learning, from start to end."""

from functools import partial

import numpy as np
import torch
from scipy.optimize import nnls
from threadpoolctl import threadpool_limits

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.backdrop import Backdrop, find_backdrop
from selfsense_ros.core.body.learned.body_map import BodyMap
from selfsense_ros.core.body.learned.body_map_fit import (
    fit_body_map,
    new_body_map,
    painted,
    pruned,
    regrown,
)
from selfsense_ros.core.body.learned.body_picture import BodyPainter
from selfsense_ros.core.body.learned.camera_fit import fit_camera
from selfsense_ros.core.body.learned.familiarity import Familiarity
from selfsense_ros.core.body.learned.flow import translation
from selfsense_ros.core.body.learned.labels import label_body
from selfsense_ros.core.body.learned.landmarks import Landmarks
from selfsense_ros.core.body.learned.motion_map import MotionMap
from selfsense_ros.core.body.learned.passers_by import disturbed_rows
from selfsense_ros.core.body.learned.pedestal import find_pedestal
from selfsense_ros.core.body.learned.refiner_fit import fit_refiner
from selfsense_ros.core.body.learned.rehearsal import Material, Rehearsal
from selfsense_ros.core.body.learned.relevance import without_idle_joints
from selfsense_ros.core.body.learned.self_model import NO_PEDESTAL, SelfModel
from selfsense_ros.core.body.learned.trial import try_model
from selfsense_ros.core.body.lesson import Lesson
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress

MAP_STEPS = 600
REFINER_STEPS = 1500
POSE_BLUR = 0.23
"""At most, in standard deviations of each joint."""
STRETCHES = 28
ASIDE_EVERY = 7
"""The lesson is cut into stretches, and one in this many is held aside."""
SWAY_PX = 12
"""The scene memory reaches this far past all that was seen in learning."""


def learn(lesson: Lesson, settings: BodyLearningSettings, progress: Progress) -> Model:
    # On nets this small, more threads only spin, and starve the one that makes the examples.
    with torch.random.fork_rng(devices=[]), threadpool_limits(1):
        torch.manual_seed(settings.seed)
        return _learn(lesson, settings.effort, np.random.default_rng(settings.seed), progress)


def _learn(lesson: Lesson, effort: float, random: np.random.Generator, progress: Progress) -> Model:
    progress("Finding the room", 0.0)
    camera = fit_camera(lesson)
    backdrop = find_backdrop(lesson, camera)
    progress("Finding the room", 1.0)

    rows = np.arange(len(lesson.poses))
    held = rows * STRETCHES // len(rows) % ASIDE_EVERY == ASIDE_EVERY // 2
    body_map, body = _map_body(lesson, backdrop, rows[~held], effort, random, progress)
    calm = ~np.isin(rows, disturbed_rows(lesson, backdrop, body))
    taught, aside = rows[calm & ~held], rows[calm & held]
    if len(aside) < held.sum() / 4:
        aside = rows[held]

    lesson, camera, body_map = without_idle_joints(lesson, camera, body_map, body, aside)
    body_map = painted(body_map, lesson.poses, lesson.images, body)
    astray = _blurred(lesson.poses, body_map.scale, random)
    material = Material(
        lesson, backdrop, body, *BodyPainter(body_map, backdrop.size).paint_all(astray)
    )
    refiner = fit_refiner(
        Rehearsal(material, taught, random),
        round(effort * REFINER_STEPS),
        partial(progress, "Learning to see the body"),
    )

    far_corner = backdrop.corner + backdrop.room.shape[1::-1]
    pedestal = find_pedestal(backdrop, body)
    model = SelfModel(
        camera,
        body_map,
        Familiarity.of(lesson.poses, aside, body_map.scale),
        Landmarks.of(backdrop.room, translation(*backdrop.corner)),
        refiner,
        _motion_weights(lesson, MotionMap(body_map, camera), taught[:: len(taught) // 300 + 1]),
        np.concatenate([backdrop.corner - SWAY_PX, far_corner + SWAY_PX]),
        NO_PEDESTAL if pedestal is None else np.pad(pedestal, SWAY_PX),
    )
    progress("Testing on frames held aside", 0.0)
    thresholds, quality = try_model(model, material, aside, random)
    progress("Testing on frames held aside", 1.0)
    return Model(
        kind="body",
        method="learned",
        joint_names=lesson.joint_names,
        image_size=lesson.image_size,
        lag_s=lesson.lag_s,
        thresholds=thresholds,
        quality=quality,
        arrays=model.arrays(),
    )


def _map_body(
    lesson: Lesson,
    backdrop: Backdrop,
    taught: Array,
    effort: float,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[BodyMap, Array]:
    """Labels by colour teach a first map, which mends the labels, which teach it better."""
    steps, poses = round(effort**0.5 * MAP_STEPS), lesson.poses
    some = taught[:: len(taught) // 800 + 1]
    body = label_body(lesson, backdrop, some, None)
    if not body.any():
        raise NothingToLearnError(
            "Nothing stands out from the room as the joints move: make the body's movements "
            "larger, or light it better."
        )
    body_map = new_body_map(poses[some], body, random)
    report = partial(progress, "Finding the body")
    body_map = fit_body_map(body_map, poses[some], body, steps, 0.5, random, report)
    expected, _ = BodyPainter(body_map, backdrop.size).paint_all(poses)
    body = label_body(lesson, backdrop, np.arange(len(poses)), expected)
    report = partial(progress, "Learning where the body is")
    body_map = regrown(body_map, poses, body, random)
    body_map = fit_body_map(body_map, poses[taught], body[taught], steps, 0.2, random, report)
    return pruned(body_map, poses, body), body


def _motion_weights(lesson: Lesson, motion_map: MotionMap, rows: Array) -> Array:
    causes = motion_map.motion(lesson.poses[rows], lesson.movements[rows]).causes
    return nnls(causes.reshape(len(causes), -1).T, lesson.grids[rows].ravel())[0].astype(np.float32)


def _blurred(poses: Array, scale: Array, random: np.random.Generator) -> Array:
    """Poses a little off. The map is worse on new poses than on these, and most so at the tips."""
    spreads = POSE_BLUR * random.random((len(poses), 1)) ** 2
    return poses + random.normal(0, spreads, poses.shape) / scale
