"""`selfsense info`."""

from pathlib import Path

import click

from selfsense_ros.cli.options import episodes_option, image_option, joints_option
from selfsense_ros.cli.progress import print_facts, print_warnings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.lerobot.data_set import DataSet, number_ranges
from selfsense_ros.io.model_file import load_model, looks_like_model
from selfsense_ros.io.recording import Recording, open_source
from selfsense_ros.report.facts import model_facts, recording_facts


@click.command("info")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@image_option
@joints_option
@episodes_option
def command(
    path: Path, image: str | None, joints: tuple[str, ...], episodes: set[int] | None
) -> None:
    """Describe the bag, LeRobot data set or model at PATH."""
    if looks_like_model(path):
        model = load_model(path)
        thresholds = {f"thresholds.{name}": f"{x:.4g}" for name, x in model.thresholds.items()}
        settings = {f"settings.{name}": str(value) for name, value in model.settings.items()}
        print_facts(model_facts(model) | thresholds | settings)
        return

    source = open_source(path, episodes)
    facts = {"Length": f"{source.duration_s:.1f} s"}
    facts |= _bag_facts(source) if isinstance(source, Bag) else _data_set_facts(source)
    try:
        recording = Recording(source, image, joints)
        facts |= _input_facts(recording)
        warnings = recording.warnings()
    except SelfsenseError as error:
        warnings = [*source.warnings(), str(error)]
    print_facts(facts)
    print_warnings(warnings)


def _bag_facts(bag: Bag) -> dict[str, str]:
    facts = {}
    for topic in bag.topics:
        rate = f", {topic.count / bag.duration_s:.1f} Hz" if bag.duration_s > 0.001 else ""
        facts[topic.name] = f"{topic.type_name}, {topic.count} messages{rate}"
    return facts


def _data_set_facts(data_set: DataSet) -> dict[str, str]:
    info, numbers = data_set.info, [episode.number for episode in data_set.episodes]
    return {
        "Data set": f"LeRobot {info.codebase_version}, {info.fps:g} fps",
        "Episodes": f"{len(numbers)} of {data_set.listed}: {number_ranges(numbers)}",
    } | {name: f"{feature.dtype}, {feature.shape}" for name, feature in info.features.items()}


def _input_facts(recording: Recording) -> dict[str, str]:
    """What `learn` and `analyze` would use."""
    height, width = next(x for x in recording if isinstance(x, Frame)).image.shape[:2]
    return recording_facts(recording) | {
        "Image size": f"{width}x{height}",
        "Joints": ", ".join(recording.joint_names()),
    }
