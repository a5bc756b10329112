"""`selfsense reproduce`."""

import importlib
from pathlib import Path

import click
from rich.console import Console

from selfsense_ros.cli.options import PATH, force_option
from selfsense_ros.cli.progress import print_facts, progress_bars
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.outputs import output_folder, unused_path

EXPERIMENTS = ("agency", "permanence", "mirror", "peekaboo")


@click.command("reproduce")
@click.argument("name", type=click.Choice(EXPERIMENTS))
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="DIR",
    help="The folder for its figures.  [default: a new folder reproduce-NAME]",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the scenes.")
@force_option
def command(name: str, output: Path | None, seed: int, force: bool) -> None:
    """Rerun a published experiment in simulation, and print it beside the paper's figures."""
    experiment = importlib.import_module(f"selfsense_ros.experiments.{name}")
    output = output or unused_path(Path(f"reproduce-{name}"))
    if not force and output.is_dir() and any(output.iterdir()):
        raise SelfsenseError(f"{output} is not empty; choose another output, or use --force.")
    with output_folder(output, (), force) as staging, progress_bars() as progress:
        results = experiment.reproduce(staging, seed, progress)
    Console(highlight=False).print(*results, sep="\n")
    print_facts({"Figures": str(output)})
