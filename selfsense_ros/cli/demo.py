"""`selfsense demo`."""

import importlib
import os
import random
from pathlib import Path

import click

from selfsense_ros.cli.options import PATH, force_option
from selfsense_ros.io.outputs import output_folder, unused_path
from selfsense_ros.nodes.environment import isolate, require_ros

DEMOS = {"nao": "demo_body", "face": "demo_face", "mirror": "demo_mirror"}
SPARE_DOMAINS = range(215, 233)
"""Clear of both Linux's ephemeral ports and the domains 0 to 101 that people use."""


@click.command("demo")
@click.argument("robot", type=click.Choice(list(DEMOS)), default="nao")
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="DIR",
    help="The folder for the report and the model.  [default: selfsense-demo, numbered if taken]",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the room."
)
@force_option
def command(robot: str, output: Path | None, seed: int, force: bool) -> None:
    """Run the live graph on a built-in robot, out of reach of real ones, and write a report."""
    require_ros()
    own_domain = os.environ.get("ROS_DOMAIN_ID")
    isolate(random.choice([domain for domain in SPARE_DOMAINS if str(domain) != own_domain]))
    demo = importlib.import_module(f"selfsense_ros.cli.{DEMOS[robot]}")
    output = output or unused_path(Path("selfsense-demo"))
    files = ["report.html", *[f"{robot}.model"] * (robot != "mirror")]
    with output_folder(output, files, force) as staging:
        demo.run(staging, seed)
    click.echo(f"Report: {output / 'report.html'}")
