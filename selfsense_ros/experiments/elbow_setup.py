"""The agency paper's set-up (section II-B): a Nao that watches two elbow joints at 5 fps."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.sim.robot import SimulatedRobot, Truth
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings

type Region = tuple[tuple[float, float], tuple[float, float]]
"""The span of each elbow joint."""

JOINTS = ("LElbowYaw", "LElbowRoll")
WHOLE_RANGE: Region = ((-2.08, 2.08), (-1.54, -0.04))
OUT_OF_VIEW: tuple[Region, Region] = (((-2.08, -1.4), (-1.54, -0.9)), ((1.4, 2.08), (-1.54, -1.25)))
FPS = 5
LEARNING_FRAMES = 2400


def open_nao(seed: int, take: int, start: Region, visited: bool = False) -> SimulatedRobot:
    """With its elbow in the middle of `start`. A visitor keeps walking past if `visited`."""
    settings = SceneSettings(fps=FPS, lag_s=0, take=take, visitors=visited, visitor="walker")
    stage = open_scene("nao", seed, settings).stage
    stage.home[[list(stage.limits).index(name) for name in JOINTS]] = np.mean(start, axis=1)
    return SimulatedRobot(stage, seed, settings)


def behave(robot: SimulatedRobot, seed: int, walk: Region | None, frames: int) -> Iterator[Sample]:
    """The paper's random walk within a region, or an idle arm."""
    if walk is None:
        samples = chain.from_iterable(robot.advance() for _ in range(frames))
        return (sample for sample in samples if not isinstance(sample, Truth))
    robot.ranges = dict(zip(JOINTS, walk, strict=True))
    return (
        each for each in record(robot, frames / FPS, seed, "paper") if not isinstance(each, Truth)
    )


def learn_elbow(seed: int, progress: Progress, frames: int = LEARNING_FRAMES) -> Model:
    builder = DatasetBuilder(JOINTS)
    for sample in behave(open_nao(seed, 0, WHOLE_RANGE), seed, WHOLE_RANGE, frames):
        builder.add(sample)
        if isinstance(sample, Frame):
            progress("Babbling", builder.duration_s * FPS / (frames - 1))
    return learn_body(builder, BodyLearningSettings(method="paper", seed=seed), progress)


def save_strips(path: Path, title: str, strips: dict[str, list[Image]]) -> None:
    """A figure with a labelled row of pictures for each strip."""
    columns = max(map(len, strips.values()))
    figure = Figure(figsize=(2.2 * columns + 0.4, 1.7 * len(strips) + 0.4), layout="constrained")
    figure.suptitle(title)
    rows = figure.subplots(len(strips), columns, squeeze=False)
    for row, (label, images) in zip(rows, strips.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, image in zip(row, images, strict=True):
            axes.imshow(image[..., ::-1])
            axes.set(xticks=[], yticks=[])
    figure.savefig(path, dpi=110)
