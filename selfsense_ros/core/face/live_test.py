"""A mirror test that chooses its own expressions, and whose verdict does not outlive them."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.face.mirror_test import NOT_STARTED, MirrorTest
from selfsense_ros.core.mirror.results import STALE_S, Recognition
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.samples import Frame, Sample

PAUSE_S = (0.1, 0.9)
"""Irregular, so that nobody can keep time with the robot without watching it."""
ASK_AGAIN_S = 5.0


class LiveTest(MirrorTest):
    def __init__(
        self, model: Model, settings: MirrorTestSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(model, settings)
        self._rng = rng
        self._now_ns = self._due_ns = self._judged_ns = 0

    def add(self, sample: Sample) -> list[Recognition]:
        results = super().add(sample)
        if isinstance(sample, Frame):
            self._now_ns = sample.received_ns
            if results:
                self._judged_ns = self._now_ns
                self._due_ns = self._now_ns + to_ns(self._rng.uniform(*PAUSE_S))
            elif abs(self._now_ns - self._judged_ns) > to_ns(STALE_S):
                self._judged_ns = self._now_ns
                self._judge.lapse()
                self.conclusion, self._count = NOT_STARTED, 0
        return results

    def request(self) -> Array | None:
        """When the next expression is due: joint positions, drawn evenly from those learned."""
        if self._latest is None or 0 < self._due_ns - self._now_ns <= to_ns(ASK_AGAIN_S):
            return None
        self._due_ns = self._now_ns + to_ns(ASK_AGAIN_S)
        return self._motors.positions(self._rng.uniform(-1, 1, len(self._latest.pose)))
