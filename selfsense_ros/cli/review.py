"""`selfsense review`."""

from pathlib import Path

import click

from selfsense_ros.cli import options
from selfsense_ros.cli.progress import print_facts, progress_bars
from selfsense_ros.io.model_file import load_model
from selfsense_ros.io.outputs import atomic_output, check_output
from selfsense_ros.report.review import write_review


@click.command("review")
@click.argument("model", type=options.PATH)
@click.option(
    "-o", "--output", type=options.PATH, metavar="PAGE", required=True, help="The page to write."
)
@options.force_option
def command(model: Path, output: Path, force: bool) -> None:
    """Write a web page that shows MODEL's mask on its own frames.

    Clicks on it save a hints file, with which `learn --from MODEL --hints` corrects the model.
    """
    check_output(output, force, inputs=[model])
    with progress_bars() as progress, atomic_output(output, force) as staged:
        write_review(load_model(model, "body"), model, staged, progress)
    print_facts({"Open in a browser": str(output)})
