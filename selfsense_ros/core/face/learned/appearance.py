"""From a pose to the face that it makes, by Gaussian-process regression on eigenfaces."""

from collections.abc import Mapping

import cv2
import numpy as np
from scipy.linalg import cho_factor, cho_solve

from selfsense_ros.core.arrays import Array

EIGENFACES = 64
START = (1.0, 0.5, 0.02)
"""A motor's length scale and weight, and the noise, before tuning."""
TUNING_STEPS = (3.0, 2.0, 1.4)


class AppearanceModel:
    """Poses run from -1 to 1. A face has four channels: its colours, and where the head is."""

    def __init__(self, arrays: Mapping[str, Array], side: int = 0) -> None:
        """With a `side`, faces are imagined at that size, which is quicker."""
        self._poses, self._kernel = arrays["poses"], arrays["kernel"]
        self._weights = arrays["eigenface_weights"]
        self._mean = arrays["mean_face"].astype(np.float32)
        self._eigenfaces = arrays["eigenfaces"].astype(np.float32)
        if side:
            faces = self._mean, *self._eigenfaces.reshape(-1, *self._mean.shape)
            small = [cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA) for face in faces]
            self._mean, self._eigenfaces = small[0], np.reshape(small[1:], (len(small) - 1, -1))

    def __call__(self, pose: Array) -> Array:
        """Of one pose, or of several."""
        gaps = np.square(self._poses - np.clip(pose, -1.2, 1.2)[..., None, :])
        weights = np.prod(_factors(gaps, *self._kernel), axis=-1) @ self._weights
        change = weights.astype(np.float32) @ self._eigenfaces
        return np.clip(
            self._mean + change.reshape(*pose.shape[:-1], *self._mean.shape), 0, 255
        ).astype(np.uint8)


def learn_appearance(poses: Array, faces: Array) -> tuple[dict[str, Array], float]:
    """The arrays of an `AppearanceModel`, and the share of variance it explains in unseen faces."""
    mean = faces.mean(axis=0, dtype=np.float32)
    pixels = (faces - mean).reshape(len(faces), -1)
    variances, axes = np.linalg.eigh((pixels @ pixels.T).astype(float))
    scores = axes[:, -min(EIGENFACES, len(faces) // 2) :]
    sizes = np.sqrt(variances[-scores.shape[1] :])
    kernel, weights, error = _tune(poses, scores * sizes)
    eigenfaces = scores.T.astype(np.float32) @ pixels
    steps = np.abs(eigenfaces).max(axis=1) / 127 + 1e-6
    arrays = {
        "poses": poses,
        "kernel": kernel,
        "mean_face": mean.round().astype(np.uint8),
        "eigenfaces": np.round(eigenfaces / steps[:, None]).astype(np.int8),
        "eigenface_weights": weights * steps / sizes,
    }
    return arrays, float((np.square(sizes).sum() - error) / variances.sum())


def _factors(squared_gaps: Array, lengths: Array, shares: Array) -> Array:
    """One per motor. Their product models each motor's effect alone and with any others."""
    return (1 + shares * np.exp(squared_gaps / (-2 * lengths**2))) / (1 + shares)


def _tune(poses: Array, targets: Array) -> tuple[Array, Array, float]:
    """Coordinate descent on the leave-one-out error, which has a closed form."""
    gaps = np.square(poses[:, None] - poses[None]).transpose(2, 0, 1)
    identity = np.eye(len(poses))

    def fit(gram: Array, noise: float) -> tuple[float, Array]:
        inverse = cho_solve(cho_factor(gram + noise * identity), identity)
        weights = inverse @ targets
        return float(np.square(weights / np.diag(inverse)[:, None]).sum()), weights

    kernel, noise = np.outer(START[:2], np.ones(len(gaps))), START[2]
    gram = np.prod([_factors(gap, *kernel[:, 0]) for gap in gaps], axis=0)
    error, weights = fit(gram, noise)
    for step in TUNING_STEPS:
        for motor, gap in enumerate(gaps):
            others = gram / _factors(gap, *kernel[:, motor])
            for change in ((1 / step, 1), (step, 1), (1, step), (1, 1 / step)):
                trial = others * _factors(gap, *kernel[:, motor] * change)
                if (result := fit(trial, noise))[0] < error:
                    (error, weights), gram = result, trial
                    kernel[:, motor] *= change
        for trial_noise in (noise / step, noise * step):
            if (result := fit(gram, trial_noise))[0] < error:
                (error, weights), noise = result, trial_noise
    return kernel, weights, error
