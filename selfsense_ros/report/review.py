"""The review page: a model's mask on its own key frames, where clicks make a hints file."""

import base64
import shlex
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.data.codec import to_jpeg
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.learned.inference.drawing import outlined
from selfsense_ros.core.body.learned.inference.scorer import replay
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.report.facts import model_facts
from selfsense_ros.report.page import write_page

TINT_BGR, TINT_SHARE = (255, 150, 30), 0.35


@dataclass(frozen=True)
class _Card:
    stamp_ns: int
    plain: str
    masked: str
    clicks: list[list[float]]
    """In the camera's pixels, each with 1 for the robot or 0."""


def write_review(model: Model, model_path: Path, path: Path, progress: Progress = silent) -> None:
    dataset = Dataset.stored_in(model)
    cards: list[_Card] = []
    frames = dataset.frames.with_joints(model.joint_names)
    for row, (seen, _) in enumerate(replay(SelfModel.stored_in(model), frames)):
        if key := dataset.key_frames.get(row):
            progress("Masking the key frames", len(cards) / len(dataset.key_frames))
            picture = dataset.picture(row)
            masked = to_jpeg(_tinted(picture, outlined(seen.body, picture, seen.small)))
            clicks = np.round(key.clicks * [*model.image_size, 1] - [0.5, 0.5, 0]).tolist()
            stamp_ns = int(frames.stamps_ns[row])
            cards.append(_Card(stamp_ns, _text(frames.details[row]), _text(masked), clicks))
    write_page(
        path,
        "review.html",
        title=f"Review of {model_path.name}",
        sections={"Model": model_facts(model)},
        notes=(),
        cards=cards,
        size=model.image_size,
        command=f"selfsense learn --from {shlex.quote(str(model_path))} --hints hints.json "
        "-o corrected.model",
    )


def _tinted(picture: Image, mask: Mask) -> Image:
    tint = cv2.addWeighted(picture, 1 - TINT_SHARE, np.full_like(picture, TINT_BGR), TINT_SHARE, 0)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(cv2.copyTo(tint, mask, picture.copy()), outlines, -1, TINT_BGR)


def _text(data: Array) -> str:
    return base64.b64encode(data.tobytes()).decode()
