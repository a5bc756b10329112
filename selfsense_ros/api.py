"""The Python interface: what the bag commands do, and frame-by-frame monitoring. Needs no ROS."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.data.hints import Hint
from selfsense_ros.core.body.learned.dataset import check_extensible
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.monitor import BodyMonitor, FrameResult
from selfsense_ros.core.body.settings import (
    AttenuationSettings,
    BodyLearningSettings,
    CommandSettings,
)
from selfsense_ros.core.depth.settings import DepthSettings
from selfsense_ros.core.errors import NothingToLearnError, SelfsenseError
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.body.mirror_test import BodyMirrorTest
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.mirror.settings import BodyMirrorSettings, MirrorTestSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Command, Frame, JointSample, Sample, Setpoint
from selfsense_ros.export.job import ExportSummary, export
from selfsense_ros.io.hints import read_hints
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.io.recording import Recording
from selfsense_ros.report.analysis import Summary, analyze
from selfsense_ros.report.facts import split_health

__all__ = [
    "AttenuationSettings",
    "BodyLearningSettings",
    "BodyMirrorSettings",
    "BodyMirrorTest",
    "BodyMonitor",
    "Command",
    "CommandSettings",
    "DepthSettings",
    "ExportSummary",
    "FaceLearningSettings",
    "Frame",
    "FrameResult",
    "Hint",
    "JointSample",
    "MirrorTest",
    "MirrorTestSettings",
    "Model",
    "NothingToLearnError",
    "Recognition",
    "Recording",
    "SelfsenseError",
    "Setpoint",
    "Summary",
    "analyze",
    "export",
    "learn",
    "load_model",
    "save_model",
]


def learn(
    *bags: Recording | Path | str,
    settings: BodyLearningSettings | FaceLearningSettings = BodyLearningSettings(),
    joint_names: Sequence[str] = (),
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
    base: Model | None = None,
    hints: Sequence[Hint] | Path | str | None = None,
) -> Model:
    """One model from all `bags`, of the kind that `settings` is for.

    It uses `joint_names`, or else every joint that shows in the picture. A body model also
    learns from the frames that `base` holds, and obeys `hints`, which may be a file of them.
    """
    if not bags and base is None:
        raise SelfsenseError("There is nothing to learn from: give a recording or a model.")
    if joint_names and not bags:
        raise SelfsenseError("Joint names choose among a recording's joints: give a recording.")
    if base:
        check_extensible(base)
    hints = read_hints(hints) if isinstance(hints, Path | str) else hints or ()
    recordings = [bag if isinstance(bag, Recording) else Recording(bag) for bag in bags]

    def read(recording: Recording) -> Iterator[Sample]:
        yield from recording.read(progress)
        for warning in recording.warnings():
            warn(warning)

    if isinstance(settings, FaceLearningSettings):
        if base or hints:
            raise SelfsenseError("Only a body model takes hints or can be extended.")
        return learn_face(chain(*map(read, recordings)), settings, progress, joint_names)

    builder = DatasetBuilder(joint_names, [hint.stamp_ns for hint in hints])
    for recording in recordings:
        builder.start_recording()
        for sample in read(recording):
            builder.add(sample)
    for warning in split_health(builder.health())[1]:
        warn(warning)
    return learn_body(builder if bags else None, settings, progress, base, hints)
