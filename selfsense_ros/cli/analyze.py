"""`selfsense analyze`."""

from pathlib import Path
from typing import Any, get_args

import click

from selfsense_ros import api
from selfsense_ros.cli.options import (
    PATH,
    chosen_settings,
    episodes_option,
    force_option,
    image_option,
    joints_option,
    settings_options,
)
from selfsense_ros.cli.progress import print_facts, print_warnings, progress_bars
from selfsense_ros.report.result_bag import Images


@click.command("analyze")
@click.argument("bag", type=PATH)
@click.option("--model", type=PATH, required=True, help="A body model from `selfsense learn`.")
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", required=True, help="The folder for the results."
)
@click.option(
    "--images",
    type=click.Choice(get_args(Images)),
    default="auto",
    show_default=True,
    help="How bag/ stores images; auto is raw up to 2 GB, but JPEG for pictures that came "
    "compressed.",
)
@settings_options(api.AttenuationSettings, api.CommandSettings)
@click.option("--depth", metavar="TOPIC", help="Cut the robot out of this depth image or cloud.")
@settings_options(api.DepthSettings)
@image_option
@joints_option
@episodes_option
@force_option
def command(
    bag: Path,
    model: Path,
    output: Path,
    images: Images,
    depth: str | None,
    image: str | None,
    joints: tuple[str, ...],
    episodes: set[int] | None,
    force: bool,
    topic_only: bool | None,
    **options: Any,
) -> None:
    """Tell the robot's own motion from others' in BAG, a bag or a LeRobot data set.

    Writes frames.csv, bag/ and report.html.
    """
    for_depth = {name: options.pop(name) for name in api.DepthSettings.model_fields}
    settings = chosen_settings(api.AttenuationSettings, options)
    commands = api.CommandSettings(topic_only=bool(topic_only))
    body = api.load_model(model, "body")
    recording = api.Recording(bag, image, joints, episodes)
    with progress_bars() as progress:
        summary = api.analyze(
            recording,
            body,
            output,
            images=images,
            settings=settings,
            depth=depth,
            depth_settings=chosen_settings(api.DepthSettings, for_depth),
            commands=commands,
            force=force,
            progress=progress,
        )
    print_warnings(summary.warnings)
    facts = {
        "Frames": f"{summary.frames}, {summary.known_share:.1%} judged",
        "External events": f"{len(summary.events)}, in {summary.external_share:.1%} of frames",
        "Something present": f"in {summary.present_share:.1%} of frames",
    }
    if summary.surprises:
        facts["Surprises"] = str(len(summary.surprises))
    print_facts(facts | {"Report": str(output / "report.html")})
