"""The cost of a frame, of learning, of analysis and of `--help`, each beside its yardstick.

Run it on a quiet machine. The 26-joint robot is the 7-joint arm with 19 more joints that move out
of view, as on a humanoid.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import click
import cv2
import numpy as np
from _tables import Table
from threadpoolctl import threadpool_limits

from selfsense_ros import api
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.sim.chance import Wander, generator
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings

ROBOTS = {
    "2 joints": ("nao", 0),
    "7 joints": ("arm7", 0),
    "26 joints": ("arm7", 19),
    "head turning": ("nao-head", 0),
}
"""The scene, and how many unseen joints are added."""
RECORDED_ROBOT = "26 joints"
SIZES = {(320, 240): [(320, 240), (640, 480)], (424, 240): [(1280, 720)]}
"""The size that a model learns at, and the sizes of that shape at which it is timed."""
FPS = 30
LEARNING_S, WARM_UP_S, TIMED_S, ANALYSED_S = 120.0, 2, 5, 30
COMMAND = [sys.executable, "-m", "selfsense_ros.cli"]
MODELS_OPTION = click.option(
    "--models",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep models here, and reuse those that are here.",
)


def recording(robot, seed, seconds, size, **options):
    scene, unseen = ROBOTS[robot]
    names = tuple(f"unseen_{number}" for number in range(unseen))
    wander = Wander(generator("unseen", seed, options.get("take", 0)), unseen, 4.0)
    settings = SceneSettings(width=size[0], height=size[1], **options)
    for sample in record(open_scene(scene, seed, settings), seconds, seed):
        if isinstance(sample, api.JointSample):
            positions = [*sample.positions, *0.5 * wander(sample.stamp_ns / 1e9)]
            sample = replace(sample, names=sample.names + names, positions=np.array(positions))
        yield sample


def timed(action, *arguments, **options):
    started = perf_counter()
    result = action(*arguments, **options)
    return perf_counter() - started, result


def process_s(*command):
    return timed(subprocess.run, list(map(str, command)), check=True, capture_output=True)[0]


def learn(samples, settings):
    builder = DatasetBuilder()
    for sample in samples:
        builder.add(sample)
    return learn_body(builder, settings)


def model_of(robot, seed, size, settings, folder, seconds=LEARNING_S):
    """From the `folder`, if it has it. A wide picture is slow to render, and gets half the time."""
    seconds = seconds if size == (320, 240) else seconds / 2
    path = folder and folder / f"{robot}-{seed}-{size[0]}-{seconds:g}.{settings.method}.model"
    if path and path.exists():
        return api.load_model(path)
    model = learn(recording(robot, seed, seconds, size), settings)
    if path:
        folder.mkdir(parents=True, exist_ok=True)
        api.save_model(model, path)
    return model


def frame_costs_s(model, samples):
    """Mean seconds a frame, joint states included, for selfsense and for MOG2, taken in turns."""
    results, subtractor = api.BodyMonitor(model).run(samples), cv2.createBackgroundSubtractorMOG2()
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        costs_s = [
            (timed(next, results)[0], timed(subtractor.apply, sample.image)[0])
            for sample in samples
            if isinstance(sample, api.Frame)
        ]
    cv2.setNumThreads(threads)
    return np.mean(costs_s[WARM_UP_S * FPS :], axis=0)


def frame_figures(robot, seed, seconds, settings, models):
    """At each size, the ratio to MOG2 and the milliseconds of both."""
    figures = {}
    for learning_size, sizes in SIZES.items():
        model = model_of(robot, seed, learning_size, settings, models, seconds)
        for size in sizes:
            options = {"take": 1, "fps": FPS, "visitors": 0.5}
            samples = list(recording(robot, seed, WARM_UP_S + TIMED_S, size, **options))
            ours_s, mog2_s = frame_costs_s(model, samples)
            figures[size_name(size)] = ours_s / mog2_s
            figures[f"ms at {size[0]}"] = 1000 * ours_s
            figures[f"MOG2's ms at {size[0]}"] = 1000 * mog2_s
    return figures


def size_name(size):
    return f"{size[0]}\N{MULTIPLICATION SIGN}{size[1]}"


def bag_rows(folder, seed, seconds, settings):
    lesson, trial, model = folder / "lesson", folder / "trial", folder / "body.model"
    trial_s = min(ANALYSED_S, seconds / 4)
    recordings = {
        lesson: recording(RECORDED_ROBOT, seed, seconds, (320, 240)),
        trial: recording(RECORDED_ROBOT, seed, trial_s, (640, 480), take=1, fps=FPS, visitors=0.3),
    }
    for path, samples in recordings.items():
        with BagWriter(path) as bag:
            for sample in samples:
                bag.write_sample(sample)

    spent_s = process_s(*COMMAND, "learn", lesson, "-o", model, "--method", settings.method)
    yield "selfsense learn", spent_s, seconds, 0.6
    spent_s, learned = timed(api.learn, lesson, settings=settings)
    yield "api.learn", spent_s, seconds, 0.6
    spent_s = process_s(*COMMAND, "analyze", trial, "--model", model, "-o", folder / "results")
    yield "selfsense analyze", spent_s, trial_s, 0.2
    spent_s, _ = timed(api.analyze, trial, learned, folder / "results", force=True)
    yield "api.analyze", spent_s, trial_s, 0.2


def help_row():
    help_s = min(process_s(*COMMAND, "--help") for _ in range(3))
    torch_s = min(process_s(sys.executable, "-c", "import torch") for _ in range(2))
    return "selfsense --help", help_s, torch_s, 0.2


@click.command(help=__doc__)
@click.option("--method", default="learned", show_default=True)
@click.option("--seed", default=101, show_default=True, help="Of the robots and rooms.")
@click.option("--seconds", default=LEARNING_S, show_default=True, help="Of the recording to learn.")
@click.option(
    "--robot", "robots", type=click.Choice(list(ROBOTS)), multiple=True, default=list(ROBOTS)
)
@MODELS_OPTION
def main(method, seed, seconds, robots, models):
    settings = api.BodyLearningSettings(method=method)
    names = [size_name(size) for sizes in SIZES.values() for size in sizes]
    table = Table("Frame / MOG2", dict.fromkeys(names, "{:.2f}") | {"ms at 640": "{:.1f}"})
    table.targets(most=dict(zip(names, (1, 0.5, 0.5), strict=True)))
    for robot in robots:
        if robot == "head turning":
            table.targets(most=dict.fromkeys(names, 1))
        table.add(robot, frame_figures(robot, seed, seconds, settings, models))

    with tempfile.TemporaryDirectory() as folder:
        rows = [*bag_rows(Path(folder), seed, seconds, settings), help_row()]
    table = Table("Command", {"time": "{:.2f} s", "ratio": "{:.2f}", "target": "≤{}"})
    for what, ours_s, theirs_s, target in rows:
        figures = {"time": ours_s, "ratio": ours_s / theirs_s, "target": target}
        table.add(f"`{what}`", figures, most={"ratio": target})


if __name__ == "__main__":
    main()
