"""Runs the deployed code on the frames held aside, as they are and with an intruder painted in."""

from dataclasses import replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.calibration import (
    as_thresholds,
    fit_calibration,
    scores_of,
    separation,
)
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.learned.inference.drawing import outlined
from selfsense_ros.core.body.learned.inference.scorer import replay
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.training.intruders import intruded
from selfsense_ros.core.body.quality import MASK_IOU

SMOOTHING_S = 0.14
FALSE_ALARMS = 0.05
MARGIN = 0.22
"""Too few frames are held aside to show rare alarms. So the threshold starts where one in 20 of
them would be alarms, and goes this share of the way on to the intruders' median."""
LEAST_THRESHOLD = 1.0
"""About 7 working pixels. A flawless recording does not make later noise and sway any smaller."""
ONSET_S = 0.2


def validate(
    model: SelfModel, dataset: Dataset, held: Array, calm: Array, random: np.random.Generator
) -> tuple[dict[str, float], dict[str, float]]:
    """The model's thresholds, from half the frames `held` aside, and its figures, from the rest.

    Those that are not `calm` count as neither alone nor intruded, unless too few others are.
    """
    rows = np.flatnonzero(held)
    frames = dataset.frames.with_rows(rows)
    scores, pairs = [], []
    for row, (seen, score) in zip(rows.tolist(), replay(model, frames), strict=True):
        scores.append(score)
        if key := dataset.key_frames.get(row):
            pairs.append((outlined(seen.body, dataset.picture(row), seen.small), key.label))
    intrusions, misfits, _ = np.transpose(scores)
    pictures, _, ages_s = zip(
        *intruded(frames.images[1:], frames.intervals_s[1:], random), strict=True
    )
    painted = replace(frames, images=np.array([frames.images[0], *pictures]))
    with_hand = np.array([score.intrusion for _, score in replay(model, painted)])

    def halves(evidence: Array, usable: Array) -> list[Array]:
        usable |= usable.sum() < max(len(usable) / 4, 2)
        return np.array_split(scores_of(evidence, frames.intervals_s, SMOOTHING_S)[usable], 2)

    settled = np.array([0, *ages_s]) >= ONSET_S
    setting, testing = zip(halves(intrusions, calm[rows]), halves(with_hand, settled), strict=True)
    calibration = fit_calibration(*setting, SMOOTHING_S, FALSE_ALARMS, MARGIN)
    calibration = replace(calibration, threshold=max(calibration.threshold, LEAST_THRESHOLD))
    thresholds = as_thresholds(calibration) | {
        "misfit": np.quantile(misfits, 0.75) * 1.6 + 0.13 + 0.5 / len(rows) ** 0.5
    }
    shared, either = (sum(cv2.countNonZero(op(*x)) for x in pairs) for op in (cv2.min, cv2.max))
    iou = float(shared / max(either, 1) * _trust(model, dataset))
    return thresholds, {MASK_IOU: iou, **separation(*testing, calibration)}


def _trust(model: SelfModel, dataset: Dataset) -> float:
    """The labels' expected IoU. No motion vouches for the base, which is as likely to be room."""
    keys = dataset.key_frames.values()
    covers = np.array([cv2.mean(key.label)[0] + 1e-3 for key in keys])
    certainty = np.average([key.certainty for key in keys], weights=covers)
    guessed = min(model.base.sum() / (covers.mean() * np.prod(model.size)), 1)
    return float(certainty * (1 - guessed / 2))
