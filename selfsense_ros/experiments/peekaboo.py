"""Violation of expectation, as infants are tested for object permanence."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from rich.console import RenderableType
from rich.table import Table

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.monitor import BodyMonitor, FrameResult
from selfsense_ros.core.body.objects.overlay import draw_objects
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress
from selfsense_ros.core.streams.samples import Sample
from selfsense_ros.experiments.elbow_setup import save_strips
from selfsense_ros.experiments.peekaboo_scoring import PeekabooScorer
from selfsense_ros.sim.peekaboo import Event, Peekaboo
from selfsense_ros.sim.robot import Truth
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings

SCENE = "nao5"
BABBLING_S = 120
ROUNDS = 6
FIGURE_FRAMES = 7


def reproduce(output: Path, seed: int, progress: Progress) -> list[RenderableType]:
    model = _learn(seed, progress)
    robot = open_scene(SCENE, seed, SceneSettings(take=1, truth="all"))
    scorer = PeekabooScorer()
    pictures: dict[Event, list[Image]] = defaultdict(list)
    for result, truth in _watch(model, Peekaboo(robot, seed).trials(ROUNDS)):
        scorer.add(result.objects, result.enhanced, truth)
        if (trial := truth.facts.get("trial")) is not None:
            progress("Playing peekaboo", trial / (ROUNDS * len(Event)))
            shown = pictures[Event(int(truth.facts["event"]))]
            if trial < len(Event) and (shown or "ball_x" in truth.facts):
                shown.append(result.frame.image // 4 + result.enhanced // 4 * 3)
                draw_objects(shown[-1], result.objects)
    strips = {
        _name(event).replace(" moving", "\nmoving"): _spread(pictures[event]) for event in Event
    }
    save_strips(output / "peekaboo.png", "The enhanced image, with a trace of the arm", strips)
    return [_table(scorer), _tracking(scorer)]


def _learn(seed: int, progress: Progress) -> Model:
    builder = DatasetBuilder()
    for sample in record(open_scene(SCENE, seed, SceneSettings(ball="none")), BABBLING_S, seed):
        if not isinstance(sample, Truth):
            builder.add(sample)
            progress("Babbling", builder.duration_s / BABBLING_S)
    return learn_body(builder, BodyLearningSettings(seed=seed), progress)


def _watch(model: Model, scene: Iterable[Sample | Truth]) -> Iterator[tuple[FrameResult, Truth]]:
    """Each frame's result beside its truth, which the monitor never sees."""
    truths: deque[Truth] = deque()
    results: deque[FrameResult] = deque()

    def samples() -> Iterator[Sample]:
        for sample in scene:
            if isinstance(sample, Truth):
                truths.append(sample)
            else:
                yield sample

    for result in BodyMonitor(model).run(samples()):
        results.append(result)
        while results and truths:
            yield results.popleft(), truths.popleft()
    yield from zip(results, truths, strict=True)


def _table(scorer: PeekabooScorer) -> Table:
    table = Table("The ball", "Event", "Trials", "Surprised", title="Peekaboo")
    for event in Event:
        surprised = scorer.surprised[event].values()
        kind = "impossible" if event.impossible else "possible"
        table.add_row(_name(event), kind, str(len(surprised)), str(sum(surprised)))
    return table


def _tracking(scorer: PeekabooScorer) -> str:
    return (
        f"A rolling ball was drawn within a radius of its place in {sum(scorer.drawn)} of "
        f"{len(scorer.drawn)} hidden frames, and kept its identity in "
        f"{sum(scorer.identity_kept)} of {len(scorer.identity_kept)} passes."
    )


def _name(event: Event) -> str:
    return event.name.lower().replace("_", " ")


def _spread(images: list[Image]) -> list[Image]:
    return [images[index] for index in np.linspace(4, len(images) - 9, FIGURE_FRAMES, dtype=int)]
