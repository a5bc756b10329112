"""Table II and Figure 3 of Bechtle, Schillaci and Hafner: a ball behind the moving arm."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import cast

import numpy as np
from rich.console import RenderableType
from rich.table import Table

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress
from selfsense_ros.experiments.elbow_setup import (
    OUT_OF_VIEW,
    WHOLE_RANGE,
    behave,
    learn_elbow,
    open_nao,
    save_strips,
)
from selfsense_ros.experiments.scoring import TOLERANCE_LEVELS
from selfsense_ros.sim.body_stage import BodyStage

FRAMES = 150
DETECTED_SHARE = 0.5
FIGURE_FRAMES = 6
PUBLISHED = np.array(
    [
        [(71, 87), (74, 93), (83, 92)],
        [(87, 99), (85, 98), (96, 100)],
        [(79, 98), (77, 97), (82, 96)],
        [(90, 94), (89, 99), (92, 99)],
        [(70, 88), (69, 89), (86, 75)],
    ]
)
"""Per cent of frames with the ball visible: (trajectory, ball position, real or enhanced)."""


@dataclass(frozen=True)
class PermanenceTrial:
    images: list[tuple[Image, Image]]
    """Each frame, real and enhanced."""
    shown: Array
    """(frames, 2): the share of the ball that each of them shows."""

    @property
    def percentages(self) -> Array:
        return 100 * np.mean(self.shown >= DETECTED_SHARE, axis=0)


def reproduce(output: Path, seed: int, progress: Progress) -> list[RenderableType]:
    model = learn_elbow(seed, progress)
    percentages = np.zeros(PUBLISHED.shape)
    cases = list(product(*map(range, PUBLISHED.shape[:2])))
    for done, case in enumerate(cases, 1):
        trial = run_trial(model, seed, *case)
        percentages[case] = trial.percentages
        if done == 1:
            draw_figure(output / "figure-3.png", trial)
        progress("Moving in front of the ball", done / len(cases))
    return [table(percentages), _finding("Here", percentages), _finding("Published", PUBLISHED)]


def run_trial(
    model: Model, seed: int, trajectory: int, position: int, frames: int = FRAMES
) -> PermanenceTrial:
    """The arm starts out of view, so that the first frame is the paper's background image."""
    robot = open_nao(seed, trajectory + 1, OUT_OF_VIEW[0])
    stage = cast(BodyStage, robot.stage)
    first, second = stage.ball_places
    ball = (first, second, 2 * first - second)[position]
    stage.ball_path = lambda time_s: ball
    results = BodyMonitor(model).run(behave(robot, seed, WHOLE_RANGE, frames))
    images = [(result.frame.image, result.enhanced) for result in results]

    background = images[0][0]
    column, row, radius = stage.project(ball)
    rows, columns = np.indices(background.shape[:2])
    disc = np.hypot(rows - row, columns - column) < radius
    pixels = np.array([[image[disc] for image in pair] for pair in images], int)
    matches = np.abs(pixels - background[disc]).max(axis=-1) <= TOLERANCE_LEVELS
    return PermanenceTrial(images, matches.mean(axis=-1))


def table(percentages: Array) -> Table:
    columns = (f"Ball position {number + 1}" for number in range(PUBLISHED.shape[1]))
    result = Table(
        "Trajectory", "", *columns, title="Table II: frames with the ball visible, real → enhanced"
    )
    for number, (here, published) in enumerate(zip(percentages, PUBLISHED, strict=True), 1):
        result.add_row(str(number), "here", *map(_change, here))
        result.add_row("", "published", *map(_change, published), style="dim")
    return result


def draw_figure(path: Path, trial: PermanenceTrial) -> None:
    """The frames around the one in which enhancing brings back most of the ball."""
    restored = np.convolve(
        trial.shown[:, 1] - trial.shown[:, 0], np.hanning(FIGURE_FRAMES), "valid"
    )
    first = int(restored.argmax())
    real, enhanced = zip(*trial.images[first : first + FIGURE_FRAMES], strict=True)
    strips = {"Real": list(real), "Enhanced": list(enhanced)}
    save_strips(path, "Figure 3: the ball stays visible behind the arm", strips)


def _change(pair: Array) -> str:
    return f"{pair[0]:.0f}% → {pair[1]:.0f}%"


def _finding(source: str, percentages: Array) -> str:
    higher = percentages[..., 1] > percentages[..., 0]
    return (
        f"{source}: {_change(percentages.mean(axis=(0, 1)))} on average; "
        f"higher when enhanced in {higher.sum()} of {higher.size} cases."
    )
