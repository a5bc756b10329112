"""The one place that knows which body methods exist. Each is imported only when asked for."""

from collections.abc import Sequence
from dataclasses import replace

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.aspect import check_same_shape
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.data.hints import Hint
from selfsense_ros.core.body.data.in_view import check_body_in_view
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.method import Attenuator, Predictor
from selfsense_ros.core.body.quality import check_quality
from selfsense_ros.core.body.settings import AttenuationSettings, BodyLearningSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent


def learn_body(
    builder: DatasetBuilder | None,
    settings: BodyLearningSettings = BodyLearningSettings(),
    progress: Progress = silent,
    base: Model | None = None,
    hints: Sequence[Hint] = (),
    taught: Dataset | None = None,
) -> Model:
    """From `builder` and from what `base` holds. Refuses a model that fails its own test.

    `taught` is what `teach_body` made of an earlier snapshot of the builder.
    """
    # A model may be shared, and a folder's name says nothing about it.
    stored = settings.model_dump(exclude={"networks"})
    if settings.method == "paper":
        from selfsense_ros.core.body.paper.learning import learn as learn_paper

        if base or hints or builder is None:
            raise SelfsenseError("Only the learned method takes hints or extends a model.")
        return replace(learn_paper(_frames(builder, progress), settings, progress), settings=stored)
    frames = _frames(builder, progress) if builder else None
    from selfsense_ros.core.body.learned.learning import gather, learn

    dataset = gather(frames, settings.effort, base, hints, taught)
    model = replace(learn(dataset, settings, progress), settings=stored)
    check_quality(model)
    return model


def teach_body(
    builder: DatasetBuilder, settings: BodyLearningSettings, progress: Progress
) -> Dataset:
    """The learned method's first half: labelled key frames."""
    frames = _frames(builder, progress)
    from selfsense_ros.core.body.learned.learning import gather, teach

    return teach(gather(frames, settings.effort), settings, progress)


def _frames(builder: DatasetBuilder, progress: Progress) -> PairedFrames:
    progress("Finding the lag", 0.0)
    frames = builder.take_paired_frames()
    check_body_in_view(frames)
    progress("Finding the lag", 1.0)
    return frames


def open_predictor(model: Model) -> Predictor:
    _check_kind(model)
    if model.method == "paper":
        from selfsense_ros.core.body.paper.predictor import PaperPredictor

        return PaperPredictor(model)
    from selfsense_ros.core.body.learned.predictor import LearnedPredictor
    from selfsense_ros.core.body.learned.self_model import SelfModel

    return LearnedPredictor(SelfModel.stored_in(model))


def learned_poses(model: Model) -> Array:
    """(n, joints): some or all of them."""
    if model.method == "paper":
        return model.arrays["poses"]
    return model.arrays["familiarity/poses"] / model.arrays["familiarity/scale"]


def open_attenuator(
    model: Model, settings: AttenuationSettings = AttenuationSettings()
) -> Attenuator:
    _check_kind(model)
    if model.method == "paper":
        from selfsense_ros.core.body.paper.attenuator import PaperAttenuator

        return PaperAttenuator(model, settings)
    from selfsense_ros.core.body.learned.inference.attenuator import LearnedAttenuator

    return LearnedAttenuator(model, settings)


def warm_up(model: Model) -> None:
    """Takes about 15 s the first time on a machine, and a fraction of a second after that."""
    if model.method == "learned":
        from selfsense_ros.core.body.learned.inference import warm_up
        from selfsense_ros.core.body.learned.self_model import SelfModel

        warm_up.warm_up(SelfModel.stored_in(model))


def check_image_size(model: Model, size: tuple[int, int]) -> None:
    """Refuse images of another aspect ratio than the model's. Any resolution will do."""
    check_same_shape(size, model.image_size, "the model was learned on")


def _check_kind(model: Model) -> None:
    if model.kind != "body":
        raise SelfsenseError(
            f"This is a {model.kind} model and a body model is needed: "
            "learn one with `selfsense learn --kind body`."
        )
