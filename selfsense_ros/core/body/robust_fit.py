"""A linear fit that outliers do not sway."""

import numpy as np

from selfsense_ros.core.arrays import Array

ROUNDS = 8
SLIGHT_ERROR = 0.03
WEAKEST_INPUT = 3e-3
"""A mix of inputs that varies less than this share of the strongest is left out."""


def robust_slopes(inputs: Array, outputs: Array) -> Array:
    """Least absolute deviations. SciPy's `least_squares` takes twelve times as long."""
    weights = np.ones((len(inputs), 1))
    for _ in range(ROUNDS):
        slopes = np.linalg.lstsq(inputs * weights, outputs * weights, rcond=WEAKEST_INPUT)[0]
        errors = np.linalg.norm(outputs - inputs @ slopes, axis=1, keepdims=True)
        weights = (errors + SLIGHT_ERROR) ** -0.5
    return slopes
