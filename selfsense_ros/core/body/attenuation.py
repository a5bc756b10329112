"""The paper's attenuation and prediction error, which every method reports."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import Commanded, MotionGrid, Prediction


def own_motion(grid: MotionGrid, prediction: Prediction) -> Array:
    """The expected grid. Nothing is expected of a repeated frame or of an arm that is pushed."""
    if prediction.expected is None or grid.repeated or prediction.commanded is Commanded.NO:
        return np.zeros_like(grid.cells)
    return prediction.expected.grid


def attenuate(seen: Array, expected: Array) -> Array:
    return np.maximum(seen - expected, 0)


def prediction_error(seen: Array, expected: Array) -> Array:
    """e = sqrt(sum_i (S_i - S*_i)^2) over the cells of one grid, or of each in a stack."""
    return np.sqrt(np.square(seen - expected, dtype=float).sum(axis=(-2, -1)))
