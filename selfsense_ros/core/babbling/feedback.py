"""The joints as measured: where they are, and whether that is fresh and still."""

import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.ranges import Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.samples import JointSample

NOISE_SHARE_OF_RANGE = 0.04


class JointFeedback:
    """Arrays are in the order of `limits.names`."""

    def __init__(self, limits: Limits, settings: BabblingSettings) -> None:
        self._columns = {name: column for column, name in enumerate(limits.names)}
        self._stale_ns = to_ns(settings.stale_after_s)
        self.noise = np.minimum(settings.joint_noise, NOISE_SHARE_OF_RANGE * limits.scale)
        """The smallest change that counts as movement."""
        self.pose = np.full(len(limits.names), np.nan)
        self.heard_ns = np.zeros(len(limits.names), np.int64)
        self._stamps_ns, self._moved_ns = self.heard_ns.copy(), self.heard_ns.copy()
        self._moved_to = self.pose.copy()

    def add(self, sample: JointSample) -> None:
        for name, position in zip(sample.names, sample.positions, strict=False):
            column = self._columns.get(name)
            if column is None or not math.isfinite(position) or not self._is_news(sample, column):
                continue
            self.pose[column] = position
            self.heard_ns[column], self._stamps_ns[column] = sample.received_ns, sample.stamp_ns
            still = abs(position - self._moved_to[column]) <= self.noise[column]
            if not still or sample.received_ns < self._moved_ns[column]:
                self._moved_to[column], self._moved_ns[column] = position, sample.received_ns

    def stale(self, now_ns: int) -> Array:
        return np.isnan(self.pose) | (np.abs(now_ns - self.heard_ns) > self._stale_ns)

    def moving(self, within_s: float) -> Array:
        """Counted back from each joint's latest reading, so that silence is not stillness."""
        return self.heard_ns - self._moved_ns < to_ns(within_s)

    def age_s(self, now_ns: int) -> float:
        return float(now_ns - self.heard_ns.min()) / SECOND_NS

    def _is_news(self, sample: JointSample, column: int) -> bool:
        """A driver that has lost its robot may repeat its last stamp, and a bag plays old ones.

        Only after a silence can an older stamp be the robot's, whose clock was set back.
        """
        if not sample.stamp_ns or sample.stamp_ns > self._stamps_ns[column]:
            return True
        silent = abs(sample.received_ns - self.heard_ns[column]) > 2 * self._stale_ns
        return silent and sample.stamp_ns != self._stamps_ns[column]
