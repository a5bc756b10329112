"""The mirror test of a face, on both heads, in rooms that were not tuned on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import _photographs as photographs
import click
import cv2
import numpy as np
from _real import REPORT_ONLY, TUNING
from _replays import score_replays
from _tables import Table
from threadpoolctl import threadpool_limits

from selfsense_ros.core.face.dataset import MOST_EXPRESSIONS
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.experiments.mirror_trials import first_verdict, sense, trial
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

FACES = ("zeno", "boxy")
RIGS = {
    "learned": (("fixed", "measured"), ("head", "commanded")),
    "paper": (("head", "commanded"),),
}
REAL_LOOK = {"shadows": True, "blur_px": 0.8, "jpeg_quality": 60}
HARD = {
    "Rolled 30°": {"roll_deg": 30},
    "Slanted 40°": {"slant_deg": 40},
    "Glare": {"glare": 0.6},
    "Hand-held": {"hand_held": True},
    "Stranger beside": {"beside": "stranger"},
    "Twin beside": {"beside": "twin"},
    "20° aside": {"aside_deg": 20},
}
MOVING, STILL = ("stranger", "contrary", "mimic", "replay"), ("photograph", "nobody")
FPS = 5
MARK_EXPRESSIONS = 7
DELAYS_S = (0.25, 0.55)
EVERY_IN_FULL = 10
TIMED_SIZE = {"width": 1280, "height": 720, "fps": 30}
FIRST_REPORT_SEED = 700_000

Scores = defaultdict[str, list[float]]
SHARE, COUNT = "{:.0%}", "{:.0f}"
COLUMNS = {
    "mirror: `self`": SHARE,
    "median expressions": "{:g}",
    "twin: `twin`": SHARE,
    "wrong `self`": COUNT,
    "moving: `other`": "{:.1%}",
    "mark found": SHARE,
    "false mark": SHARE,
}


def learn(scene: SceneSettings, method: str, cache: Path) -> Model:
    path = cache / f"{scene.face}-{scene.camera}-{scene.feedback}-{method}.model"
    if not path.exists():
        samples = list(sense(open_scene("face", 0, scene), 0, MOST_EXPRESSIONS))
        start_s = time.process_time()
        save_model(learn_face(samples, FaceLearningSettings(method=method, threads=1)), path)
        click.echo(f"{path.stem}: learned in {time.process_time() - start_s:.0f} s", err=True)
    return load_model(path)


def score(
    scores: Scores, model: Model, scene: SceneSettings, trials: int, seeds: Iterator[int]
) -> None:
    """A trial stops at its first verdict, but every tenth is also followed to its end."""
    for partner in ("mirror", "twin", *MOVING, *STILL):
        right = {"mirror": "self", "twin": "twin"}.get(partner, "other")
        for number, seed in enumerate(islice(seeds, trials // 5 if partner in STILL else trials)):
            results = trial(model, scene, seed, partner=partner)
            first = first_verdict(results)
            later = list(results) if number % EVERY_IN_FULL == 0 else []
            if later:
                scores["right at the end"].append(later[-1].verdict == right)
            if partner not in STILL:
                name = "moving" if partner in MOVING else partner
                scores[f"{name}: `{right}`"].append(first.verdict == right)
                if first.verdict != right:
                    click.echo(f"{partner}, seed {seed}: {first.summary()}", err=True)
            if partner == "mirror":
                scores["median expressions"].append(first.expressions)
            else:
                scores["wrong `self`"].append("self" in [each.verdict for each in (first, *later)])
    for delay_s, _ in product(DELAYS_S, range(trials // 5)):
        first = first_verdict(trial(model, scene, next(seeds), partner_delay_s=delay_s))
        scores[f"{delay_s} s late: `self`"].append(first.verdict == "self")
    if model.method == "learned":
        for name, marked in (("mark found", True), ("false mark", False)):
            scores[name] += [finds_mark(model, scene, s, marked) for s in islice(seeds, trials)]


def finds_mark(model: Model, scene: SceneSettings, seed: int, marked: bool) -> bool:
    """On a marked face, the first find must lie mostly on the mark."""
    robot = open_scene("face", seed, scene.model_copy(update={"marked": marked}))
    results = MirrorTest(model).run(sense(robot, seed, MARK_EXPRESSIONS))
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
    """Angles go either way."""
    scores: Scores = defaultdict(list)
    for partner, right in (("mirror", "self"), ("twin", "twin")):
        for seed in islice(seeds, trials):
            changes = {
                name: value * (-1) ** seed if name in ("roll_deg", "aside_deg") else value
                for name, value in HARD[condition].items()
            }
            changes |= REAL_LOOK | {"room_photo": rooms[seed // 2 % len(rooms)]}
            first = first_verdict(trial(model, scene, seed, partner=partner, **changes))
            scores[f"{scene.face} `{right}`"].append(first.verdict == right)
            scores[f"{scene.face} median expressions"].append(first.expressions)
            scores[f"{scene.face} wrong `self`"].append(first.verdict == "self" != right)
            if first.verdict != right:
                click.echo(f"{partner}, seed {seed}: {first.summary()}", err=True)
    return scores


def step_s(model: Model, scene: SceneSettings) -> float:
    """Processor time for each expression, with all of its frames and its joint states."""
    samples = list(sense(open_scene("face", 999, scene.model_copy(update=TIMED_SIZE)), 999, 8))
    test, start_s = MirrorTest(model), time.process_time()
    steps = len(list(test.run(samples)))
    return (time.process_time() - start_s) / steps


def summary(scores: Scores) -> dict[str, float]:
    def pool(name: str) -> Callable[[list[float]], Any]:
        return np.median if "median" in name else sum if "wrong" in name else np.mean

    return {name: float(pool(name)(values)) for name, values in scores.items() if values}


@click.command()
@click.option("--method", type=click.Choice(list(RIGS)), default="learned")
@click.option("--trials", default=20, help="For each partner and rig. A head has two rigs.")
@click.option("--hard-trials", default=100, help="Of mirror and twin, for each condition and head.")
@click.option("--replays", default=5000, help="For each head.")
@click.option("--hours", default=10, help="Of one unbroken replay, for each head.")
@click.option("--first-seed", default=FIRST_REPORT_SEED, help="Lower seeds are for development.")
@click.option("--cache", type=click.Path(path_type=Path), help="A folder that keeps the models.")
def main(
    method: str,
    trials: int,
    hard_trials: int,
    replays: int,
    hours: int,
    first_seed: int,
    cache: Path | None,
) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    cache = cache or Path(click.get_current_context().with_resource(TemporaryDirectory()))
    rooms = photographs.rooms(REPORT_ONLY if first_seed >= FIRST_REPORT_SEED else TUNING, cache)
    seeds, photographed = count(first_seed), []

    table = Table("Head", COLUMNS)
    least = {"mirror: `self`": 0.99, "twin: `twin`": 0.95, "moving: `other`": 0.99}
    most = {"median expressions": 3, "wrong `self`": 0, "false mark": 0.01}
    table.targets(least | {"mark found": 0.95}, most)
    for face in FACES:
        scores: Scores = defaultdict(list)
        for camera, feedback in RIGS[method]:
            skin = photographs.skin(face) if camera == "fixed" else ""
            rig = {"camera": camera, "feedback": feedback, "skin_photo": skin}
            scene = SceneSettings(face=face, fps=FPS, **rig)
            model = learn(scene, method, cache)
            score(scores, model, scene, trials, seeds)
            photographed += [(model, scene)] * bool(skin)
        table.add(face, summary(scores) | {"seconds a step": step_s(model, scene)})
    if not photographed:
        return

    targets = {f"{face} `{v}`": x for face in FACES for v, x in (("self", 0.98), ("twin", 0.95))}
    table = Table("Condition", dict.fromkeys(targets, SHARE))
    table.targets(targets)
    for condition, changes in HARD.items():
        number, figures = hard_trials // 4 if "aside_deg" in changes else hard_trials, {}
        for model, scene in photographed:
            figures |= summary(score_hard(model, scene, rooms, condition, number, seeds))
        table.add(condition, figures)

    table = Table("`self` to", dict.fromkeys(("replays", "one motor reversed"), "{}"))
    for model, scene in photographed:
        table.add(scene.face, score_replays(model, scene, replays, hours, seeds))


if __name__ == "__main__":
    main()
