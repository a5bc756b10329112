"""`selfsense learn`."""

import shlex
from pathlib import Path
from typing import Any, get_args

import click

from selfsense_ros import api
from selfsense_ros.cli import options
from selfsense_ros.cli.progress import print_facts, print_warnings, progress_bars
from selfsense_ros.core.body.quality import MASK_IOU
from selfsense_ros.core.model import Kind
from selfsense_ros.io.outputs import check_output
from selfsense_ros.report.facts import model_facts

SETTINGS: dict[Kind, Any] = {"body": api.BodyLearningSettings, "face": api.FaceLearningSettings}


@click.command("learn")
@click.argument("bags", metavar="[BAG]...", type=options.PATH, nargs=-1)
@click.option(
    "-o", "--output", type=options.PATH, metavar="MODEL", required=True, help="The file to write."
)
@click.option(
    "--kind",
    type=click.Choice(get_args(Kind)),
    default="body",
    show_default=True,
    help="A body model for `analyze`, or a face model for `recognize`.",
)
@click.option(
    "--from",
    "base",
    type=options.PATH,
    metavar="MODEL",
    help="Add the recordings to this model. With none, learn it again from the frames it holds.",
)
@click.option(
    "--hints",
    type=options.PATH,
    metavar="FILE",
    help="Clicks on what is the robot and what is not, as `selfsense review` saves them.",
)
@options.settings_options(*SETTINGS.values())
@options.config_option
@options.image_option
@options.joints_option
@options.episodes_option
@click.option(
    "--joint-names",
    type=options.split_names,
    metavar="A,B,...",
    multiple=True,
    help="The joints to learn from.  [default: all that move in view]",
)
@options.force_option
def command(
    bags: tuple[Path, ...],
    output: Path,
    kind: Kind,
    base: Path | None,
    hints: Path | None,
    config: Path | None,
    image: str | None,
    joints: tuple[str, ...],
    episodes: set[int] | None,
    joint_names: tuple[list[str], ...],
    force: bool,
    **chosen: Any,
) -> None:
    """Learn one model from recordings of a robot moving in view of its camera.

    Prints how good it is on frames held aside.
    """
    if not bags and not base:
        raise click.UsageError("Give a recording, or a model with --from.")
    if output.is_dir():
        raise api.SelfsenseError(f"{output} is a folder; give the name of a model file.")
    check_output(output, force, inputs=[*bags, *filter(None, [hints])])
    for name, value in chosen.items():
        if value is not None and name not in SETTINGS[kind].model_fields:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to --kind {kind}.")
    settings = options.chosen_settings(SETTINGS[kind], chosen, config)
    recordings = [api.Recording(bag, image, joints, episodes) for bag in bags]
    names = list(dict.fromkeys(name for group in joint_names for name in group))
    with progress_bars() as progress:
        model = api.learn(
            *recordings,
            settings=settings,
            joint_names=names,
            progress=progress,
            warn=lambda warning: print_warnings([warning]),
            base=api.load_model(base, "body") if base else None,
            hints=hints,
        )
    api.save_model(model, output, force)
    facts = model_facts(model) | {"Saved": str(output)}
    if MASK_IOU in model.quality:
        facts["Review"] = f"selfsense review {shlex.quote(str(output))} -o review.html"
    print_facts(facts)
