"""Learning and mirror tests on the built-in heads."""

from collections.abc import Iterable, Iterator
from typing import Any

from selfsense_ros.core.face.dataset import MOST_EXPRESSIONS
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import NOT_STARTED, MirrorTest
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Sample
from selfsense_ros.sim.face import partners
from selfsense_ros.sim.face.robot import make_faces
from selfsense_ros.sim.robot import SimulatedRobot, Truth
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

PARTNERS = tuple(partners.PARTNERS)
TEST_EXPRESSIONS = 15


def sense(robot: SimulatedRobot, seed: int, expressions: int) -> Iterator[Sample]:
    """What the robot gets to know as it makes random expressions."""
    return (each for each in make_faces(robot, seed, expressions) if not isinstance(each, Truth))


def learn_head(
    scene: SceneSettings,
    settings: FaceLearningSettings = FaceLearningSettings(),
    progress: Progress = silent,
    expressions: int = MOST_EXPRESSIONS,
) -> Model:
    """In the room of seed 0."""
    return learn_face(sense(open_scene("face", 0, scene), 0, expressions), settings, progress)


def trial(model: Model, scene: SceneSettings, seed: int, **changes: Any) -> Iterator[Recognition]:
    """A test in the seed's own room, with `changes` to the scene. It runs as far as it is read."""
    robot = open_scene("face", seed, scene.model_copy(update=changes))
    return MirrorTest(model).run(sense(robot, seed, TEST_EXPRESSIONS))


def first_verdict(results: Iterable[Recognition]) -> Recognition:
    result = NOT_STARTED
    for result in results:
        if result.verdict != "undecided":
            break
    return result
