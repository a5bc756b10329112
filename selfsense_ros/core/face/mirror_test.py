"""The mirror test: samples in, a conclusion after each expression out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from selfsense_ros.core.face.expressions import Expression, ExpressionFinder, Motors
from selfsense_ros.core.face.methods import open_judge
from selfsense_ros.core.mirror.pictures import THUMBNAIL_WIDTH
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.mirror.synchronizer import PosedFrame, Synchronizer
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Sample

LARGEST_FACE_PX = 180
"""Frames are halved until the face is no larger."""
NOT_STARTED = Recognition("undecided", 0.0, "I have made no expression to judge by.")


class MirrorTest:
    def __init__(self, model: Model, settings: MirrorTestSettings = MirrorTestSettings()) -> None:
        self.model = model
        width, height = model.image_size
        widest = round(LARGEST_FACE_PX / model.arrays["shares"][0] * width / height)
        self.synchronizer = Synchronizer(
            model.joint_names, model.lag_s, max(widest, THUMBNAIL_WIDTH)
        )
        self._settings = settings
        self._motors = Motors.from_arrays(model.arrays)
        self._finder = ExpressionFinder(self._motors.jitter)
        self._latest: PosedFrame | None = None
        self.restart()

    def restart(self) -> None:
        """Start a new test, with a new error budget."""
        self.conclusion = NOT_STARTED
        self._judge = open_judge(self.model, self._settings)
        self._count = 0

    def add(self, sample: Sample) -> list[Recognition]:
        return self._look(self.synchronizer.add(sample))

    def run(self, samples: Iterable[Sample]) -> Iterator[Recognition]:
        """A whole recording. `conclusion` is then the verdict that stands at its end."""
        for sample in samples:
            yield from self.add(sample)
        yield from self._look(self.synchronizer.flush())
        self.synchronizer.check_joints()
        if expression := self._finder.flush():
            yield self._conclude(expression)

    def _look(self, frames: list[PosedFrame]) -> list[Recognition]:
        results = []
        for frame in frames:
            if frame.after_loop:
                self.restart()
            if frame.after_gap or (self._latest and self._latest.size != frame.size):
                self._finder = ExpressionFinder(self._motors.jitter)
            self._latest = None
            if not np.isnan(frame.pose).any():
                self._latest = replace(frame, pose=self._motors.pose(frame.pose))
                if expression := self._finder.add(self._latest):
                    results.append(self._conclude(expression))
        return results

    def _conclude(self, expression: Expression) -> Recognition:
        self._count += 1
        result = self._judge.step(expression)
        self.conclusion = result.following(self.conclusion, self._count, expression.after.stamp_ns)
        return self.conclusion


def try_out(model: Model) -> None:
    """Judge one blank expression, so that arrays that don't fit the method fail at once."""
    judge = open_judge(model, MirrorTestSettings())
    pose = Motors.from_arrays(model.arrays).pose(np.zeros(len(model.joint_names))) * 0
    blank = PosedFrame(0.0, np.zeros((48, 64, 3), np.uint8), pose)
    judge.step(Expression(blank, blank, [blank], np.zeros(1), pose[None]))
