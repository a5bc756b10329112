"""Figures 10 and 11 of Shangguan et al., and the controls that the paper lacks."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.console import RenderableType
from rich.table import Table

from selfsense_ros.core.face.dataset import MOST_EXPRESSIONS
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress
from selfsense_ros.experiments.mirror_trials import PARTNERS, first_verdict, learn_head, trial
from selfsense_ros.sim.settings import SceneSettings

SET_UP = SceneSettings(camera="head", black_background=True, fps=5)
TRIALS = 10
FIGURES = {
    "mirror": ("figure-10.png", "Figure 10: before a mirror", "49.76%", "99.97% after 14"),
    "twin": ("figure-11.png", "Figure 11: before a twin", "0%", "98.34% after 12"),
    "photograph": ("control-photograph.png", "Control: before a photograph", "", ""),
}
EARLY = 5


def reproduce(
    output: Path,
    seed: int,
    progress: Progress,
    gan_steps: int = 0,
    trials: int = TRIALS,
    expressions: int = MOST_EXPRESSIONS,
) -> list[RenderableType]:
    paper, learned = (
        learn_head(
            SET_UP,
            FaceLearningSettings(method=m, seed=seed, gan_steps=gan_steps),
            progress,
            expressions,
        )
        for m in ("paper", "learned")
    )
    columns = "Before", "", "Verdict", f"p_self at expression {EARLY}", "p_self at the verdict"
    experiments = Table(*columns, title="The paper's method")
    for partner, (name, title, *published) in FIGURES.items():
        results = list(trial(paper, SET_UP, 0, partner=partner, take=seed + 1))
        draw_figure(output / name, title, results)
        end, early = results[-1], results[EARLY - 1].figures["p_self"]
        at_verdict = f"{end.p_self:.2%} after {end.expressions}"
        experiments.add_row(partner, "here", end.verdict, f"{early:.2%}", at_verdict)
        if all(published):
            experiments.add_row("", "published", "self", *published, style="dim")

    controls = Table("Before", "paper", "learned", title=f"Verdicts in {trials} trials")
    for number, partner in enumerate(PARTNERS):
        progress("Running the controls", number / len(PARTNERS))
        takes = range(seed * trials + 1, (seed + 1) * trials + 1)
        controls.add_row(partner, *(_verdicts(model, partner, takes) for model in (paper, learned)))
    return [experiments, controls]


def _verdicts(model: Model, partner: str, takes: range) -> str:
    ends = [first_verdict(trial(model, SET_UP, 0, partner=partner, take=take)) for take in takes]
    counts = Counter(end.verdict for end in ends)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def draw_figure(path: Path, title: str, results: Sequence[Recognition]) -> None:
    """The faces, above the regression as it stood early on and at the verdict."""
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplot_mosaic("FF;AB", height_ratios=(1, 2.4))
    strip = np.hstack([np.vstack([np.asarray(r.seen), np.asarray(r.imagined)]) for r in results])
    axes["F"].imshow(strip[..., ::-1])
    axes["F"].set(xticks=[], yticks=np.array([0.25, 0.75]) * len(strip))
    axes["F"].set_yticklabels(["seen", "imagined"])
    _draw_regression(axes["A"], results[:EARLY])
    _draw_regression(axes["B"], results[: results[-1].expressions])
    figure.legend(*axes["B"].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=110)


def _draw_regression(axes: Axes, results: Sequence[Recognition]) -> None:
    steps = np.arange(1, len(results) + 1)
    v_e, predicted, deviation, accumulation = (
        np.array([result.figures[name] for result in results])
        for name in ("v_e", "predicted", "deviation", "error_accumulation")
    )
    axes.plot(steps, v_e, "o-", label="$V_e$")
    axes.plot(steps, predicted, "o-", label="$f(V_s)$")
    band = predicted - deviation, predicted + deviation
    axes.fill_between(steps, *band, color="pink", label="one deviation")
    axes.plot(steps, v_e - predicted, label="error")
    axes.plot(steps, accumulation, label="accumulated error")
    p_self = results[-1].figures["p_self"]
    axes.set(title=f"$p_{{self}}$ = {p_self:.2%}", xlabel="expression", xticks=steps)
