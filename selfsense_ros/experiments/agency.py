"""Table I and Figure 2 of Bechtle, Schillaci and Hafner: error alone, and with a visitor."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import RenderableType
from rich.table import Table
from scipy.stats import ttest_ind

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.monitor import BodyMonitor, FrameResult
from selfsense_ros.core.body.overlay import draw_dots
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress
from selfsense_ros.experiments.elbow_setup import (
    OUT_OF_VIEW,
    WHOLE_RANGE,
    Region,
    behave,
    learn_elbow,
    open_nao,
    save_strips,
)

FRAMES = 365
"""The paper does not say; its means, deviations and t values for an idle arm imply about this."""
SIGNIFICANCE = 0.05
FIGURE_FRAMES = 6
IN_VIEW: Region = ((-0.9, 1.5), (-0.7, -0.04))


@dataclass(frozen=True)
class Behaviour:
    name: str
    region: Region
    moves: bool
    published: tuple[str, str, str, str]
    """Mean and deviation of e alone, then with the visitor, then t and p."""


BEHAVIOURS = (
    Behaviour("moves in view", IN_VIEW, True, ("4.60±3.70", "5.07±4.19", "-4.31", "1.9e-05")),
    Behaviour("moves in view", IN_VIEW, True, ("2.91±3.48", "4.10±3.93", "-6.27", "6.0e-10")),
    Behaviour("moves in view", IN_VIEW, True, ("5.95±4.64", "6.70±4.60", "-2.20", "2.8e-02")),
    Behaviour(
        "moves unseen", OUT_OF_VIEW[0], True, ("0.00±0.00", "1.88±3.17", "-11.36", "1.1e-27")
    ),
    Behaviour(
        "moves unseen", OUT_OF_VIEW[1], True, ("0.00±0.00", "2.00±2.35", "-16.20", "1.1e-50")
    ),
    Behaviour("idle in view", WHOLE_RANGE, False, ("0.00±0.00", "1.28±2.25", "-10.85", "1.4e-25")),
    Behaviour(
        "idle unseen", OUT_OF_VIEW[0], False, ("0.00±0.00", "1.87±3.05", "-11.76", "2.1e-29")
    ),
)


@dataclass(frozen=True)
class AgencyTrial:
    alone: Array
    visited: Array
    t: float
    p: float

    @property
    def supports_finding(self) -> bool:
        return self.t < 0 and self.p < SIGNIFICANCE


def reproduce(output: Path, seed: int, progress: Progress) -> list[RenderableType]:
    model = learn_elbow(seed, progress)
    trials = []
    for number in range(len(BEHAVIOURS)):
        trials.append(run_trial(model, seed, number))
        progress("Running the seven behaviours", len(trials) / len(BEHAVIOURS))
    draw_figure(output / "figure-2.png", model, seed)
    held = sum(trial.supports_finding for trial in trials)
    return [
        table(trials),
        f"The error is higher with the visitor (p < {SIGNIFICANCE}) in {held} of "
        f"{len(trials)} behaviours; published: all 7.",
    ]


def run_trial(model: Model, seed: int, number: int, frames: int = FRAMES) -> AgencyTrial:
    """One behaviour under both conditions, with the same movements."""
    alone, visited = (
        np.array([r.agency.prediction_error for r in _watch(model, seed, number, visited, frames)])
        for visited in (False, True)
    )
    test = ttest_ind(alone, visited)
    return AgencyTrial(alone, visited, float(test.statistic), float(test.pvalue))


def table(trials: list[AgencyTrial]) -> Table:
    columns = "Behaviour", "", "e alone", "e with visitor", "t", "p"
    result = Table(*columns, title="Table I: prediction error, mean ± deviation")
    for number, (behaviour, trial) in enumerate(zip(BEHAVIOURS, trials, strict=True), 1):
        errors = (f"{each.mean():.2f}±{each.std():.2f}" for each in (trial.alone, trial.visited))
        p = f"{trial.p:.1e}" if trial.p else "<1e-300"
        result.add_row(f"{number} {behaviour.name}", "here", *errors, f"{trial.t:.2f}", p)
        result.add_row("", "published", *behaviour.published, style="dim")
    return result


def draw_figure(path: Path, model: Model, seed: int) -> None:
    """The stretch of the first behaviour in which arm and visitor both move most."""
    alone, visited = (_watch(model, seed, 0, visited, 100) for visited in (False, True))
    arm, both = (
        np.array([result.grid.cells.sum() for result in each]) for each in (alone, visited)
    )
    first = int(np.convolve(np.minimum(arm, both - arm), np.ones(FIGURE_FRAMES), "valid").argmax())
    alone, visited = (each[first : first + FIGURE_FRAMES] for each in (alone, visited))
    strips = {
        "Seen": [_dotted(result, result.grid.cells) for result in alone],
        "Attenuated": [_dotted(result, result.residual.cells) for result in alone],
        "With a visitor": [_dotted(result, result.residual.cells) for result in visited],
    }
    save_strips(path, "Figure 2: a dot is as opaque as the share of its cell that moves", strips)


def _watch(model: Model, seed: int, number: int, visited: bool, frames: int) -> list[FrameResult]:
    behaviour = BEHAVIOURS[number]
    robot = open_nao(seed, number + 1, behaviour.region, visited)
    samples = behave(robot, seed, behaviour.region if behaviour.moves else None, frames + 1)
    return list(BodyMonitor(model).run(samples))[1:]


def _dotted(result: FrameResult, cells: Array) -> Image:
    image = result.frame.image.copy()
    draw_dots(image, cells)
    return image
