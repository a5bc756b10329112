"""Weighs what one frame shows into evidence that something other than the robot acts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.calibration import smooth
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.inference.segmenter import Segmentation, Segmenter
from selfsense_ros.core.body.learned.pixels import above
from selfsense_ros.core.body.learned.predictor import LearnedPredictor
from selfsense_ros.core.body.learned.self_model import SelfModel

MISFIT_S = 0.5
SMALL_BODY_PX, SMALL_BODY_SHARE, USUAL_S = 150, 0.15, 10.0
"""A body this small, or this share of its usual size, is all outline and fits badly anyway."""
VISIBLE_MOTION = 0.1


class Scores(NamedTuple):
    intrusion: float
    """log(1 + area) of what moves by itself, in blocks of 2x2 working pixels."""
    misfit: float
    """From 0 to 1: how badly the body that is seen has lately matched the one expected."""
    moving: bool


class FrameScorer:
    def __init__(self) -> None:
        self._misfit = 0.0
        self._usual_area = 0.0

    def step(self, seen: Segmentation, grid: Array, seconds: float) -> Scores:
        """The base fits any pose, and so is left out."""
        movable = ~above(seen.inputs.base, 127)
        hoped, body = above(seen.inputs.expected, 127) & movable, above(seen.body, 127) & movable
        bare = ~(above(seen.contrast.lit, 0) | seen.inputs.unseen)
        wrong = cv2.countNonZero(hoped & bare | body & ~hoped)
        area = cv2.countNonZero(hoped | body)
        self._usual_area = smooth(self._usual_area, area, seconds, USUAL_S)
        misfit = wrong / (area + max(SMALL_BODY_PX, SMALL_BODY_SHARE * self._usual_area))
        self._misfit = smooth(self._misfit, misfit, seconds, MISFIT_S)
        intrusion = math.log1p(seen.attribution.motion)
        return Scores(intrusion, self._misfit, float(grid.sum()) > VISIBLE_MOTION)


def replay(model: SelfModel, frames: PairedFrames) -> Iterator[tuple[Segmentation, Scores]]:
    predictor, segmenter, scorer = LearnedPredictor(model), Segmenter(model), FrameScorer()
    for row, interval_s in enumerate(frames.intervals_s):
        expected = predictor.expect(frames.poses[row], frames.movements[row])
        seen = segmenter.step(frames.images[row], expected, interval_s or 60)
        yield seen, scorer.step(seen, frames.grids[row], interval_s)
