"""The learned forward model."""

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_picture import BodyPainter, no_prior
from selfsense_ros.core.body.learned.motion_map import MotionMap
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.results import Expectation


class LearnedPredictor:
    def __init__(self, model: SelfModel) -> None:
        self._model = model
        self._painter = BodyPainter(model.body_map, model.size)
        self._motion_map = MotionMap(model.body_map, model.camera)

    def expect(self, pose: Array, movement: Array) -> Expectation:
        motion = self._motion_map.motion(pose[None], movement[None])
        body, look = self._painter.paint(motion.quadratics[0])
        if (uncertainty := self._model.familiarity.uncertainty(pose)) > 1:
            body, look = no_prior(body.shape)
        grid = motion.grids(self._model.motion_weights)[0]
        return Expectation(grid, body, look, uncertainty, self._model.camera.rotation(pose))

    def expected_grids(self, poses: Array, movements: Array) -> Array:
        return self._motion_map.motion(poses, movements).grids(self._model.motion_weights)
