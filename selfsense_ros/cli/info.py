"""`selfsense info`."""

from pathlib import Path

import click

from selfsense_ros.cli.options import image_option, joints_option
from selfsense_ros.cli.progress import print_facts, print_warnings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.model_file import load_model, looks_like_model
from selfsense_ros.io.recording import Recording
from selfsense_ros.report.facts import model_facts, recording_facts


@click.command("info")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@image_option
@joints_option
def command(path: Path, image: str | None, joints: tuple[str, ...]) -> None:
    """Describe the bag or the model at PATH."""
    if looks_like_model(path):
        model = load_model(path)
        thresholds = {f"thresholds.{name}": f"{x:.4g}" for name, x in model.thresholds.items()}
        settings = {f"settings.{name}": str(value) for name, value in model.settings.items()}
        print_facts(model_facts(model) | thresholds | settings)
        return

    bag = Bag(path)
    facts = {"Length": f"{bag.duration_s:.1f} s"}
    for topic in bag.topics:
        rate = f", {topic.count / bag.duration_s:.1f} Hz" if bag.duration_s > 0.001 else ""
        facts[topic.name] = f"{topic.type_name}, {topic.count} messages{rate}"
    warnings = []
    try:
        facts |= _input_facts(Recording(bag, image, joints))
    except SelfsenseError as error:
        warnings.append(str(error))
    print_facts(facts)
    print_warnings(bag.warnings() + warnings)


def _input_facts(recording: Recording) -> dict[str, str]:
    """What `learn` and `analyze` would use."""
    height, width = next(x for x in recording if isinstance(x, Frame)).image.shape[:2]
    return recording_facts(recording) | {
        "Image size": f"{width}x{height}",
        "Joints": ", ".join(recording.joint_names()),
    }
