"""The learned method's learning, from start to end."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import torch
from scipy.optimize import nnls

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.backdrop import Backdrop, find_backdrop
from selfsense_ros.core.body.learned.body_map import BodyMap
from selfsense_ros.core.body.learned.body_map_fit import (
    fit_body_map,
    new_body_map,
    paint_parts,
    telling_joints,
    with_joints,
)
from selfsense_ros.core.body.learned.body_picture import BodyPainter
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.camera_fit import fit_camera
from selfsense_ros.core.body.learned.familiarity import Familiarity
from selfsense_ros.core.body.learned.flow import translation
from selfsense_ros.core.body.learned.labels import label_body
from selfsense_ros.core.body.learned.landmarks import Landmarks
from selfsense_ros.core.body.learned.motion_map import MotionMap
from selfsense_ros.core.body.learned.passers_by import disturbed_rows
from selfsense_ros.core.body.learned.refiner_fit import fit_refiner
from selfsense_ros.core.body.learned.rehearsal import Material, Rehearsal
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.trial import try_model
from selfsense_ros.core.body.lesson import Lesson
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress

MAP_STEPS = 600
REFINER_STEPS = 1100
STRETCHES = 28
ASIDE_EVERY = 7
"""The lesson is cut into stretches, and one in this many is held aside."""
SWAY_PX = 12
"""The scene memory reaches this far past all that was seen in learning."""
MOTION_SHARE = 0.02


def learn(lesson: Lesson, settings: BodyLearningSettings, progress: Progress) -> Model:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        return _learn(lesson, settings.effort, np.random.default_rng(settings.seed), progress)


def _learn(lesson: Lesson, effort: float, random: np.random.Generator, progress: Progress) -> Model:
    progress("Finding the room", 0.0)
    camera = fit_camera(lesson)
    backdrop = find_backdrop(lesson, camera)
    progress("Finding the room", 1.0)

    rows = np.arange(len(lesson.poses))
    held = rows * STRETCHES // len(rows) % ASIDE_EVERY == ASIDE_EVERY // 2
    body_map, body = _map_body(lesson, backdrop, rows[~held], effort, progress)
    calm = ~np.isin(rows, disturbed_rows(lesson, backdrop, body))
    taught, aside = rows[calm & ~held], rows[calm & held]
    if len(aside) < held.sum() / 4:
        aside = rows[held]

    matters = telling_joints(
        body_map, lesson.poses[aside], body[aside], _motion_makers(lesson, camera)
    )
    lesson, camera = _with_joints(lesson, camera, matters)
    body_map = with_joints(body_map, matters)
    paint_parts(body_map, lesson.poses, lesson.images, body)
    painter = BodyPainter(body_map, backdrop.size)
    expected, looks = map(np.array, zip(*map(painter.paint, lesson.poses), strict=True))
    material = Material(lesson, backdrop, body, expected, looks)

    far_corner = backdrop.corner + backdrop.room.shape[1::-1]
    some = taught[:: len(taught) // 300 + 1]
    model = SelfModel(
        camera,
        body_map,
        fit_refiner(Rehearsal(material, taught, random), round(effort * REFINER_STEPS), progress),
        Familiarity.of(lesson.poses, aside, body_map.scale.numpy()),
        Landmarks.of(backdrop.room, translation(*backdrop.corner)),
        MotionMap(body_map, camera).fit(
            lesson.poses[some], lesson.movements[some], lesson.grids[some]
        ),
        np.concatenate([backdrop.corner - SWAY_PX, far_corner + SWAY_PX]),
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
    lesson: Lesson, backdrop: Backdrop, taught: Array, effort: float, progress: Progress
) -> tuple[BodyMap, Array]:
    """Labels by colour teach a first map, which mends the labels, which teach it better."""
    steps = round(effort**0.5 * MAP_STEPS)
    some = taught[:: len(taught) // 800 + 1]
    body = label_body(lesson, backdrop, some, None)
    body_map = new_body_map(lesson.poses[some], body)
    fit_body_map(
        body_map, lesson.poses[some], body, steps, partial(progress, "Finding the body"), 0.5
    )
    painter = BodyPainter(body_map, backdrop.size)
    expected = np.array([painter.paint(pose)[0] for pose in lesson.poses])
    body = label_body(lesson, backdrop, np.arange(len(expected)), expected)
    fit_body_map(
        body_map,
        lesson.poses[taught],
        body[taught],
        steps,
        partial(progress, "Learning where the body is"),
        0.2,
    )
    return body_map, body


def _motion_makers(lesson: Lesson, camera: Camera) -> Array:
    """Joints that surely matter: they turn the camera, or their speed shows as motion."""
    travel, motion = np.abs(lesson.movements), lesson.grids.sum(axis=(1, 2))
    shares = nnls(travel - travel.mean(axis=0), motion - motion.mean())[0] * travel.mean(axis=0)
    makers = shares > MOTION_SHARE * motion.mean()
    makers[camera.joints] = True
    return makers


def _with_joints(lesson: Lesson, camera: Camera, kept: Array) -> tuple[Lesson, Camera]:
    lesson = replace(
        lesson,
        joint_names=tuple(compress(lesson.joint_names, kept)),
        poses=lesson.poses[:, kept],
        movements=lesson.movements[:, kept],
    )
    return lesson, replace(camera, joints=np.cumsum(kept)[camera.joints] - 1)
