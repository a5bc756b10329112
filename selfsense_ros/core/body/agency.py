"""The fourth stage: did I cause that?"""

import math
from collections import deque

import cv2
import numpy as np

from selfsense_ros.core.arrays import Mask
from selfsense_ros.core.body.calibration import smooth
from selfsense_ros.core.body.results import Agency, Cause, Residual
from selfsense_ros.core.streams.clock import LONGEST_STEP_NS, SECOND_NS

CAUSES: dict[Cause, str] = {
    "visitor": "something else moves",
    "uncommanded": "I move, but was not told to",
    "mismatch": "my body does not fit my joints",
    "shaken": "the camera is shaken",
}
THINNEST_HELD = 1 / 50
"""Of the picture's width. A sliver along the body's outline is no thing."""


def is_holding(held_mask: Mask) -> bool:
    side = math.ceil(THINNEST_HELD * held_mask.shape[1])
    return bool(held_mask.any() and cv2.erode(held_mask, np.ones((side, side), np.uint8)).any())


def in_words(agency: Agency) -> str:
    if not agency.known:
        return "can't judge"
    return CAUSES.get(agency.cause, "something is present" if agency.present else "only me")


class AgencyJudge:
    def __init__(self) -> None:
        # Two, so that one frame with a stray stamp does not cost the running mean.
        self._recent: deque[tuple[int, float]] = deque(maxlen=2)

    def step(self, residual: Residual) -> Agency:
        """A frame that can't be judged scores 0, is never flagged, and clears the evidence."""
        calibration = residual.calibration
        known = residual.known and math.isfinite(residual.evidence)
        if known:
            score = self._score(residual)
            self._recent.append((residual.stamp_ns, score))
            log_odds = calibration.slope * score + calibration.intercept
            p_external = (1 + math.tanh(log_odds / 2)) / 2
        else:
            score, p_external = 0.0, 0.5
            self._recent.clear()
        external = known and score > calibration.threshold
        return Agency(
            stamp_ns=residual.stamp_ns,
            known=known,
            reason=residual.reason or ("" if known else "the evidence is not a number"),
            external=external,
            external_score=score,
            p_external=p_external,
            prediction_error=residual.prediction_error,
            cause=residual.cause if external else "",
            present=known and (residual.present or (external and residual.cause == "visitor")),
        )

    def _score(self, residual: Residual) -> float:
        for stamp_ns, score in reversed(self._recent):
            if 0 < residual.stamp_ns - stamp_ns <= LONGEST_STEP_NS:
                interval_s = (residual.stamp_ns - stamp_ns) / SECOND_NS
                smoothing_s = residual.calibration.smoothing_s
                return smooth(score, float(residual.evidence), interval_s, smoothing_s)
        return float(residual.evidence)
