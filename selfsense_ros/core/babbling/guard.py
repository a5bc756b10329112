"""The joints as measured, and whether they can be trusted to be following their commands."""

import math
from collections import deque

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.ranges import Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.streams.samples import JointSample

TOLERATED_SHARE_OF_RANGE = 0.25


class Guard:
    def __init__(self, limits: Limits, settings: BabblingSettings) -> None:
        self._names, self._settings = limits.names, settings
        self._columns = {name: column for column, name in enumerate(limits.names)}
        self._tolerance = np.minimum(
            settings.following_tolerance,
            np.where(limits.free, TOLERATED_SHARE_OF_RANGE * limits.span, np.inf),
        )
        self.pose = np.full(len(limits.names), np.nan)
        self._heard_ns = np.zeros(len(limits.names), np.int64)
        self._stamps_ns = np.zeros(len(limits.names), np.int64)
        self._commanded: deque[tuple[int, Array]] = deque()

    def add(self, sample: JointSample) -> None:
        for name, position in zip(sample.names, sample.positions, strict=False):
            column = self._columns.get(name)
            if column is None or not math.isfinite(position):
                continue
            # A driver that has lost its robot may go on sending its last message.
            if not sample.stamp_ns or sample.stamp_ns != self._stamps_ns[column]:
                self.pose[column] = position
                self._heard_ns[column] = sample.received_ns
                self._stamps_ns[column] = sample.stamp_ns

    def stale(self, now_ns: int) -> list[str]:
        ages_s = np.abs(now_ns - self._heard_ns) / 1e9
        return self._named(np.isnan(self.pose) | (ages_s > self._settings.stale_after_s))

    def forget_commands(self) -> None:
        self._commanded.clear()

    def astray(self, commanded: Array, now_ns: int) -> list[str]:
        """Joints far from everywhere they were told to be during the allowed delay."""
        self._commanded.append((now_ns, commanded))
        # Counted from the reading, so that a joint which falls silent is not taken for blocked.
        oldest_ns = self._heard_ns.min() - round(self._settings.following_delay_s * 1e9)
        while len(self._commanded) > 1 and self._commanded[1][0] <= oldest_ns:
            self._commanded.popleft()
        recent = np.array([pose for _, pose in self._commanded])
        error = np.maximum(recent.min(axis=0) - self.pose, self.pose - recent.max(axis=0))
        return self._named(error > self._tolerance) if self._settings.joints_measured else []

    def _named(self, chosen: Array) -> list[str]:
        return [self._names[column] for column in np.flatnonzero(chosen)]
