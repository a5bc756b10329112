"""The mirror test by both methods, on both heads, in rooms that were not tuned on, as Markdown."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, product
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from selfsense_ros.core.face.lesson import MOST_EXPRESSIONS
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.face.results import Recognition
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.experiments.mirror_trials import PARTNERS, first_verdict, sense, trial
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

FACES = ("zeno", "boxy")
RIGS = list(product(FACES, ("fixed", "head"), ("commanded", "measured")))
PAPER_RIGS = [("zeno", "head", "commanded"), ("boxy", "fixed", "measured")]
"""A GAN takes minutes to train, so only these get one."""
MOVING = ("stranger", "contrary", "mimic")
FPS = 6
MARK_EXPRESSIONS = 7
DELAYS_S = (0.25, 0.55)
EVERY_IN_FULL = 10
SIZES = ((320, 240), (640, 480), (1280, 720))
STEP_TARGET = 0.02

Scores = defaultdict[str, list[float]]
COLUMNS = (
    "mirror: self",
    "median expressions",
    "twin: twin",
    "twin: self",
    "others: self",
    "moving others: other",
    "mark found",
    "false mark",
)
DETAILS = (
    *(f"{partner}: self" for partner in PARTNERS[2:]),
    *(f"{delay} s late: self" for delay in DELAYS_S),
    "right after all 15",
)


def learn(scene: SceneSettings, method: str, threads: int, cache: Path | None) -> Model:
    path = cache and cache / f"{scene.face}-{scene.camera}-{scene.feedback}-{method}.model"
    if path and path.exists():
        return load_model(path)
    samples = list(sense(open_scene("face", 0, scene), 0, MOST_EXPRESSIONS))
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    model = learn_face(samples, FaceLearningSettings(method=method, threads=threads))
    model.quality["wall"] = time.perf_counter() - start_s
    model.quality["cpu"] = time.process_time() - start_cpu_s
    if path:
        save_model(model, path)
    return model


def score(model: Model, scene: SceneSettings, trials: int, seeds: Iterator[int]) -> Scores:
    """A trial stops at its first verdict, but every tenth is also followed to its end."""
    scores: Scores = defaultdict(list)
    for partner, number in product(PARTNERS, range(trials)):
        results = trial(model, scene, next(seeds), partner=partner)
        first = first_verdict(results)
        later = list(results) if number % EVERY_IN_FULL == 0 else []
        said_self = any(result.verdict == "self" for result in (first, *later))
        if later:
            right = {"mirror": "self", "twin": "twin"}.get(partner, "other")
            scores["right after all 15"].append(later[-1].verdict == right)
        if partner == "mirror":
            scores["mirror: self"].append(first.verdict == "self")
            scores["median expressions"].append(first.expressions)
            continue
        scores[f"{partner}: self"].append(said_self)
        if partner == "twin":
            scores["twin: twin"].append(first.verdict == "twin")
        else:
            scores["others: self"].append(said_self)
        if partner in MOVING:
            scores["moving others: other"].append(first.verdict == "other")
    for delay_s, _ in product(DELAYS_S, range(trials // 5)):
        first = first_verdict(trial(model, scene, next(seeds), partner_delay_s=delay_s))
        scores[f"{delay_s} s late: self"].append(first.verdict == "self")
    if model.method == "learned":
        scores["mark found"] = [finds_mark(model, scene, next(seeds), True) for _ in range(trials)]
        scores["false mark"] = [finds_mark(model, scene, next(seeds), False) for _ in range(trials)]
    return scores


def finds_mark(model: Model, scene: SceneSettings, seed: int, marked: bool) -> bool:
    """On a marked face, the first find must lie mostly on the mark."""
    robot = open_scene("face", seed, scene.model_copy(update={"marked": marked}))
    results: Iterable[Recognition] = MirrorTest(model).run(sense(robot, seed, MARK_EXPRESSIONS))
    found = next((result.mark_mask for result in results if result.marked), None)
    if found is None or not marked:
        return found is not None
    mark = cv2.dilate(robot.stage.truth()[0]["mark"], np.ones((3, 3), np.uint8))
    return bool(np.mean(mark[found > 0] > 0) >= 0.5)


def step_s(model: Model, scene: SceneSettings, size: tuple[int, int]) -> float:
    """Processor time for each expression, with all of its frames at 30 fps and its joint states."""
    camera = scene.model_copy(update={"width": size[0], "height": size[1], "fps": 30})
    samples = list(sense(open_scene("face", 999, camera), 999, 8))
    test, start_s = MirrorTest(model), time.process_time()
    steps = len(list(test.run(samples)))
    return (time.process_time() - start_s) / steps


def row(title: str, scores: Scores, columns: tuple[str, ...]) -> str:
    def cell(name: str, values: list[float]) -> str:
        if not values:
            return "n/a"
        return f"{np.median(values):g}" if "median" in name else f"{sum(values)}/{len(values)}"

    return f"| {title} | {' | '.join(cell(name, scores[name]) for name in columns)} |"


def print_table(rows: dict[str, Scores], columns: tuple[str, ...]) -> None:
    print(f"\n| Method, head, camera, joints | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for title, scores in rows.items():
        print(row(title, scores, columns))


@click.command()
@click.option("--trials", default=50, help="For each partner and rig. A head has four rigs.")
@click.option("--paper-trials", default=20, help="The same, for the paper's method.")
@click.option("--first-seed", default=400_000, help="Lower seeds were used in development.")
@click.option("--threads", default=2, help="For learning.")
@click.option("--cache", type=click.Path(path_type=Path), help="A folder that keeps the models.")
def main(trials: int, paper_trials: int, first_seed: int, threads: int, cache: Path | None) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    totals: dict[str, Scores] = defaultdict(lambda: defaultdict(list))
    rows, timings, seeds = {}, [], count(first_seed)
    jobs = [("learned", trials, rig) for rig in RIGS]
    jobs += [("paper", paper_trials, rig) for rig in PAPER_RIGS if paper_trials]
    for method, number, (face, camera, feedback) in jobs:
        title = f"`{method}`, {face}, {camera}, {feedback}"
        scene = SceneSettings(face=face, camera=camera, feedback=feedback, fps=FPS)
        model = learn(scene, method, threads, cache)
        rows[title] = score(model, scene, number, seeds)
        click.echo(row(title, rows[title], COLUMNS + DETAILS), err=True)
        for name, values in rows[title].items() if method == "learned" else ():
            totals[f"**`learned`, {face}, all**"][name] += values
        if (face, camera, feedback) in PAPER_RIGS:
            steps = " | ".join(f"{step_s(model, scene, size):.3f}" for size in SIZES)
            learning = "{wall:.0f} s ({cpu:.0f} s of CPU)".format(**model.quality)
            timings.append(f"| {title} | {learning} | {steps} |")

    print_table(totals | rows, COLUMNS)
    print_table(totals | {title: each for title, each in rows.items() if "paper" in title}, DETAILS)
    print(f"\nOne step over the second that an expression takes (target {STEP_TARGET}):\n")
    print(f"| | Learning | {' | '.join(f'{width}x{height}' for width, height in SIZES)} |")
    print("|---" * (len(SIZES) + 2) + "|", *timings, sep="\n")


if __name__ == "__main__":
    main()
