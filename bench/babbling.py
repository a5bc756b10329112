"""How long each babbling strategy needs to reach the same mask IoU, as Markdown."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import click
import numpy as np
from _tables import Table

from selfsense_ros.core.babbling.babbler import Babbler
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame, JointSample, Sample
from selfsense_ros.experiments.scoring import fixtures
from selfsense_ros.sim.robot import START_NS, Truth
from selfsense_ros.sim.scenes import joint_ranges, open_scene
from selfsense_ros.sim.settings import SceneSettings

STRATEGIES = ("coverage", "paper")
SECONDS = (15, 30, 60, 120)
TEST_S = 30
FPS = 10


def babble(scene: str, seed: int, strategy: str, seconds: float, test: bool = False) -> Iterator:
    """As the live graph does it, with the motion grid fed back to the babbler."""
    options = SceneSettings(fps=FPS, take=int(test), truth="body" if test else "none")
    robot, detector = open_scene(scene, seed, options), MotionDetector()
    settings = {"strategy": strategy, "seed": 2 * seed + test, "until_covered": False, "hold_s": 0}
    babbler = Babbler(joint_ranges(robot), BabblingSettings.model_validate(settings))
    for time_ns in (robot.time_ns - SECOND_NS, robot.time_ns):  # It starts only once still.
        babbler.add(JointSample(0, time_ns, robot.joint_names, robot.pose))
    babbler.start(robot.time_ns)
    for _ in range(round(seconds * FPS)):
        if command := babbler.tick(robot.time_ns):
            robot.command(command)
            yield command
        for sample in robot.advance():
            if not isinstance(sample, Truth):
                babbler.add(detector.step(sample) if isinstance(sample, Frame) else sample)
            yield sample


def mask_iou(
    learning: Sequence[Sample], seconds: float, test: Sequence[Sample | Truth], effort: float
) -> float:
    builder = DatasetBuilder()
    for sample in takewhile(lambda each: each.received_ns <= START_NS + seconds * 1e9, learning):
        builder.add(sample)
    try:
        monitor = BodyMonitor(learn_body(builder, BodyLearningSettings(effort=effort)))
    except NothingToLearnError:
        return 0.0
    results = monitor.run(each for each in test if not isinstance(each, Truth))
    masks = np.array([result.self_mask > 0 for result in results])
    truths = [each for each in test if isinstance(each, Truth)]
    bodies = np.array([truth.pictures["body"] > 0 for truth in truths])
    learnable = ~fixtures(truths)
    return (masks & bodies & learnable).sum() / ((masks | bodies) & learnable).sum()


def time_to_reach(goal: float, ious: Sequence[float]) -> float:
    """Interpolated in log time, between the last miss and the first of unbroken successes."""
    lasting = np.minimum.accumulate(ious[::-1])[::-1]
    return float(np.exp(np.interp(goal, lasting + np.arange(len(ious)) * 1e-9, np.log(SECONDS))))


@click.command(help=__doc__)
@click.option("--scene", "scenes", multiple=True, default=("arm6",))
@click.option("--seed", default=41)
@click.option("--effort", default=1.0, help="Of each of the eight learning runs a scene needs.")
def main(scenes: Sequence[str], seed: int, effort: float) -> None:
    columns = {f"{seconds} s": "{:.3f}" for seconds in SECONDS} | {"same IoU after": "{:.0f} s"}
    table = Table("Scene, strategy", columns)
    for scene in scenes:
        # Straight lines between uniformly drawn poses favour neither strategy.
        test = list(babble(scene, seed, "expressions", TEST_S, test=True))
        ious = {}
        for strategy in STRATEGIES:
            learning = list(babble(scene, seed, strategy, SECONDS[-1]))
            ious[strategy] = [mask_iou(learning, seconds, test, effort) for seconds in SECONDS]
        goal = min(curve[-1] for curve in ious.values())
        for strategy, curve in ious.items():
            figures = *curve, time_to_reach(goal, curve)
            table.add(f"{scene}, {strategy}", dict(zip(columns, figures, strict=True)))


if __name__ == "__main__":
    main()
