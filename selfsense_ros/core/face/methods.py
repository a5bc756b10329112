"""Chooses between the two methods, importing only the one that is used."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Protocol

from threadpoolctl import threadpool_limits

from selfsense_ros.core.face.dataset import make_dataset
from selfsense_ros.core.face.dataset_builder import FaceDatasetBuilder
from selfsense_ros.core.face.expressions import Expression
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Sample


class Judge(Protocol):
    """One test, from its first expression. Poses run from -1 to 1."""

    def step(self, expression: Expression) -> Recognition: ...

    def lapse(self) -> None:
        """Withdraw the verdict, without starting a new test."""


def learn_face(
    samples: Iterable[Sample],
    settings: FaceLearningSettings = FaceLearningSettings(),
    progress: Progress = silent,
    joint_names: Sequence[str] = (),
) -> Model:
    """Several recordings may follow one another in `samples`."""
    builder, rest = FaceDatasetBuilder(joint_names), iter(samples)
    for sample in rest:
        builder.add(sample)
        if builder.is_full:
            break
    return learn_gathered(builder, settings, progress, rest)


def learn_gathered(
    builder: FaceDatasetBuilder,
    settings: FaceLearningSettings = FaceLearningSettings(),
    progress: Progress = silent,
    rest: Iterable[Sample] = (),
) -> Model:
    """`rest` is what did not fit in the builder. Only the paper's full-size GAN reads it."""
    builder.finish()
    with threadpool_limits(settings.threads):
        progress("Finding the expressions", 0.0)
        dataset = make_dataset(builder, flipped=settings.seen_in == "camera")
        if settings.method == "paper":
            from selfsense_ros.core.face.paper.learning import learn_gan

            arrays, quality = learn_gan(dataset, rest, settings, progress)
        else:
            from selfsense_ros.core.face.learned.learning import learn

            arrays, quality = learn(dataset, settings.seed, progress)
    return Model(
        "face",
        settings.method,
        dataset.joint_names,
        builder.image_size or (0, 0),
        dataset.lag_s,
        settings=settings.model_dump(exclude={"checkpoint"}),
        quality=quality,
        arrays=arrays | dataset.motors.arrays(),
    )


def open_judge(model: Model, settings: MirrorTestSettings) -> Judge:
    return import_module(f"{__package__}.{model.method}.judge").open_judge(model, settings)
