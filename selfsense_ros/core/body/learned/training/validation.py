"""Tries a new model on the frames held aside, as they are and with an intruder painted in."""

from dataclasses import replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.calibration import (
    as_thresholds,
    fit_calibration,
    scores_of,
    separation,
)
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.learned.flow import translation, warp
from selfsense_ros.core.body.learned.inference.drawing import body_mask
from selfsense_ros.core.body.learned.inference.evidence import Clues
from selfsense_ros.core.body.learned.inference.replay import replay
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.training.synthetic import SIDE, Synthetic, overlaid
from selfsense_ros.core.body.lesson import Lesson
from selfsense_ros.core.body.quality import MASK_IOU

SMOOTHING_S = 0.14
FALSE_ALARMS = 0.05
MARGIN = 0.22
"""Too few frames are held aside to show rare alarms. So the threshold starts where one in 20 of
them would be alarms, and goes this share of the way on to the intruders' median."""
LEAST_THRESHOLD = 1.0
"""About 7 working pixels. A flawless lesson does not make later noise and sway any smaller."""
VISIT_FRAMES = 12
SETTLING_FRAMES = 3


def validate(
    model: SelfModel, dataset: Dataset, held: Array, calm: Array, random: np.random.Generator
) -> tuple[dict[str, float], dict[str, float]]:
    """The model's thresholds, and figures of how good it is, from the frames `held` aside.

    Those that are not `calm` set no threshold, unless there are too few others.
    """
    rows = np.flatnonzero(held)
    lesson = dataset.lesson.with_rows(rows)
    clues, keys, masks = [], [], []
    for row, (sight, clue) in zip(rows.tolist(), replay(model, lesson), strict=True):
        clues.append(clue)
        if row in dataset.key_frames:
            keys.append(dataset.key_frames[row])
            masks.append(body_mask(sight, dataset.picture(row)))
    half = lesson.with_rows(np.arange(len(rows) // 2 + 1))
    half = replace(half, images=np.array(_with_intruders(half.images, random)))
    intruded = _scores([clue for _, clue in replay(model, half)], half)
    intruded = intruded[
        np.arange(len(intruded)) % VISIT_FRAMES >= min(SETTLING_FRAMES, len(intruded) - 1)
    ]
    alone = _scores(clues, lesson)
    alone = alone[calm[rows]] if calm[rows].mean() > 0.25 else alone

    calibration = fit_calibration(alone, intruded, SMOOTHING_S, FALSE_ALARMS, MARGIN)
    calibration = replace(calibration, threshold=max(calibration.threshold, LEAST_THRESHOLD))
    misfits = [each.misfit for each in clues]
    thresholds = {
        **as_thresholds(calibration),
        "usual_misfit": float(np.median(misfits)),
        "misfit": float(np.quantile(misfits, 0.75)) * 1.6 + 0.13,
    }
    pairs = [(mask, key.label) for mask, key in zip(masks, keys, strict=True)]
    shared, either = (sum(cv2.countNonZero(op(*x)) for x in pairs) for op in (cv2.min, cv2.max))
    return thresholds, {
        MASK_IOU: float(shared / max(either, 1) * _trust(model, dataset)),
        **separation(alone, intruded, calibration),
    }


def _trust(model: SelfModel, dataset: Dataset) -> float:
    """The labels' expected IoU. No motion vouches for the base, which is as likely to be room."""
    keys = dataset.key_frames.values()
    covers = np.array([cv2.mean(key.label)[0] + 1e-3 for key in keys])
    certainty = np.average([key.certainty for key in keys], weights=covers)
    guessed = min(model.base.sum() / (covers.mean() * np.prod(model.size)), 1)
    return float(certainty * (1 - guessed / 2))


def _scores(clues: list[Clues], lesson: Lesson) -> Array:
    return scores_of(np.array([each.intrusion for each in clues]), lesson.intervals_s, SMOOTHING_S)


def _with_intruders(pictures: Array, random: np.random.Generator) -> list[Image]:
    """One made-up thing after another, each crossing a part of the picture."""
    props, size = Synthetic(pictures[::20], random), pictures.shape[2:0:-1]
    painted = []
    for visit in np.split(pictures, range(VISIT_FRAMES, len(pictures), VISIT_FRAMES)):
        coat, shape = props.coat(), props.shape()
        start = random.uniform(0.2, 0.8, 2) * size
        step = random.uniform(1, 2, 2) * random.choice([-1, 1], 2)
        for frame, picture in enumerate(visit):
            place = translation(*(SIDE / 2 - start - frame * step))
            painted.append(overlaid(picture, warp(coat, place, size), warp(shape, place, size, 0)))
    return painted
