"""`selfsense check`."""

from pathlib import Path

import click

from selfsense_ros.cli.main import printable
from selfsense_ros.cli.options import PATH
from selfsense_ros.cli.progress import progress_bars
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.environment import require_ros
from selfsense_ros.nodes.graph import NAMESPACE

COLOURS = {"ok": "green", "note": "yellow", "mend": "red"}


@click.command("check")
@click.option("--image", metavar="TOPIC", help="The camera's topic, where there are several.")
@click.option("--joints", metavar="TOPIC", help="The joint state topic, where there are several.")
@click.option("--command", "controller", metavar="TOPIC", help="The controller's trajectory topic.")
@click.option("--params-file", type=PATH, metavar="YAML", help="The babbler's ranges, to check.")
@click.option(
    "--namespace", default=NAMESPACE, show_default=True, help="Whose section of that file to read."
)
@click.option(
    "--seconds",
    type=click.FloatRange(1, 300),
    default=25.0,
    show_default=True,
    help="How long to listen.",
)
def command(
    image: str | None,
    joints: str | None,
    controller: str | None,
    params_file: Path | None,
    namespace: str,
    seconds: float,
) -> None:
    """Check a live robot's topics before a first run. Moves nothing.

    To check that the body is in view, jog the robot while this listens.
    """
    require_ros()
    from selfsense_ros.check.listener import babbler_ranges, check_robot

    ranges = babbler_ranges(params_file, namespace) if params_file else []
    with progress_bars() as progress:
        findings = check_robot((image, joints, controller), ranges, seconds, progress)
    for finding in findings:
        level = click.style(f"{finding.level:<4}", fg=COLOURS[finding.level])
        click.echo(f"{level}  {finding.subject:<7}  {printable(finding.text)}")
    if any(finding.level == "mend" for finding in findings):
        raise SelfsenseError("The robot is not ready; see the lines marked `mend`.")
