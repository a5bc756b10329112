"""The learned method's learning, from start to end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.data.hints import Hint
from selfsense_ros.core.body.data.joint_ranking import main_joints
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.dataset import Dataset, KeyFrame
from selfsense_ros.core.body.learned.teacher.motion import motion_cues
from selfsense_ros.core.body.learned.training import key_frames
from selfsense_ros.core.body.learned.training.camera_fit import fit_camera
from selfsense_ros.core.body.learned.training.registration import Registration, register
from selfsense_ros.core.body.learned.training.student import train
from selfsense_ros.core.body.learned.training.validation import validate
from selfsense_ros.core.body.learned.training.viewpoint import check_same_viewpoint
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress

KEY_FRAMES, LEAST_KEY_FRAMES = 24, 10
ASIDE_EVERY = 7
"""One key frame in this many is held aside, with that share of the other frames round it."""


def gather(
    frames: PairedFrames | None,
    effort: float,
    base: Model | None = None,
    hints: Sequence[Hint] = (),
    taught: Dataset | None = None,
) -> Dataset:
    """What `base` holds and new `frames` as one dataset, with key frames chosen in both.

    `taught` holds some of the new frames, already labelled.
    """
    parts = [Dataset.stored_in(base)] if base else []
    if base and frames:
        known = {*frames.joint_names, *frames.resting}
        if missing := [name for name in base.joint_names if name not in known]:
            raise SelfsenseError(
                f"The model needs joints that the recording lacks: {', '.join(missing)}. "
                "Record them, or learn a new model."
            )
        check_same_viewpoint(base, frames)
    # Those labels know nothing of clicks.
    if any(len(key.clicks) for part in parts for key in part.key_frames.values()):
        taught = None
    parts = key_frames.with_hints(parts + ([Dataset(frames)] if frames else []), hints)
    if frames:
        keys = key_frames.found_again(taught, frames) if taught else {}
        if len(keys) < LEAST_KEY_FRAMES:
            count = max(round(KEY_FRAMES * effort**0.5), LEAST_KEY_FRAMES)
            rows = key_frames.choose_rows(_main(frames), count, list(parts[-1].key_frames))
            keys = dict.fromkeys(rows, KeyFrame())
        parts[-1] = Dataset(frames, keys | parts[-1].key_frames)
    return key_frames.thinned(reduce(Dataset.followed_by, parts))


def teach(dataset: Dataset, settings: BodyLearningSettings, progress: Progress) -> Dataset:
    """The key frames alone, labelled."""
    with _repeatable(settings.seed):
        dataset = _taught(dataset, *_lined_up(dataset, progress), settings.networks, progress)
    keys = dataset.key_frames
    return Dataset(dataset.frames.with_rows(np.array(list(keys))), dict(enumerate(keys.values())))


def learn(dataset: Dataset, settings: BodyLearningSettings, progress: Progress) -> Model:
    with _repeatable(settings.seed) as random:
        camera, registration = _lined_up(dataset, progress)
        dataset = _taught(dataset, camera, registration, settings.networks, progress)
        held, main = _held_aside(dataset), replace(dataset, frames=_main(dataset.frames))
        model, frames, calm = train(
            main, camera, registration, held, settings.effort, random, progress
        )
        progress("Testing on frames held aside", 0.0)
        thresholds, quality = validate(model, replace(dataset, frames=frames), held, calm, random)
        progress("Testing on frames held aside", 1.0)
    return Model(
        kind="body",
        method="learned",
        joint_names=frames.joint_names,
        image_size=frames.image_size,
        lag_s=frames.lag_s,
        thresholds=thresholds,
        quality=quality,
        arrays=model.arrays() | dataset.arrays(),
        dropped_joints=tuple(
            name for name in dataset.frames.joint_names if name not in frames.joint_names
        ),
    )


@contextmanager
def _repeatable(seed: int) -> Iterator[np.random.Generator]:
    # On work this small, a library's threads only spin, and starve those that we start.
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=[]), threadpool_limits(1):
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield np.random.default_rng(seed)
        finally:
            torch.set_num_threads(threads)


def _main(frames: PairedFrames) -> PairedFrames:
    joints = main_joints(frames.movements, frames.grids)
    return frames.with_joints([frames.joint_names[joint] for joint in joints])


def _lined_up(dataset: Dataset, progress: Progress) -> tuple[Camera, Registration]:
    progress("Lining up the frames", 0.0)
    frames = _main(dataset.frames)
    camera = fit_camera(frames)
    registration = register(frames, camera)
    progress("Lining up the frames", 1.0)
    return camera, registration


def _taught(
    dataset: Dataset, camera: Camera, registration: Registration, folder: str, progress: Progress
) -> Dataset:
    """One new frame or click can change every label, so all are made again, or none."""
    if all(key.label is not None for key in dataset.key_frames.values()):
        return dataset
    # Importing transformers takes seconds.
    from selfsense_ros.core.body.learned.teacher.labelling import label_key_frames

    frames = _main(dataset.frames)
    keys = {
        row: key if key.cues is not None else replace(key, cues=motion_cues(frames, camera, row))
        for row, key in dataset.key_frames.items()
    }
    dataset = replace(dataset, key_frames=keys)
    keys = label_key_frames(dataset, registration.places, folder, progress)
    return replace(dataset, key_frames=keys)


def _held_aside(dataset: Dataset) -> Array:
    rows, keys = np.arange(len(dataset.frames.poses)), dataset.key_frames
    clicked = [row for row in keys if len(keys[row].clicks)]
    chosen = np.setdiff1d(list(keys), clicked)[ASIDE_EVERY // 2 :: ASIDE_EVERY]
    areas = {row: cv2.countNonZero(key.label) for row, key in keys.items()}
    if not any(areas[row] for row in chosen):  # They would say nothing of the mask.
        chosen = np.array([max(areas, key=areas.__getitem__)])
    reach = len(rows) / (2 * ASIDE_EVERY * len(chosen))
    held = np.abs(rows[:, None] - chosen).min(axis=1) <= max(reach, 1)
    held[np.setdiff1d(list(keys), chosen)] = False
    return held
