"""The mirror test by both methods, on both heads, in rooms that were not tuned on, as Markdown."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import _photographs as photographs
import click
import cv2
import numpy as np
from _real import REPORT_ONLY
from _replays import replay_summary
from threadpoolctl import threadpool_limits

from selfsense_ros.core.face.dataset import MOST_EXPRESSIONS
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.model import Model
from selfsense_ros.experiments.mirror_trials import PARTNERS, first_verdict, sense, trial
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

FACES = ("zeno", "boxy")
RIGS = [(face, *rig) for face in FACES for rig in (("fixed", "measured"), ("head", "commanded"))]
PAPER_RIGS = [("zeno", "head", "commanded"), ("boxy", "fixed", "measured")]
"""A GAN takes minutes to train, so only these get one."""
REAL_LOOK = {"shadows": True, "blur_px": 0.8, "jpeg_quality": 60}
HARD = {
    "Rolled by 30°": {"roll_deg": 30},
    "Slanted by 40°": {"slant_deg": 40},
    "Glare": {"glare": 0.6},
    "Hand-held": {"hand_held": True},
    "A stranger beside": {"beside": "stranger"},
    "A twin beside": {"beside": "twin"},
    "The head seen from 20° aside": {"aside_deg": 20},
}
MOVING = ("stranger", "contrary", "mimic")
FPS = 5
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


def learn(scene: SceneSettings, method: str, threads: int, cache: Path) -> Model:
    path = cache / f"{scene.face}-{scene.camera}-{scene.feedback}-{method}.model"
    if path.exists():
        return load_model(path)
    samples = list(sense(open_scene("face", 0, scene), 0, MOST_EXPRESSIONS))
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    model = learn_face(samples, FaceLearningSettings(method=method, threads=threads))
    model.quality["wall"] = time.perf_counter() - start_s
    model.quality["cpu"] = time.process_time() - start_cpu_s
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


def score_hard(
    model: Model,
    scene: SceneSettings,
    rooms: list[str],
    condition: str,
    trials: int,
    seeds: Iterator[int],
) -> Scores:
    """Twins get half as many trials. Angles go either way."""
    scores: Scores = defaultdict(list)
    for partner, verdict, number in (("mirror", "self", trials), ("twin", "twin", trials // 2)):
        for seed in islice(seeds, number):
            changes = {
                name: value * (-1) ** seed if name in ("roll_deg", "aside_deg") else value
                for name, value in HARD[condition].items()
            }
            changes |= REAL_LOOK | {"room_photo": rooms[seed // 2 % len(rooms)]}
            first = first_verdict(trial(model, scene, seed, partner=partner, **changes))
            scores[f"{partner}: {verdict}"].append(first.verdict == verdict)
            if partner == "mirror":
                scores["median expressions"].append(first.expressions)
            else:
                scores["twin: self"].append(first.verdict == "self")
    return scores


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
    print(f"\n| | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for title, scores in rows.items():
        print(row(title, scores, columns))


@click.command()
@click.option("--trials", default=50, help="For each partner and rig. A head has two rigs.")
@click.option("--hard-trials", default=100, help="For each hard condition and head.")
@click.option("--replays", default=5000, help="For each head.")
@click.option("--hours", default=20, help="Of one unbroken replay, for each head.")
@click.option("--paper-trials", default=20, help="As `--trials`, for the paper's method.")
@click.option("--first-seed", default=500_000, help="Lower seeds were used in development.")
@click.option("--threads", default=2, help="For learning.")
@click.option("--cache", type=click.Path(path_type=Path), help="A folder that keeps the models.")
def main(
    trials: int,
    hard_trials: int,
    replays: int,
    hours: int,
    paper_trials: int,
    first_seed: int,
    threads: int,
    cache: Path | None,
) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    cache = cache or Path(click.get_current_context().with_resource(TemporaryDirectory()))
    rooms = photographs.rooms(REPORT_ONLY, cache)
    rows, hard, nulls, timings, seeds = {}, {}, [], [], count(first_seed)
    jobs = [("learned", trials, rig) for rig in RIGS]
    jobs += [("paper", paper_trials, rig) for rig in PAPER_RIGS if paper_trials]
    for method, number, (face, camera, feedback) in jobs:
        title = f"`{method}`, {face}, {camera}, {feedback}"
        photographed = (method, camera) == ("learned", "fixed")
        skin = photographs.skin(face) if photographed else ""
        scene = SceneSettings(face=face, camera=camera, feedback=feedback, fps=FPS, skin_photo=skin)
        model = learn(scene, method, threads, cache)
        rows[title] = score(model, scene, number, seeds)
        click.echo(row(title, rows[title], COLUMNS + DETAILS), err=True)
        if photographed:
            for condition in HARD:
                name = f"{condition}, {face}"
                hard[name] = score_hard(model, scene, rooms, condition, hard_trials, seeds)
                click.echo(row(name, hard[name], COLUMNS[:4]), err=True)
            nulls.append(f"{face}: {replay_summary(model, scene, replays, hours, seeds)}")
        if (face, camera, feedback) in PAPER_RIGS:
            steps = " | ".join(f"{step_s(model, scene, size):.3f}" for size in SIZES)
            learning = "{wall:.0f} s ({cpu:.0f} s of CPU)".format(**model.quality)
            timings.append(f"| {title} | {learning} | {steps} |")

    print_table(rows, COLUMNS)
    print_table(rows, DETAILS)
    print_table(hard, COLUMNS[:4])
    print("", *nulls, sep="\n")
    print(f"\nOne step over the second that an expression takes (target {STEP_TARGET}):\n")
    print(f"| | Learning | {' | '.join(f'{width}x{height}' for width, height in SIZES)} |")
    print("|---" * (len(SIZES) + 2) + "|", *timings, sep="\n")


if __name__ == "__main__":
    main()
