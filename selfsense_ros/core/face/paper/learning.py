"""Sensorimotor learning (Section IV-A): from settled faces and their motor signals to G."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
import torch

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.face.expressions import Onsets
from selfsense_ros.core.face.lesson import FaceLesson
from selfsense_ros.core.face.paper.album import Album
from selfsense_ros.core.face.paper.cgan import Shape, imagine
from selfsense_ros.core.face.paper.training import BATCH, Training
from selfsense_ros.core.face.pictures import cut
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.face.watcher import Watcher
from selfsense_ros.core.progress import Progress
from selfsense_ros.core.streams.samples import Sample

SHAPES = {"small": (64, 48, 16), "paper": (320, 240, 64)}
SMALL_STEPS, PAPER_EPOCHS = 2000, 100
MOST_EXPRESSIONS = 200_000
EVERY_ASIDE, MOST_ASIDE = 10, 64


def learn_gan(
    lesson: FaceLesson, rest: Iterable[Sample], settings: FaceLearningSettings, progress: Progress
) -> tuple[dict[str, Array], dict[str, float]]:
    """The model's arrays, and its quality."""
    torch.set_num_threads(settings.threads)
    full_size = settings.gan_size == "paper"
    shape = Shape(*SHAPES[settings.gan_size], len(lesson.joint_names))
    checkpoint = Path(settings.checkpoint).expanduser() if settings.checkpoint else None
    if full_size and not checkpoint:
        raise SelfsenseError("The paper's size trains for days: name a `checkpoint` file for it.")
    heads, place = lesson.faces()
    expressions: Iterable[tuple[Image, Array]] = zip(
        map(lesson.image, lesson.settled), lesson.held, strict=True
    )
    if full_size:
        expressions = chain(expressions, _later_expressions(lesson, rest))

    with tempfile.TemporaryFile(dir=checkpoint and checkpoint.parent) as file:
        album = Album(file)
        for image, pose in islice(expressions, MOST_EXPRESSIONS):
            album.add(cut(image, place, shape.size), pose)
        every = np.arange(len(album.poses))
        aside = every[::EVERY_ASIDE][:MOST_ASIDE]
        usual = PAPER_EPOCHS * math.ceil(len(every) / BATCH) if full_size else SMALL_STEPS
        training = Training(album, np.setdiff1d(every, aside), shape, settings.seed)
        generator = training.run(settings.gan_steps or usual, checkpoint, progress)
        faces, poses = album.batch(aside)

    error = imagine(generator, poses, torch.Generator().manual_seed(0)) - faces.astype(np.float32)
    arrays = {f"generator.{name}": value.numpy() for name, value in generator.state_dict().items()}
    arrays["shape"] = np.array(astuple(shape))
    arrays["head"] = cv2.resize(heads[..., 3].mean(axis=0).astype(np.uint8), shape.size)
    arrays["shares"] = np.array([place.side / len(lesson.image(0))])
    return arrays, {
        "expressions": len(every),
        "error in unseen faces imagined, in grey levels": float(np.abs(error).mean()),
    }


def _later_expressions(lesson: FaceLesson, rest: Iterable[Sample]) -> Iterator[tuple[Image, Array]]:
    """Past the lesson's own: the last frame before each new expression, and its pose."""
    rehearsal, onsets = lesson.rehearsal, Onsets(lesson.motors.jitter)
    kept = range(lesson.settled[-1] + 2, len(lesson.poses))
    for index in kept:
        if onsets.step(lesson.times_s[index], lesson.poses[index]):
            yield lesson.image(index - 1), lesson.poses[index - 1]
    onsets, previous = Onsets(lesson.motors.jitter), None
    for glance in Watcher(lesson.joint_names, lesson.lag_s).run(rest):
        pose = lesson.motors.pose(glance.pose)
        if glance.size != rehearsal.image_size or np.isnan(pose).any():
            continue
        if onsets.step(glance.time_s, pose) and previous and not glance.after_gap:
            yield lesson.as_in_mirror(previous[0]), previous[1]
        previous = glance.image, pose
