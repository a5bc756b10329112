"""Lines each frame up with the scene, in light and in place."""

from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import drift
from selfsense_ros.core.body.learned.inference.light import line_gains, relit
from selfsense_ros.core.body.learned.inference.room import recognise, shift_since_learning
from selfsense_ros.core.body.learned.inference.scene import Recalled, Scene
from selfsense_ros.core.body.learned.inference.stabilizer import Stabilizer
from selfsense_ros.core.body.learned.self_model import SelfModel

LOST_SHARE, LOST_S, JUMP_PX = 0.25, 0.5, 4
"""With this share of the picture unlike the scene for so long, the camera may have jumped."""


class Aligned(NamedTuple):
    picture: Image
    """Under the scene's light."""
    scene: Recalled
    gains: Array
    """How much brighter each colour of the camera's frame is."""
    view: Array
    """Takes this frame's pixels to the reference view."""
    back: Array | None
    """Takes them to the previous frame's; None if the picture stayed put."""


class Aligner:
    def __init__(self, model: SelfModel, small: Image, rotation: Array, clear: Mask) -> None:
        """The scene starts as the learned room, if that is what `small` shows where `clear`."""
        self._model, self.turned = model, model.camera.homography(rotation)
        found = recognise(model, small, self.turned, clear)
        self.complaint, self.is_room = found.complaint, found.is_room
        self.stabilizer = Stabilizer(model.camera.lens(), model.size, found.offset)
        self.scene = Scene(model, model.room[..., :3], model.room[..., 3] * np.uint8(found.is_room))
        self._gains: Array = np.ones(3, np.float32)
        self._view = self.turned @ found.offset
        self._lost_s = 0.0

    def step(self, small: Image, rotation: Array, clear: Mask, seconds: float) -> Aligned:
        """`clear` is where the previous frame showed the scene."""
        camera, stabilizer = self._model.camera, self.stabilizer
        turned, turn = camera.homography(rotation), camera.turn(rotation)
        turning, self.turned = bool(cv2.norm(turned, self.turned)), turned
        scene = self.scene.recall(turned @ stabilizer.offset, turn)
        clear = clear & ~scene.guessed
        gains = line_gains(small, scene.mean, clear, self._gains)
        picture, self._gains = relit(small, gains, scene.mean), gains.mean(axis=0)
        shifted = stabilizer.step(picture, scene.mean, clear, turning, seconds)
        view, earlier = turned @ stabilizer.offset, self._view
        if shifted:
            scene = self.scene.recall(view, turn)
        self._view, back = view, np.linalg.solve(earlier, view) if shifted or turning else None
        return Aligned(picture, scene, self._gains, view, back)

    def has_jumped(self, small: Image, changed_share: float, seconds: float) -> bool:
        """Whether the camera has moved too far between two frames to be followed."""
        self._lost_s = self._lost_s + seconds if changed_share > LOST_SHARE else 0.0
        if self._lost_s < LOST_S:
            return False
        self._lost_s, size = 0.0, self._model.size
        if (offset := shift_since_learning(self._model, small, self.turned)) is None:
            return False
        jumps = np.abs(drift(offset, size) - drift(self.stabilizer.offset, size))
        return float(jumps.mean()) > JUMP_PX
