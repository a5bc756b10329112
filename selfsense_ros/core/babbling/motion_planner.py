"""Which move comes next: the start posture, then requested poses, then the strategy's own."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.coverage import Coverage
from selfsense_ros.core.babbling.gestures import GesturePlanner
from selfsense_ros.core.babbling.moves import Move, direct_path
from selfsense_ros.core.babbling.ranges import Limits
from selfsense_ros.core.babbling.settings import BabblingSettings

WALK_SIGMA = 1.0
"""Radians, from section II-B of the agency paper."""
SETTLE_S = 0.3
HOLD_SPREAD = 1.3


class MotionPlanner:
    def __init__(self, limits: Limits, settings: BabblingSettings) -> None:
        self._limits, self._settings = limits, settings
        self._rng = np.random.default_rng(settings.seed)
        self.coverage = Coverage(limits, settings.longest_move_s, self._rng)
        self._gestures: GesturePlanner | None = None
        if settings.strategy == "gestures":
            rng = np.random.default_rng(settings.seed or None)
            self._gestures = GesturePlanner(limits, settings.gesture_group, rng)
        self.request: Array | None = None
        self.restart()

    def restart(self) -> None:
        """Go by way of the start posture, and forget any request."""
        self.ramping = True
        self.request = None
        self._goal: tuple[Array, float] | None = (self._limits.posture, SETTLE_S)

    def next_move(self, start: Array) -> Move:
        ramping, move = self.ramping, self._choose(start)
        if not ramping:
            self.coverage.visit(move.positions)
        return move

    def _choose(self, start: Array) -> Move:
        if self.request is not None and not self.ramping:
            self._goal, self.request = (self.request, self._settings.request_hold_s), None
        if self._goal is None and self._settings.strategy == "coverage":
            return self.coverage.next_move(start)
        target, rest_s = self._goal = self._goal or self._draw_goal(start)
        path = direct_path(start, target, self._limits, self._settings.longest_move_s)
        if not np.array_equal(path[-1], target):
            return Move(path)
        self._goal, self.ramping = None, False
        return Move(path, rest_s)

    def _draw_goal(self, start: Array) -> tuple[Array, float]:
        if self._gestures:
            return self._gestures.next_goal(start)
        low, high = self._limits.low, self._limits.high
        if self._settings.strategy == "paper":
            return np.clip(self._rng.normal(start, WALK_SIGMA), low, high), 0.0
        hold_s = self._settings.hold_s * self._rng.uniform(1, HOLD_SPREAD)
        return np.clip(self._rng.uniform(low, high), low, high), hold_s
