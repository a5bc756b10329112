"""Trains a model on a dataset whose key frames are labelled."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from scipy.optimize import nnls

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.body_map import BodyMap
from selfsense_ros.core.body.learned.body_picture import BodyPainter
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.learned.flow import translation
from selfsense_ros.core.body.learned.inference.refiner import erase_lookalikes
from selfsense_ros.core.body.learned.landmarks import Landmarks
from selfsense_ros.core.body.learned.motion_map import MotionMap
from selfsense_ros.core.body.learned.out_of_distribution import OutOfDistributionTest
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.training import relevance
from selfsense_ros.core.body.learned.training.augmentation import Augmenter, Material
from selfsense_ros.core.body.learned.training.background import BackgroundModel
from selfsense_ros.core.body.learned.training.body_map_fit import (
    fit_body_map,
    new_body_map,
    painted,
    pruned,
    regrown,
)
from selfsense_ros.core.body.learned.training.palette_fit import fit_palette
from selfsense_ros.core.body.learned.training.passers_by import disturbed_rows
from selfsense_ros.core.body.learned.training.refiner_fit import (
    TrainableRefiner,
    fit_refiner,
    label_frames,
)
from selfsense_ros.core.body.learned.training.registration import Registration
from selfsense_ros.core.progress import Progress

MAP_STEPS = 500
FIRST_STEPS, LEAST_FIRST_STEPS, REFINER_STEPS = 450, 150, 1100
POSE_BLUR = 0.23
"""At most, in standard deviations of each joint."""
SWAY_PX = 12
"""The scene memory reaches this far past all that was seen in learning."""


def train(
    dataset: Dataset,
    camera: Camera,
    registration: Registration,
    held: Array,
    effort: float,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[SelfModel, PairedFrames, Array]:
    """The model; the frames with only its joints; and the rows in which only the robot moves.

    Nothing is learned from the frames where `held` is true.
    """
    frames, rows = dataset.frames, np.arange(len(held))
    keys = np.array(list(dataset.key_frames))
    body = np.zeros(frames.images.shape[:3], np.uint8)
    for row, key in dataset.key_frames.items():
        body[row] = cv2.resize(key.label, registration.size, interpolation=cv2.INTER_AREA)
    background = BackgroundModel.of(frames.images, body, keys, registration)

    # The key frames teach the network enough to label the other frames, without a pose.
    net, material = TrainableRefiner(), Material(frames, background, body, keys[~held[keys]])
    steps = max(round(effort * FIRST_STEPS), LEAST_FIRST_STEPS)
    report = partial(progress, "Learning the body's look")
    fit_refiner(net, Augmenter(material, material.key_rows, random), steps, report)
    others = np.setdiff1d(rows, keys)
    body[others] = label_frames(net, material, others)

    calm = ~np.isin(rows, disturbed_rows(frames, background, body))
    body_map, joints = _map_body(frames, camera, body, held, effort, random, progress)
    frames = frames.with_joints([frames.joint_names[joint] for joint in joints])
    camera = replace(camera, joints=np.searchsorted(joints, camera.joints))
    painter = BodyPainter(body_map, registration.size)
    for row, expected in zip(others, painter.paint_all(frames.poses)[0][others], strict=True):
        erase_lookalikes(body[row], cv2.resize(expected, registration.size))

    taught = rows[calm & ~held]
    prior = painter.paint_all(_blurred(frames.poses, body_map.scale, random))
    report = partial(progress, "Learning to see the body")
    augmenter = Augmenter(replace(material, prior=prior), taught, random)
    fit_refiner(net, augmenter, round(effort * REFINER_STEPS), report)

    corner, room = (
        registration.corner,
        np.dstack([background.panoramas[-1], ~background.unseen[-1]]),
    )
    model = SelfModel(
        camera,
        body_map,
        OutOfDistributionTest.of(frames.poses, rows[held], body_map.scale),
        Landmarks.of(background.panoramas[-1], translation(*corner)),
        net.weights(),
        _motion_weights(frames, MotionMap(body_map, camera), taught[:: len(taught) // 300 + 1]),
        np.concatenate([corner - SWAY_PX, corner + registration.extent + SWAY_PX]),
        np.pad(background.base, SWAY_PX),
        cv2.copyMakeBorder(room, *[SWAY_PX] * 4, cv2.BORDER_CONSTANT),
        fit_palette(dataset, material.key_rows),
    )
    return model, frames, calm


def _map_body(
    frames: PairedFrames,
    camera: Camera,
    body: Array,
    held: Array,
    effort: float,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[BodyMap, Array]:
    """A first map shows which joints matter, and a second is fitted with those alone."""
    steps, poses, labels = round(effort**0.5 * MAP_STEPS), frames.poses[~held], body[~held]
    report = partial(progress, "Finding the joints that show")
    body_map = new_body_map(poses, labels, random)
    body_map = fit_body_map(body_map, poses, labels, steps, 0.5, random, report)
    joints = relevance.visible_joints(body_map, frames.poses[held], body[held], camera.joints)

    poses, report = poses[:, joints], partial(progress, "Learning where the body is")
    body_map = regrown(relevance.with_joints(body_map, joints), poses, labels, random)
    body_map = fit_body_map(body_map, poses, labels, steps, 0.2, random, report)
    return painted(pruned(body_map, poses, labels), poses, frames.images[~held], labels), joints


def _motion_weights(frames: PairedFrames, motion_map: MotionMap, rows: Array) -> Array:
    causes = motion_map.motion(frames.poses[rows], frames.movements[rows]).causes
    return nnls(causes.reshape(len(causes), -1).T, frames.grids[rows].ravel())[0].astype(np.float32)


def _blurred(poses: Array, scale: Array, random: np.random.Generator) -> Array:
    """Poses a little off. The map is worse on new poses than on these, and most so at the tips."""
    spreads = POSE_BLUR * random.random((len(poses), 1)) ** 2
    return poses + random.normal(0, spreads, poses.shape) / scale
