"""Chooses between the two methods, importing only the one that is used."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from threadpoolctl import threadpool_limits

from selfsense_ros.core.face.lesson import make_lesson
from selfsense_ros.core.face.rehearsal import Rehearsal
from selfsense_ros.core.face.results import Judge
from selfsense_ros.core.face.settings import FaceLearningSettings, MirrorTestSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Sample


def learn_face(
    samples: Iterable[Sample],
    settings: FaceLearningSettings = FaceLearningSettings(),
    progress: Progress = silent,
    joint_names: Sequence[str] = (),
) -> Model:
    """Several recordings may follow one another in `samples`."""
    rehearsal, rest = Rehearsal(joint_names), iter(samples)
    for sample in rest:
        rehearsal.add(sample)
        if rehearsal.is_full:
            break
    return learn_rehearsed(rehearsal, settings, progress, rest)


def learn_rehearsed(
    rehearsal: Rehearsal,
    settings: FaceLearningSettings = FaceLearningSettings(),
    progress: Progress = silent,
    rest: Iterable[Sample] = (),
) -> Model:
    """`rest` is what did not fit in the rehearsal. Only the paper's full-size GAN reads it."""
    rehearsal.finish()
    with threadpool_limits(settings.threads):
        progress("Finding the expressions", 0.0)
        lesson = make_lesson(rehearsal, flipped=settings.seen_in == "camera")
        if settings.method == "paper":
            from selfsense_ros.core.face.paper.learning import learn_gan

            arrays, quality = learn_gan(lesson, rest, settings, progress)
        else:
            from selfsense_ros.core.face.learned.learning import learn

            arrays, quality = learn(lesson, settings.seed, progress)
    return Model(
        "face",
        settings.method,
        lesson.joint_names,
        rehearsal.image_size or (0, 0),
        lesson.lag_s,
        settings=settings.model_dump(exclude={"checkpoint"}),
        quality=quality,
        arrays=arrays | lesson.motors.arrays(),
    )


def open_judge(model: Model, settings: MirrorTestSettings) -> Judge:
    return import_module(f"{__package__}.{model.method}.judge").open_judge(model, settings)
