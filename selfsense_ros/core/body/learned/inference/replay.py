"""Runs the per-frame code over a lesson's frames."""

from collections.abc import Iterator

from selfsense_ros.core.body.learned.inference.evidence import Clues, Weigher
from selfsense_ros.core.body.learned.inference.watcher import Sight, Watcher
from selfsense_ros.core.body.learned.predictor import LearnedPredictor
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.lesson import Lesson


def replay(model: SelfModel, lesson: Lesson) -> Iterator[tuple[Sight, Clues]]:
    predictor, watcher, weigher = LearnedPredictor(model), Watcher(model), Weigher()
    for row, interval_s in enumerate(lesson.intervals_s):
        expected = predictor.expect(lesson.poses[row], lesson.movements[row])
        sight = watcher.step(lesson.images[row], expected, interval_s, interval_s > 0)
        yield sight, weigher.step(sight, lesson.grids[row], interval_s)
