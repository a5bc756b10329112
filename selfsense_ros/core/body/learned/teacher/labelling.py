"""Labels the body in the key frames, with no ground truth."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from scipy.special import expit

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.dataset import Dataset, KeyFrame
from selfsense_ros.core.body.learned.flow import resizing
from selfsense_ros.core.body.learned.pixels import above
from selfsense_ros.core.body.learned.teacher.evidence import Evidence
from selfsense_ros.core.body.learned.teacher.layers import in_parallel, resized
from selfsense_ros.core.body.learned.teacher.networks import Dino, Sam
from selfsense_ros.core.body.learned.teacher.regions import Parts
from selfsense_ros.core.body.learned.teacher.subtraction import foreground
from selfsense_ros.core.progress import Progress

ROUNDS = 4
FOREGROUND_ODDS = 4.5
BLUR_ODDS = 0.5
"""By this much, SAM leans towards the body on a blurred edge."""


def label_key_frames(
    dataset: Dataset, places: Array, weights: str, progress: Progress
) -> dict[int, KeyFrame]:
    """The key frames, which must have their cues, with labels. `places` line all frames up."""
    rows, keys = list(dataset.key_frames), list(dataset.key_frames.values())
    pictures, small = [dataset.picture(row) for row in rows], dataset.frames.images[rows]
    size, places = small.shape[2:0:-1], places[rows]

    dino, sam, report = Dino(weights), Sam(weights), partial(progress, "Describing key frames")
    features = np.array(in_parallel(report, dino.describe, pictures))
    del dino  # Its weights would add to the peak, which comes while SAM runs.
    evidence = Evidence(small, features, resized((x.cues for x in keys), size), places)
    regions = in_parallel(
        partial(progress, "Finding their parts"),
        partial(Parts, sam),
        *(pictures, evidence.likely_patches(), [key.clicks for key in keys]),
    )
    evidence.add_clicks(np.array(list(map(Parts.clicked, regions, evidence.moving))))

    # The body grows by its look, part by part, into what is joined to it and never moves.
    pooled = np.array(list(map(Parts.pooled, regions, evidence.first())))
    for _ in range(ROUNDS):
        body = evidence.agreed(expit(4 * pooled)) > 0.5
        pooled = np.array(list(map(Parts.pooled, regions, evidence.given(body))))

    odds = in_parallel(partial(progress, "Outlining the body"), Parts.outlined, regions, pooled)
    sharp = _sharpened(odds, pictures, places, size, progress)
    coarse = resized(sharp, size)
    agreed = evidence.agreed(coarse)
    labels, certainties = map(_label, sharp, agreed - coarse), map(_certainty, agreed, pooled)
    return {
        row: replace(key, label=label, certainty=certainty)
        for row, key, label, certainty in zip(rows, keys, labels, certainties, strict=True)
    }


def _sharpened(
    odds: list[Array],
    pictures: list[Image],
    places: Array,
    size: tuple[int, ...],
    progress: Progress,
) -> list[Array]:
    """The body's chance, from SAM's log-odds and from background subtraction."""
    fine = [x @ resizing(each.shape[1::-1], size) for x, each in zip(places, pictures, strict=True)]
    bodies = [above(each, 0) for each in odds]

    def chance(own: int) -> Array:
        differs = foreground(pictures, bodies, fine, own)
        return expit(odds[own] + FOREGROUND_ODDS * differs - BLUR_ODDS)

    return in_parallel(partial(progress, "Sharpening the outlines"), chance, range(len(odds)))


def _label(chance: Array, change: Array) -> Array:
    """The outline has the detail of `chance`, and the coarse `change` that consensus made."""
    return cv2.compare(chance + cv2.resize(change, chance.shape[::-1]), 0.5, cv2.CMP_GT)


def _certainty(chance: Array, evidence: Array) -> float:
    """The label's expected IoU, if the evidence before SAM is as likely to be right as it is."""
    body, belief = chance > 0.5, (chance * (chance > 0.15) + (evidence / 2 + 0.5) ** 2) / 2
    return float((belief[body].sum() + 1) / (body.sum() + belief[~body].sum() + 1))
