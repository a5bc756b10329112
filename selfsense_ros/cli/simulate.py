"""`selfsense simulate`: record a built-in scene."""

from pathlib import Path
from typing import Any

import click

from selfsense_ros.cli.options import (
    PATH,
    chosen_settings,
    config_option,
    force_option,
    settings_options,
)
from selfsense_ros.cli.progress import print_facts, progress_bars
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.outputs import free_bytes
from selfsense_ros.sim.robot import START_NS, Truth
from selfsense_ros.sim.scenes import SCENES, open_scene, record
from selfsense_ros.sim.settings import SceneSettings
from selfsense_ros.sim.truth_bag import write_truth

LONGEST_S = 3600
BYTES_PER_PIXEL = {"none": 3, "body": 3.1, "all": 5}


@click.command("simulate", epilog=f"Scenes: {', '.join(SCENES)}.")
@click.argument("scene", type=click.Choice(list(SCENES)), metavar="SCENE")
@click.option("-o", "--output", type=PATH, required=True, metavar="BAG", help="The new bag.")
@click.option(
    "--seconds",
    type=click.IntRange(1, LONGEST_S),
    default=120,
    show_default=True,
    help="How long the robot babbles.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Chooses the robot and its room.",
)
@settings_options(SceneSettings, exclude=("truth",))
@click.option(
    "--truth",
    type=click.Choice(list(BYTES_PER_PIXEL)),
    default="all",
    show_default=True,
    help=SceneSettings.model_fields["truth"].description,
)
@config_option
@force_option
def command(
    scene: str,
    output: Path,
    seconds: int,
    seed: int,
    config: Path | None,
    force: bool,
    **options: Any,
) -> None:
    """Record a built-in robot babbling, with its commands and the ground truth."""
    settings = chosen_settings(SceneSettings, options, config)
    frames = round(seconds * settings.fps)
    with BagWriter(output, force) as bag, progress_bars() as progress:
        needed = frames * settings.width * settings.height * BYTES_PER_PIXEL[settings.truth]
        if needed > free_bytes(output.parent):
            raise SelfsenseError(
                f"The bag needs {needed / 1e9:.1f} GB and would not fit; record fewer --seconds."
            )
        robot = open_scene(scene, seed, settings)
        for sample in record(robot, seconds, seed):
            if isinstance(sample, Truth):
                write_truth(bag, sample)
            else:
                bag.write_sample(sample)
            progress("Simulating", (robot.time_ns - START_NS) / 1e9 / seconds)
    print_facts(
        {
            "Bag": str(output),
            "Frames": f"{frames} at {settings.width}x{settings.height}, {settings.fps:g} fps",
            "Moving joints": ", ".join(robot.ranges),
        }
    )
