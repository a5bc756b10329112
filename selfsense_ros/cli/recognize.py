"""`selfsense recognize`."""

import json
from pathlib import Path
from typing import Any

import click

from selfsense_ros.cli import options
from selfsense_ros.cli.progress import print_facts, print_warnings, progress_bars
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.mirror.body.mirror_test import BodyMirrorTest
from selfsense_ros.core.mirror.settings import BodyMirrorSettings, MirrorTestSettings
from selfsense_ros.io.model_file import load_model
from selfsense_ros.io.outputs import check_output, output_folder
from selfsense_ros.io.recording import Recording
from selfsense_ros.report.facts import model_facts, recording_facts, split_health
from selfsense_ros.report.mirror import MirrorReport


@click.command("recognize")
@click.argument("bag", type=options.PATH)
@click.option(
    "--model", type=options.PATH, help="A face's model. Without one, the whole body is tested."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", help="A folder to write report.html in."
)
@options.settings_options(MirrorTestSettings, BodyMirrorSettings)
@options.image_option
@options.joints_option
@options.episodes_option
@options.force_option
def command(
    bag: Path,
    model: Path | None,
    as_json: bool,
    output: Path | None,
    image: str | None,
    joints: tuple[str, ...],
    episodes: set[int] | None,
    force: bool,
    **chosen: Any,
) -> None:
    """Tell whether the face or the body in BAG is the robot's mirror image.

    Prints the verdict that stands at the end: self, twin, other or undecided. Each exits with 0.
    """
    test: MirrorTest | BodyMirrorTest
    if model:
        face = load_model(model, "face")
        test = MirrorTest(face, options.chosen_settings(MirrorTestSettings, chosen))
        unit, sections = "expression", {"Model": model_facts(face)}
    else:
        test = BodyMirrorTest(options.chosen_settings(BodyMirrorSettings, chosen))
        unit, sections = "gesture", {}
    recording = Recording(bag, image, joints, episodes)
    if output:
        check_output(output / "report.html", force)
    report = MirrorReport(unit)
    with progress_bars() as progress:
        for result in test.run(recording.read(progress)):
            report.add(result)
    warnings = [*recording.warnings(), *split_health(test.synchronizer.health())[1]]
    print_warnings(warnings)
    if output:
        sections = {"Recording": recording_facts(recording), **sections}
        with output_folder(output, ["report.html"], force) as staging:
            report.write(staging / "report.html", bag.name, test.conclusion, sections, warnings)

    end = test.conclusion
    if as_json:
        click.echo(json.dumps(end.summary()))
        return
    facts = {"Verdict": end.verdict, "Reason": end.reason}
    if end.confidence:
        facts["Confidence in self"] = end.confidence
    facts[f"{unit.title()}s"] = str(end.expressions)
    print_facts(facts | ({"Report": str(output / "report.html")} if output else {}))
