"""The one place that knows which body methods exist. Each is imported only when asked for."""

import importlib
from dataclasses import replace

from selfsense_ros.core.body.aspect import check_same_shape
from selfsense_ros.core.body.experience import Experience
from selfsense_ros.core.body.in_view import check_body_in_view
from selfsense_ros.core.body.method import Attenuator, Predictor
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent


def learn_body(
    experience: Experience,
    settings: BodyLearningSettings = BodyLearningSettings(),
    progress: Progress = silent,
) -> Model:
    progress("Finding the lag", 0.0)
    lesson = experience.lesson()
    check_body_in_view(lesson)
    progress("Finding the lag", 1.0)
    method = importlib.import_module(f"{__package__}.{settings.method}.learning")
    model: Model = method.learn(lesson, settings, progress)
    return replace(model, settings={**settings.model_dump(), **model.settings})


def open_predictor(model: Model) -> Predictor:
    _check_kind(model)
    if model.method == "paper":
        from selfsense_ros.core.body.paper.predictor import PaperPredictor

        return PaperPredictor(model)
    from selfsense_ros.core.body.learned.predictor import LearnedPredictor
    from selfsense_ros.core.body.learned.self_model import SelfModel

    return LearnedPredictor(SelfModel.stored_in(model))


def open_attenuator(model: Model) -> Attenuator:
    _check_kind(model)
    if model.method == "paper":
        from selfsense_ros.core.body.paper.attenuator import PaperAttenuator

        return PaperAttenuator(model)
    from selfsense_ros.core.body.learned.attenuator import LearnedAttenuator

    return LearnedAttenuator(model)


def check_image_size(model: Model, size: tuple[int, int]) -> None:
    """Refuse images of another aspect ratio than the model's. Any resolution will do."""
    check_same_shape(size, model.image_size, "the model was learned on")


def _check_kind(model: Model) -> None:
    if model.kind != "body":
        raise SelfsenseError(
            f"This is a {model.kind} model and a body model is needed: "
            "learn one with `selfsense learn --kind body`."
        )
