"""Learning and mirror tests on the built-in heads."""

from collections.abc import Iterator
from typing import Any

from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.face.results import Recognition
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Sample
from selfsense_ros.sim.face.robot import FaceRobot, make_faces
from selfsense_ros.sim.robot import Truth
from selfsense_ros.sim.settings import SceneSettings

TEST_EXPRESSIONS = 15


def rehearse(scene: SceneSettings, expressions: int, seed: int = 0) -> Iterator[Sample]:
    """What the robot senses as it makes random expressions. The seed chooses them and the room."""
    for sample in make_faces(FaceRobot(seed, scene), expressions, seed):
        if not isinstance(sample, Truth):
            yield sample


def learn_head(
    scene: SceneSettings,
    expressions: int = 400,
    settings: FaceLearningSettings = FaceLearningSettings(),
    progress: Progress = silent,
) -> Model:
    return learn_face(rehearse(scene, expressions), settings, progress)


def trial(model: Model, scene: SceneSettings, seed: int, **changes: Any) -> Iterator[Recognition]:
    """A test in the seed's own room, with `changes` to the scene. It runs as far as it is read."""
    return MirrorTest(model).run(rehearse(scene.model_copy(update=changes), TEST_EXPRESSIONS, seed))
