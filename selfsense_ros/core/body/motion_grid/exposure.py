"""Cancels changes of exposure, of the whole picture or in horizontal bands of flicker."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array

SAMPLES_IN_A_ROW = 16
MOST_SAMPLES = 10
NOISE_LEVELS = 3
SATURATED = 235
AGREEMENT = 0.06
"""Spread of log gains within which the middle half of a row's samples share one gain."""
MAX_GAIN = 1.99
NEGLIGIBLE_GAIN = 0.04
GAIN_UNIT = 128

_LOG = np.log(np.arange(256, dtype=np.float32) + 1)


def match_exposure(before: Array, after: Array, difference: Array) -> tuple[Array, Array] | None:
    """Two grey images with each row brightened to the brighter exposure; None if they match.

    Brightening, rather than dimming, clips highlights as the camera did.
    """
    stride = before.shape[1] // SAMPLES_IN_A_ROW
    samples = np.s_[:, stride // 2 :: stride]
    if (difference[samples] > NOISE_LEVELS).sum(axis=1).max() <= MOST_SAMPLES:
        return None
    gains = _log_gains(before[samples], after[samples])
    if np.abs(gains).max() < NEGLIGIBLE_GAIN:
        return None
    return _brighten(before, gains), _brighten(after, -gains)


def _log_gains(old: Array, new: Array) -> Array:
    ratios = _LOG.take(new) - _LOG.take(old)
    clipped = np.maximum(old, new) >= SATURATED
    counts = ratios.shape[1] - clipped.sum(axis=1)
    ratios[clipped] = 100
    ratios.sort(axis=1)
    rows = np.arange(len(ratios))
    low, middle, high = (ratios[rows, counts * quarter // 4] for quarter in (1, 2, 3))
    measured = counts > 0
    if not measured.any():
        return np.zeros(len(ratios), np.float32)
    overall = np.sort(middle[measured])[measured.sum() // 2]
    # Clipping in one colour hides part of a gain, so the stronger quartile is the truer one.
    stronger = np.where(middle > 0, high, low)
    return np.where(measured & (high - low < AGREEMENT + np.abs(stronger) / 2), stronger, overall)


def _brighten(image: Array, log_gains: Array) -> Array:
    column = np.rint(np.exp(log_gains).clip(1, MAX_GAIN) * GAIN_UNIT).astype(np.uint8)
    gains = np.repeat(column, image.shape[1]).reshape(image.shape)
    return cv2.multiply(image, gains, scale=1 / GAIN_UNIT)
