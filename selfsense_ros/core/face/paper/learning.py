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
from selfsense_ros.core.face.dataset import FaceDataset
from selfsense_ros.core.face.expressions import OnsetDetector
from selfsense_ros.core.face.paper.cgan import Shape, imagine
from selfsense_ros.core.face.paper.face_store import FaceStore
from selfsense_ros.core.face.paper.training import BATCH, Training
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.pictures import cut
from selfsense_ros.core.mirror.synchronizer import Synchronizer
from selfsense_ros.core.progress import Progress
from selfsense_ros.core.streams.samples import Sample

SHAPES = {"small": (64, 48, 16), "paper": (320, 240, 64)}
SMALL_STEPS, PAPER_EPOCHS = 2000, 100
MOST_EXPRESSIONS = 200_000
EVERY_ASIDE, MOST_ASIDE = 10, 64


def learn_gan(
    dataset: FaceDataset, rest: Iterable[Sample], settings: FaceLearningSettings, progress: Progress
) -> tuple[dict[str, Array], dict[str, float]]:
    """The model's arrays, and its quality."""
    torch.set_num_threads(settings.threads)
    full_size = settings.gan_size == "paper"
    shape = Shape(*SHAPES[settings.gan_size], len(dataset.joint_names))
    checkpoint = Path(settings.checkpoint).expanduser() if settings.checkpoint else None
    if full_size and not checkpoint:
        raise SelfsenseError("The paper's size trains for days: name a `checkpoint` file for it.")
    heads, place = dataset.faces()
    expressions: Iterable[tuple[Image, Array]] = zip(
        map(dataset.image, dataset.settled), dataset.held, strict=True
    )
    if full_size:
        expressions = chain(expressions, _later_expressions(dataset, rest))

    with tempfile.TemporaryFile(dir=checkpoint and checkpoint.parent) as file:
        store = FaceStore(file)
        for image, pose in islice(expressions, MOST_EXPRESSIONS):
            store.add(cut(image, place, shape.size), pose)
        every = np.arange(len(store.poses))
        aside = every[::EVERY_ASIDE][:MOST_ASIDE]
        usual = PAPER_EPOCHS * math.ceil(len(every) / BATCH) if full_size else SMALL_STEPS
        training = Training(store, np.setdiff1d(every, aside), shape, settings.seed)
        generator = training.run(settings.gan_steps or usual, checkpoint, progress)
        faces, poses = store.batch(aside)

    error = imagine(generator, poses, torch.Generator().manual_seed(0)) - faces.astype(np.float32)
    arrays = {f"generator.{name}": value.numpy() for name, value in generator.state_dict().items()}
    arrays["shape"] = np.array(astuple(shape))
    arrays["head"] = cv2.resize(heads[..., 3].mean(axis=0).astype(np.uint8), shape.size)
    arrays["shares"] = np.array([place.side / len(dataset.image(0))])
    return arrays, {
        "expressions": len(every),
        "error in unseen faces imagined, in grey levels": float(np.abs(error).mean()),
    }


def _later_expressions(
    dataset: FaceDataset, rest: Iterable[Sample]
) -> Iterator[tuple[Image, Array]]:
    """Past the dataset's own: the last frame before each new expression, and its pose."""
    builder, onsets = dataset.builder, OnsetDetector(dataset.motors.jitter)
    kept = range(dataset.settled[-1] + 2, len(dataset.poses))
    for index in kept:
        if onsets.step(dataset.times_s[index], dataset.poses[index]):
            yield dataset.image(index - 1), dataset.poses[index - 1]
    onsets, previous = OnsetDetector(dataset.motors.jitter), None
    for frame in Synchronizer(dataset.joint_names, dataset.lag_s).run(rest):
        pose = dataset.motors.pose(frame.pose)
        if frame.size != builder.image_size or np.isnan(pose).any():
            continue
        if onsets.step(frame.time_s, pose) and previous and not frame.after_gap:
            yield dataset.as_in_mirror(previous[0]), previous[1]
        previous = frame.image, pose
