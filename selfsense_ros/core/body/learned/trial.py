"""Tries a new model on the frames held aside, as they are and with an intruder painted in."""

from dataclasses import replace

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.calibration import (
    as_thresholds,
    fit_calibration,
    scores_of,
    separation,
)
from selfsense_ros.core.body.learned.evidence import Clues, Weigher
from selfsense_ros.core.body.learned.flow import translation, warp
from selfsense_ros.core.body.learned.predictor import LearnedPredictor
from selfsense_ros.core.body.learned.props import SIDE, Props, overlaid
from selfsense_ros.core.body.learned.rehearsal import Material
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.watcher import Watcher

SMOOTHING_S = 0.14
FALSE_ALARMS = 0.05
MARGIN = 0.22
"""Too few frames are held aside to show rare alarms. So the threshold starts where one in 20 of
them would be alarms, and goes this share of the way on to the intruders' median."""
LEAST_THRESHOLD = 1.0
"""About 7 working pixels. A flawless lesson does not make later noise and sway any smaller."""
VISIT_FRAMES = 12
SETTLING_FRAMES = 3


def try_model(
    model: SelfModel, material: Material, rows: Array, random: np.random.Generator
) -> tuple[dict[str, float], dict[str, float]]:
    """The model's thresholds, and figures of how good it is."""
    lesson = material.lesson
    intervals_s = lesson.intervals_s[rows] * (np.diff(rows, prepend=-2) == 1)
    clues, bodies = _watch(model, material, rows, intervals_s, list(lesson.images[rows]))
    half = slice(len(rows) // 2 + 1)
    pictures = _with_intruders(lesson.images[rows[half]], random)
    visited, _ = _watch(model, material, rows[half], intervals_s[half], pictures)

    alone = scores_of(np.array([each.intrusion for each in clues]), intervals_s, SMOOTHING_S)
    intruded = scores_of(
        np.array([each.intrusion for each in visited]), intervals_s[half], SMOOTHING_S
    )
    intruded = intruded[
        np.arange(len(intruded)) % VISIT_FRAMES >= min(SETTLING_FRAMES, len(intruded) - 1)
    ]
    calibration = fit_calibration(alone, intruded, SMOOTHING_S, FALSE_ALARMS, MARGIN)
    calibration = replace(calibration, threshold=max(calibration.threshold, LEAST_THRESHOLD))
    misfits = [each.misfit for each in clues]
    labelled = material.body[rows] > 127
    thresholds = {
        **as_thresholds(calibration),
        "usual_misfit": float(np.median(misfits)),
        "misfit": float(np.quantile(misfits, 0.75)) * 1.6 + 0.13,
    }
    return thresholds, {
        "Mask IoU against its own labels": float(
            (bodies & labelled).sum() / max((bodies | labelled).sum(), 1)
        ),
        **separation(alone, intruded, calibration),
    }


def _watch(
    model: SelfModel, material: Material, rows: Array, intervals_s: Array, pictures: list[Image]
) -> tuple[list[Clues], Array]:
    lesson = material.lesson
    predictor, watcher, weigher = LearnedPredictor(model), Watcher(model), Weigher()
    clues, bodies = [], []
    for row, interval_s, picture in zip(rows, intervals_s, pictures, strict=True):
        expected = predictor.expect(lesson.poses[row], lesson.movements[row])
        sight = watcher.step(picture, expected, interval_s, interval_s > 0)
        clues.append(weigher.step(sight, lesson.grids[row], expected.grid, interval_s))
        bodies.append(sight.body > 0)
    return clues, np.array(bodies)


def _with_intruders(pictures: Array, random: np.random.Generator) -> list[Image]:
    """One made-up thing after another, each crossing a part of the picture."""
    props, size = Props(pictures[::20], random), pictures.shape[2:0:-1]
    painted = []
    for visit in np.split(pictures, range(VISIT_FRAMES, len(pictures), VISIT_FRAMES)):
        coat, shape = props.coat(), props.shape()
        start = random.uniform(0.2, 0.8, 2) * size
        step = random.uniform(1, 2, 2) * random.choice([-1, 1], 2)
        for frame, picture in enumerate(visit):
            place = translation(*(SIDE / 2 - start - frame * step))
            painted.append(overlaid(picture, warp(coat, place, size), warp(shape, place, size, 0)))
    return painted
