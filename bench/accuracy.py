"""Scores `paper`, `learned` and OpenCV's MOG2 on simulated and real robots, as Markdown."""

import csv
import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
from _rows import ROWS, Row
from _tables import Table
from _takes import Take

from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.experiments.peekaboo_scoring import PeekabooScorer
from selfsense_ros.experiments.scoring import (
    ALONE,
    EXTERNAL,
    LEFT_OUT,
    Outcome,
    Scorer,
    detection_figures,
    fixtures,
)
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.io.recording import Recording

ROOT = Path(__file__).resolve().parents[1]
METHODS = ("learned", "paper", "mog2")
REAL_ROBOTS = ("g1", "franka")
DETECTION = {"AUROC": "{:.3f}", "found": "{:.1%}", "false alarms": "{:.1%}"}
BASELINE_COLUMNS = DETECTION | {"arm IoU": "{:.3f}", "ball kept": "{:.1%}"}
COLUMNS = BASELINE_COLUMNS | {"visitor kept": "{:.1%}", "right cause": "{:.0%}"}
PEEKABOO_LEAST = {"drawn in place": 0.9, "identity kept": 0.95, "surprised by impossible": 0.95}
PEEKABOO_MOST = {"surprised by possible": 0.05}
STILL_CAMERA = {
    "AUROC": 0.99,
    "found": 0.95,
    "arm IoU": 0.9,
    "ball kept": 0.99,
    "visitor kept": 0.9,
    "right cause": 0.9,
}
TARGETS = {
    "Real": ({"AUROC": 0.98, "found": 0.95}, {"false alarms": 0.05}),
    "Still camera": (STILL_CAMERA, {"false alarms": 0.01}),
    "Disturbed": (STILL_CAMERA | {"found": 0.9}, {"false alarms": 0.01}),
    "Head turning": (
        STILL_CAMERA | {"AUROC": 0.98, "found": 0.9, "ball kept": 0.95},
        {"false alarms": 0.01},
    ),
}
"""The least and the most, for each kind of row."""
SHEET_COLUMNS = 6
MOG2_WARM_UP = 0.25
FOLDER = click.Path(file_okay=False, path_type=Path)

Method = Callable[[Iterable[Sample]], Iterator[Outcome]]


def monitored(model: Model, samples: Iterable[Sample]) -> Iterator[Outcome]:
    return map(Outcome.of, BodyMonitor(model).run(samples))


def learn_mog2(learning: Iterable[Sample]) -> Method:
    """Foreground stands for the body, and more of it than in 99% of learning for a visitor."""

    def foregrounds(subtractor: Any, samples: Iterable[Sample]) -> Iterator[tuple[Any, Any]]:
        for sample in samples:
            if isinstance(sample, Frame):
                yield sample.image, cv2.compare(subtractor.apply(sample.image), 255, cv2.CMP_EQ)

    shares = [
        mask.mean() for _, mask in foregrounds(cv2.createBackgroundSubtractorMOG2(), learning)
    ]
    threshold = np.quantile(shares[round(MOG2_WARM_UP * len(shares)) :], 0.99)

    def run(samples: Iterable[Sample]) -> Iterator[Outcome]:
        subtractor = cv2.createBackgroundSubtractorMOG2()
        for image, mask in foregrounds(subtractor, samples):
            enhanced = cv2.copyTo(subtractor.getBackgroundImage(), mask, image.copy())
            yield Outcome(image, mask.mean(), mask.mean() > threshold, True, mask, enhanced)

    return run


class Bench:
    def __init__(self, cache: Path, models: Path | None, sheets: Path | None) -> None:
        self.cache, self.models, self.sheets = cache, models, sheets
        self._methods: dict[tuple[str, str], Method] = {}
        self._fixtures: dict[str, Any] = {}

    def method(self, name: str, lesson: str, samples: Iterable[Sample]) -> Method:
        if (name, lesson) not in self._methods:
            self._methods[name, lesson] = (
                learn_mog2(samples)
                if name == "mog2"
                else partial(monitored, self.model(name, lesson, samples))
            )
        return self._methods[name, lesson]

    def model(self, method: str, lesson: str, samples: Iterable[Sample]) -> Model:
        path = self.models and self.models / f"{lesson}.{method}.model"
        if path and path.exists():
            return load_model(path)
        builder = DatasetBuilder()
        for sample in samples:
            builder.add(sample)
        model = learn_body(builder, BodyLearningSettings.model_validate({"method": method}))
        if path:
            save_model(model, path)
        return model

    def simulated(self, row: Row, method: str, seed: int) -> dict[str, float]:
        learning, test = row.takes(seed)
        run = self.method(method, learning.name, learning.samples(self.cache))
        if row.peekaboo_rounds:
            trials = PeekabooScorer()
            for outcome, truth in zip(
                run(test.samples(self.cache)), test.truths(self.cache), strict=True
            ):
                trials.add(outcome.objects, outcome.enhanced, truth)
            return trials.figures()
        if learning.name not in self._fixtures:
            self._fixtures[learning.name] = fixtures(learning.truths(self.cache))
        samples = self._miswired(test, learning) if row.wrong_joints else test.samples(self.cache)
        scorer, tiles = Scorer(self._fixtures[learning.name]), []
        for outcome, truth in zip(run(samples), test.truths(self.cache), strict=True):
            facts = truth.facts | {"wrong_joints": row.wrong_joints}
            scorer.add(outcome, replace(truth, facts=facts))
            if self.sheets:
                tiles.append(_tile(outcome, scorer.labels[-1], len(tiles), truth.pictures["body"]))
        self._save_sheet(row.name, method, tiles)
        return scorer.figures()

    def real(self, folder: Path, method: str) -> dict[str, float]:
        run = self.method(method, folder.name, Recording(folder / "train"))
        with (folder / "test.csv").open() as file:
            rows = list(csv.DictReader(file))
        labels = [int(row["visitor"]) if int(row["scored"]) else LEFT_OUT for row in rows]
        verdicts, tiles = [], []
        for outcome, label in zip(run(Recording(folder / "test")), labels, strict=True):
            verdicts.append(
                (outcome.external_score, outcome.external, outcome.known, outcome.present)
            )
            if self.sheets:
                tiles.append(_tile(outcome, label, len(tiles), outcome.self_mask))
        self._save_sheet(folder.name, method, tiles)
        scores, external, known, present = np.transpose(verdicts)
        figures = detection_figures(labels, scores, external * known)
        quiet = (known * (1 - external) * (1 - present))[np.equal(labels, ALONE)]
        return figures | {"quiet": quiet.mean(), "unknown": 1 - known.mean()}

    def _miswired(self, pictures: Take, joints: Take) -> Iterator[Sample]:
        return heapq.merge(
            (sample for sample in joints.samples(self.cache) if not isinstance(sample, Frame)),
            (sample for sample in pictures.samples(self.cache) if isinstance(sample, Frame)),
            key=lambda sample: sample.received_ns,
        )

    def _save_sheet(self, row: str, method: str, tiles: list[tuple[bool, Any]]) -> None:
        """Frames from all through the test, and below them frames with the wrong verdict."""
        if not self.sheets:
            return
        bands = []
        for band in ([tile for _, tile in tiles], [tile for wrong, tile in tiles if wrong]):
            if band:
                picks = (np.arange(SHEET_COLUMNS) + 0.5) * len(band) // SHEET_COLUMNS
                bands.append(np.hstack([band[int(pick)] for pick in picks]))
        cv2.imwrite(str(self.sheets / f"{row.replace('/', '_')}.{method}.png"), np.vstack(bands))


def _tile(outcome: Outcome, label: int, index: int, body: Any) -> tuple[bool, Any]:
    """The mask (green right, red too much, blue missed) above the enhanced image."""
    mask = outcome.self_mask
    tint = cv2.merge((body & ~mask, body & mask, mask & ~body))
    overlay = cv2.addWeighted(outcome.image, 0.75, tint, 0.4, 0)
    flagged = outcome.external and outcome.known
    truly = {EXTERNAL: "external", ALONE: "alone", LEFT_OUT: "-"}[label]
    said = "unknown" if not outcome.known else "external" if flagged else "alone"
    caption = f"{index} is {truly}, said {said} {outcome.external_score:.3g}"
    cv2.rectangle(overlay, (0, 0), (overlay.shape[1], 16), (0, 0, 0), -1)
    cv2.putText(overlay, caption, (2, 12), cv2.FONT_HERSHEY_PLAIN, 0.9, (255, 255, 255))
    return label not in (LEFT_OUT, flagged), np.vstack((overlay, outcome.enhanced))


def _kind(row: str) -> str:
    if row in REAL_ROBOTS:
        return "Real"
    if row.endswith("peekaboo"):
        return "Peekaboo"
    if "-head" in row:
        return "Head turning"
    return "Disturbed" if row.endswith(("pushed", "wrong-joints")) else "Still camera"


@click.command(help=__doc__)
@click.argument("rows", nargs=-1)
@click.option("--method", "methods", type=click.Choice(METHODS), multiple=True, default=METHODS)
@click.option("--seed", type=click.IntRange(0), default=700, help="Tune on seeds below 700 only.")
@click.option("--cache", type=FOLDER, default=ROOT / "build/bench", help="Rendered recordings.")
@click.option("--models", type=FOLDER, help="Keep models here, and reuse those that are here.")
@click.option("--sheets", type=FOLDER, help="Write a contact sheet for each row and method here.")
@click.option("--recordings", type=FOLDER, default=ROOT.parent / "shared/recordings")
@click.option("--render-only", is_flag=True, help="Fill the cache and score nothing.")
def main(
    rows: tuple[str, ...],
    methods: tuple[str, ...],
    seed: int,
    cache: Path,
    models: Path | None,
    sheets: Path | None,
    recordings: Path,
    render_only: bool,
) -> None:
    cv2.setNumThreads(1)
    for folder in filter(None, (cache, models, sheets)):
        folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(cache, models, sheets)
    jobs = {row.name: partial(bench.simulated, row, seed=seed) for row in ROWS}
    for robot in REAL_ROBOTS:
        if (recordings / robot).is_dir():
            jobs[robot] = partial(bench.real, recordings / robot)
        elif robot in rows:
            click.echo(f"Left out: needs {robot} in {recordings}.")
            return
        else:
            click.echo(f"Leaving out {robot}: it is not in {recordings}.", err=True)
    chosen = [name for name in jobs if any(fnmatch(name, pattern) for pattern in rows or "*")]
    if not chosen:
        raise click.UsageError(f"No such row. Give names or patterns from: {', '.join(jobs)}.")
    if render_only:
        for take in (take for row in ROWS if row.name in chosen for take in row.takes(seed)):
            take.render(cache)
        return

    def add(table: Table, title: str, name: str, method: str) -> None:
        try:
            table.add(title, jobs[name](method))
        except SelfsenseError as error:
            table.refused(title, error)

    peekaboo = [name for name in chosen if _kind(name) == "Peekaboo"]
    chosen = [name for name in chosen if name not in peekaboo]
    only_real = set(chosen) <= set(REAL_ROBOTS)
    if chosen and "learned" in methods:
        table = Table("Row", DETECTION if only_real else COLUMNS)
        for kind, targets in TARGETS.items():
            if names := [name for name in chosen if _kind(name) == kind]:
                table.targets(*targets, title=kind)
            for name in names:
                add(table, name, name, "learned")
    if peekaboo and "learned" in methods:
        table = Table("Row", dict.fromkeys(PEEKABOO_LEAST | PEEKABOO_MOST, "{:.1%}"))
        table.targets(PEEKABOO_LEAST, PEEKABOO_MOST)
        for name in peekaboo:
            add(table, name, name, "learned")
    if chosen and (baselines := [method for method in methods if method != "learned"]):
        table = Table("Row, method", DETECTION if only_real else BASELINE_COLUMNS)
        for name, method in product(chosen, baselines):
            add(table, f"{name}, {method}", name, method)


if __name__ == "__main__":
    main()
