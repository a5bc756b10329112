"""Labels key frames while the robot still babbles, so that its model is ready sooner after."""

import os
from functools import partial

from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.methods import teach_body
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.errors import NothingToLearnError, SelfsenseError
from selfsense_ros.core.progress import Progress
from selfsense_ros.nodes.learning.learning_job import LearningJob

FIRST_S = 20.0
GROWTH = 1.5
"""It starts again when the video has grown by this factor."""
LEAST_SHARE = 0.4
"""Key frames from less of the video than this don't stand for all of it."""


class EarlyTeacher:
    def __init__(self, builder: DatasetBuilder, settings: BodyLearningSettings) -> None:
        self._problem = ""
        self._builder, self._settings = builder, settings
        self._job: LearningJob[Dataset] | None = None
        self._started_s = self._covered_s = 0.0
        self._taught: Dataset | None = None

    def poll(self) -> None:
        if self._job and (outcome := self._job.outcome):
            self._job, self._problem = None, ""
            if not isinstance(outcome, SelfsenseError):
                self._taught, self._covered_s = outcome, self._started_s
            elif not isinstance(outcome, NothingToLearnError):
                self._problem = str(outcome)
        is_due = self._builder.duration_s >= max(FIRST_S, GROWTH * self._started_s)
        if is_due and not self._job and self._settings.method == "learned":
            self._started_s = self._builder.duration_s
            self._job = LearningJob(partial(_teach, self._builder.snapshot(), self._settings))

    def health(self) -> dict[str, str]:
        health = {"labelled": f"{self._covered_s:.0f} s"} if self._started_s else {}
        return health | ({"warning: learning": self._problem} if self._problem else {})

    def finish(self) -> Dataset | None:
        """Stops any work, and gives the latest key frames if they will do."""
        if self._job:
            self._job.cancel()
            self._job = None
        return self._taught if self._covered_s >= LEAST_SHARE * self._builder.duration_s else None


def _teach(builder: DatasetBuilder, settings: BodyLearningSettings, progress: Progress) -> Dataset:
    os.nice(19)  # The robot is moving, and its nodes come first.
    return teach_body(builder, settings, progress)
