"""How late the face in view follows the robot's joints."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.face.expressions import Expression

RESPONSES_S = np.arange(-0.3, 1.2, 0.02)
DELAYS_S = np.r_[np.arange(-0.8, 1.0, 0.025), np.arange(1.0, 6.0, 0.1)]
KEPT_EXPRESSIONS = 6


@dataclass(frozen=True)
class Delay:
    seconds: float
    correlation: float


def learn_responses(read_s: Array, readings: Array, times_s: Array, poses: Array) -> Array:
    """How long each motor takes to be seen halfway, beyond the lag."""
    when_s = read_s - RESPONSES_S[:, None]
    matches = [_match(when_s, *pair, times_s) for pair in zip(readings.T, poses.T, strict=True)]
    return RESPONSES_S[[np.argmax(shared / np.sqrt(own + 1e-9)) for shared, own in matches]]


class DelayEstimator:
    def __init__(self, responses_s: Array, weights: Array) -> None:
        self._responses_s, self._weights = responses_s, weights
        self._recent: deque[tuple[Array, Array]] = deque(maxlen=KEPT_EXPRESSIONS)

    def step(self, expression: Expression, read_s: Array, readings: Array) -> Delay:
        """`readings` is (times, 2, motors). The better of the two views counts."""
        self._recent.append((read_s, readings))
        read_s, readings = (np.concatenate(part) for part in zip(*self._recent, strict=True))
        shared, own = np.zeros((len(DELAYS_S), 2)), np.zeros(len(DELAYS_S))
        for motor, weight in enumerate(self._weights):
            when_s = read_s - (DELAYS_S[:, None] + self._responses_s[motor])
            pose = expression.poses[:, motor]
            match = _match(when_s, readings[..., motor], pose, expression.times_s)
            shared, own = shared + weight * match[0], own + weight * match[1]
        seen = readings.var(axis=0) @ self._weights * len(readings)
        correlations = (shared / np.sqrt(np.outer(own, seen) + 1e-9)).max(axis=1)
        return Delay(float(DELAYS_S[np.argmax(correlations)]), float(correlations.max()))


def _match(when_s: Array, readings: Array, pose: Array, times_s: Array) -> tuple[Array, Array]:
    """For each row of times: the pose's covariation with the readings, and its own variation."""
    shifted = np.interp(when_s, times_s, pose)
    shifted -= shifted.mean(axis=1, keepdims=True)
    return shifted @ readings, np.square(shifted).sum(axis=1)
