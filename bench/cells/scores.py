"""Scores a body model on a cell's take."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from cells.takes import CellTake
from selfsense_ros import api
from selfsense_ros.core.arrays import Image
from selfsense_ros.experiments.scoring import Outcome, Scorer, fixtures
from selfsense_ros.sim.robot import Truth

SHEET_ROWS, SHEET_COLUMNS = 3, 3
KNOCK_S, RECOVERY_S = 5, 3
TRUE_BGR, LOAD_BGR, FOUND_BGR = (0, 255, 0), (0, 255, 255), (255, 0, 255)


def score(
    model: api.Model, take: CellTake, sheet: Path | None = None, knock: float = 0.0
) -> dict[str, float]:
    """The `Scorer`'s figures and `known`. `sheet` is where to write a picture of outlines.

    A `knock` shifts the picture by that share of its width, and only later frames are scored.
    """
    scorer, tiles = Scorer(fixtures(take.learning.truths())), []
    shown = np.linspace(0, take.frames, SHEET_ROWS * SHEET_COLUMNS + 2, dtype=int)[1:-1]
    knock_ns = next(take.truths()).stamp_ns + 1e9 * KNOCK_S if knock else math.inf
    samples = (
        replace(each, image=_shifted(each.image, knock, cv2.BORDER_REFLECT))
        if isinstance(each, api.Frame) and each.stamp_ns >= knock_ns
        else each
        for each in api.Recording(take.bag())
    )
    results = api.BodyMonitor(model).run(samples)
    for index, (result, truth) in enumerate(zip(results, take.truths(), strict=True)):
        if knock:
            if truth.stamp_ns < knock_ns + 1e9 * RECOVERY_S:
                continue
            truth.pictures.update({name: _shifted(x, knock) for name, x in truth.pictures.items()})
        outcome = Outcome.of(result)
        scorer.add(outcome, truth)
        if sheet and index in shown:
            tiles.append(_outlined(outcome, truth))
    if sheet:
        rows = np.split(np.array(tiles), SHEET_ROWS)
        cv2.imwrite(str(sheet), np.vstack([np.hstack(row) for row in rows]))
    figures = scorer.figures()
    return figures | {"known": 1 - figures["unknown"]}


def _shifted(image: Image, share: float, border: int = cv2.BORDER_CONSTANT) -> Image:
    right, down = (share * image.shape[1] * np.array([0.9, 0.436])).round()
    shift = np.array([[1, 0, right], [0, 1, down]])
    return cv2.warpAffine(image, shift, image.shape[1::-1], borderMode=border)


def _outlined(outcome: Outcome, truth: Truth) -> Image:
    image = outcome.image.copy()
    masks = truth.pictures["body"], truth.pictures["load"], outcome.self_mask
    for mask, colour in zip(masks, (TRUE_BGR, LOAD_BGR, FOUND_BGR), strict=True):
        contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(image, contours, -1, colour)
    return image
