"""The ways in which an ordinary joint follows its commands."""

import itertools

import numpy as np

from selfsense_ros.core.arrays import Array

STEP_S = 0.025
AGES_S = np.arange(-2, 90) * STEP_S
"""How long ago each target that still bears on a joint's position was set."""
DELAYS_S = np.arange(-2, 17) * STEP_S
TIME_CONSTANTS_S = (0.001, 0.04, 0.1, 0.2, 0.35, 0.6)
RINGING = tuple(itertools.product((6.0, 12.0, 24.0), (0.3, 0.6)))
"""Natural frequency in rad/s and damping ratio of servos that overshoot."""


def servo_weights() -> Array:
    """(servos, ages): each servo's position is this weighted sum of its past targets."""
    times_s = np.maximum(AGES_S + STEP_S / 2 - DELAYS_S[:, None], 0)
    step_responses = [1 - np.exp(-times_s / constant_s) for constant_s in TIME_CONSTANTS_S]
    for frequency, damping in RINGING:
        swing = np.sqrt(1 - damping**2)
        wave = np.sin(frequency * swing * times_s + np.arccos(damping)) / swing
        step_responses.append(1 - np.exp(-damping * frequency * times_s) * wave)
    responses = np.concatenate(step_responses)
    responses[:, -1] = 1
    return np.diff(responses, prepend=0).astype(np.float32)
