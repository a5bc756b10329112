"""Training is gathering examples. The threshold comes from predicting each part from the rest."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.attenuation import prediction_error
from selfsense_ros.core.body.calibration import as_thresholds, fit_calibration, separation
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.paper.predictor import Examples
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress

FOLDS = 5
FALSE_ALARMS = 0.01
INTRUDER_RADII = (1.0, 3.0)
"""In cells."""
INTRUDER_SHARES = (0.3, 1.0)


def learn(frames: PairedFrames, settings: BodyLearningSettings, progress: Progress) -> Model:
    compared = (frames.intervals_s > 0) | frames.movements.any(axis=1)
    poses, movements = frames.poses[compared], frames.movements[compared]
    grids = frames.grids[compared]
    expected, distances = _held_aside(poses, movements, grids, progress)

    alone = prediction_error(grids, expected)
    intruded = prediction_error(_with_intruders(grids, settings.seed), expected)
    calibration = fit_calibration(alone, intruded, false_alarms=FALSE_ALARMS)
    reach = max(2 * np.quantile(distances, 0.95), np.linalg.norm(np.ptp(poses, axis=0)) / 4)
    return Model(
        kind="body",
        method="paper",
        joint_names=frames.joint_names,
        image_size=frames.image_size,
        lag_s=frames.lag_s,
        thresholds={**as_thresholds(calibration), "reach": float(reach)},
        quality={
            "Mean prediction error": float(alone.mean()),
            **separation(alone, intruded, calibration),
        },
        arrays={"poses": poses, "movements": movements, "grids": grids},
    )


def _held_aside(
    poses: Array, movements: Array, grids: Array, progress: Progress
) -> tuple[Array, Array]:
    """Each frame's expected grid and distance, by the examples from other stretches of time."""
    folds = np.arange(len(poses)) * FOLDS // len(poses)
    expected, distances = np.empty_like(grids), np.empty(len(poses))
    for fold in range(FOLDS):
        aside = folds == fold
        examples = Examples(poses[~aside], movements[~aside], grids[~aside])
        expected[aside] = examples.grids(poses[aside], movements[aside])
        distances[aside] = examples.distances(poses[aside])
        progress("Testing on frames held aside", (fold + 1) / FOLDS)
    return expected, distances


def _with_intruders(grids: Array, seed: int) -> Array:
    """The grids with a disc of motion added at a random place in each."""
    random = np.random.default_rng(seed)
    count, height, width = grids.shape
    rows, columns = np.mgrid[:height, :width]
    each = (count, 1, 1)
    distances = np.hypot(
        rows - random.uniform(0, height - 1, each), columns - random.uniform(0, width - 1, each)
    )
    inside = distances < random.uniform(*INTRUDER_RADII, each)
    return np.maximum(grids, inside * random.uniform(*INTRUDER_SHARES, each))
