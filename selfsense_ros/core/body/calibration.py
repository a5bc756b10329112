"""Sets a method's threshold and probability from frames held aside, and stores them."""

import math
from dataclasses import asdict, fields

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import Calibration
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model

LEAST_SPREAD = 1e-6


def smooth(score: float, evidence: float, interval_s: float, smoothing_s: float) -> float:
    """One step of the running mean that makes the score."""
    kept = math.exp(-interval_s / smoothing_s) if smoothing_s else 0.0
    return kept * score + (1 - kept) * evidence


def scores_of(evidence: Array, intervals_s: Array, smoothing_s: float) -> Array:
    """The scores that `AgencyJudge` would give. An interval of 0 starts a new run."""
    scores = np.array(evidence, float)
    for row in np.flatnonzero(intervals_s[1:]) + 1:
        scores[row] = smooth(scores[row - 1], scores[row], intervals_s[row], smoothing_s)
    return scores


def fit_calibration(
    alone: Array,
    intruded: Array,
    smoothing_s: float = 0.0,
    false_alarms: float = 0.005,
    margin: float = 0.0,
) -> Calibration:
    """From the scores of held-aside frames with the robot alone, and with an intruder added.

    The threshold lets through the share `false_alarms` of the former, and is then raised by the
    share `margin` of the way to the intruders' median. The probability is a logistic regression
    with both kinds of frame taken as equally likely.
    """
    from sklearn.linear_model import LogisticRegression

    threshold = float(np.quantile(alone, 1 - false_alarms))
    threshold += max(margin * (float(np.median(intruded)) - threshold), LEAST_SPREAD)
    scores, external = _labelled(alone, intruded)
    scale = max(float(np.median(np.abs(scores - threshold))), LEAST_SPREAD)
    fit = LogisticRegression(class_weight="balanced")
    fit.fit((scores[:, None] - threshold) / scale, external)
    slope = max(float(fit.coef_[0, 0]), 0.0) / scale
    return Calibration(smoothing_s, threshold, slope, float(fit.intercept_[0]) - slope * threshold)


def separation(alone: Array, intruded: Array, calibration: Calibration) -> dict[str, float]:
    """How well those scores tell the two kinds of frame apart, for `Model.quality`."""
    from sklearn.metrics import roc_auc_score

    scores, external = _labelled(alone, intruded)
    return {
        "AUROC against a painted-in intruder": float(roc_auc_score(external, scores)),
        "Share of intruder frames found": float(np.mean(intruded > calibration.threshold)),
        "Share of false alarms": float(np.mean(alone > calibration.threshold)),
    }


def as_thresholds(calibration: Calibration) -> dict[str, float]:
    """The entries of `Model.thresholds` that `stored_calibration` reads."""
    return asdict(calibration)


def stored_calibration(model: Model) -> Calibration:
    try:
        return Calibration(*(model.thresholds[field.name] for field in fields(Calibration)))
    except KeyError as error:
        raise SelfsenseError(f"The model lacks its {error} value: learn it again.") from None


def _labelled(alone: Array, intruded: Array) -> tuple[Array, Array]:
    scores = np.concatenate([alone, intruded])
    return scores, np.arange(len(scores)) >= len(alone)
