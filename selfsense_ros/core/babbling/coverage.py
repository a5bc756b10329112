"""The default strategy: cover the poses that the camera sees, evenly."""

from collections import deque

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.moves import Move, along, progress_curves, reach, steps_in
from selfsense_ros.core.babbling.ranges import Limits

PROBES = 2048
CANDIDATES = 24
POINTS_PER_PATH = 8
RAMP_SHARES = (0.12, 0.5)
REST_CHANCE = 0.15
REST_S = (0.2, 0.6)
UNSEEN_WORTH = 0.03
PLAIN_MOTION = 0.003
"""The share of the picture that changes when a moving body is plainly in view."""
REVIEW_TRAVEL = 20.0
ENOUGH_GAIN = 0.012
"""Covered once `REVIEW_TRAVEL` joint ranges of travel bring the mean probe less near than this."""


class Coverage:
    """Greedy k-means over a fixed cloud of probe poses, with each range scaled to 1.

    Each move is the candidate whose path comes nearest to the most probes that no earlier path
    came near. A probe counts for less where moving nearby changed nothing in the picture.
    """

    def __init__(self, limits: Limits, longest_move_s: float, rng: np.random.Generator) -> None:
        self._limits, self._longest_move_s, self._rng = limits, longest_move_s, rng
        joints = int(limits.free.sum())
        self._probes = rng.random((PROBES, joints))
        self._squared_gaps = self._squared_distances(self._scaled(limits.posture)[None])[0]
        # Poses far from every sighting are taken to be visible, so that they get tried.
        self._trusted_squared_distance = 0.02 * joints
        self._sightings = np.ones(PROBES)
        self._seen = np.ones(PROBES)
        self._travel = 0.0
        self._past_gaps: deque[tuple[float, Array]] = deque()

    def next_move(self, start: Array) -> Move:
        limits, rng = self._limits, self._rng
        steps = steps_in(self._longest_move_s * rng.uniform(0.5, 1.0))
        curves = progress_curves(steps, *rng.uniform(*RAMP_SHARES, (2, len(start))))
        farthest = reach(curves, limits)
        low = np.maximum(limits.low, start - farthest)
        high = np.minimum(limits.high, start + farthest)
        # Long strides pass more poses, so targets lean towards the ends of what is in reach.
        shares = rng.beta(0.6, 0.6, (CANDIDATES, len(start)))
        targets = np.clip(low + shares * (high - low), low, high)
        marks = curves[np.linspace(0, steps, POINTS_PER_PATH + 1).round().astype(int)[1:]]
        paths = self._scaled(start + marks * (targets[:, None] - start))
        gaps = np.minimum(self._squared_distances(paths).min(axis=1), self._squared_gaps)
        path = along(curves, start, targets[np.argmin(gaps @ self._worth())])
        return Move(path, rng.uniform(*REST_S) if rng.random() < REST_CHANCE else 0.0)

    def see(self, pose: Array, changed_share: float) -> None:
        """Note how much of the picture changed while the body moved through `pose`."""
        squared = self._squared_distances(self._scaled(pose)[None])[0]
        weight = (self._trusted_squared_distance / (squared + 1e-3)) ** 4
        self._sightings += weight
        self._seen += weight * min(changed_share / PLAIN_MOTION, 1.0)

    @property
    def covered(self) -> bool:
        if self._travel < REVIEW_TRAVEL:
            return False
        gains = np.sqrt(self._past_gaps[0][1]) - np.sqrt(self._squared_gaps)
        return bool(np.average(gains, weights=self._worth()) < ENOUGH_GAIN)

    def visit(self, poses: Array) -> None:
        """Note a move, whichever strategy chose it."""
        path = self._scaled(poses)
        self._past_gaps.append((self._travel, self._squared_gaps))
        nearest = self._squared_distances(path).min(axis=0)
        self._squared_gaps = np.minimum(self._squared_gaps, nearest)
        self._travel += float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        while len(self._past_gaps) > 1 and self._past_gaps[1][0] <= self._travel - REVIEW_TRAVEL:
            self._past_gaps.popleft()

    def _worth(self) -> Array:
        return UNSEEN_WORTH + self._seen / self._sightings

    def _scaled(self, poses: Array) -> Array:
        free = self._limits.free
        return (poses - self._limits.low)[..., free] / self._limits.span[free]

    def _squared_distances(self, poses: Array) -> Array:
        """(..., probes) for scaled poses (..., joints)."""
        lengths = (poses**2).sum(axis=-1, keepdims=True) + (self._probes**2).sum(axis=1)
        return np.maximum(lengths - 2 * poses @ self._probes.T, 0)
