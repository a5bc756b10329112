"""`selfsense export`."""

from pathlib import Path
from typing import get_args

import click

from selfsense_ros import api
from selfsense_ros.cli import options
from selfsense_ros.cli.progress import print_facts, print_warnings, progress_bars
from selfsense_ros.export.formats import Format


@click.command("export")
@click.argument("source", metavar="INPUT", type=options.PATH)
@click.option("--model", type=options.PATH, required=True, help="A body model.")
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", required=True, help="The folder to fill."
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(get_args(Format)),
    default="png",
    show_default=True,
    help="A file for each frame, a video for each episode, or a copy of the data set.",
)
@click.option("--jobs", type=click.IntRange(1), help="Episodes at once.  [default: one a core]")
@options.image_option
@options.joints_option
@options.episodes_option
@click.option("--force", is_flag=True, help="Replace episodes that were exported otherwise.")
def command(
    source: Path,
    model: Path,
    output: Path,
    format_: Format,
    jobs: int | None,
    image: str | None,
    joints: tuple[str, ...],
    episodes: set[int] | None,
    force: bool,
) -> None:
    """Write masks and robot-free frames for INPUT, a bag or a LeRobot data set.

    Run again, it carries on with the episodes that are left. Jobs with different --episodes may
    share one DIR.
    """
    body = api.load_model(model, "body")
    recording = api.Recording(source, image, joints, episodes)
    with progress_bars() as progress:
        summary = api.export(
            recording, body, output, format=format_, jobs=jobs, force=force, progress=progress
        )
    print_warnings(summary.warnings)
    resumed = f", {summary.resumed} of them from an earlier run" * bool(summary.resumed)
    facts = {"Episodes": f"{summary.episodes}{resumed}", "Frames": str(summary.frames)}
    print_facts(facts | {"Output": str(output)})
