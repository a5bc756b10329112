"""What a body method, `paper` or `learned`, provides."""

from typing import Protocol

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.results import Expectation, MotionGrid, Prediction, Residual
from selfsense_ros.core.streams.samples import Frame


class Predictor(Protocol):
    def expect(self, pose: Array, movement: Array) -> Expectation:
        """What the camera should show after `movement` has ended at `pose`."""

    def expected_grids(self, poses: Array, movements: Array) -> Array:
        """The grid alone, for many (n, joints) poses at once: (n, rows, columns)."""


class Attenuator(Protocol):
    """Steps through frames. Pictures are of the latest one, at its size, drawn on request."""

    def step(self, frame: Frame, grid: MotionGrid, prediction: Prediction) -> Residual: ...

    def self_mask(self) -> Mask: ...

    def external_mask(self) -> Mask: ...

    def held_mask(self) -> Mask:
        """What the robot carries or pushes."""

    def presence_mask(self) -> Mask:
        """What came by itself, moving or not."""

    def shadow_mask(self) -> Mask:
        """The robot's own shadow."""

    def enhanced_image(self) -> Image: ...

    def pixel_age(self) -> Array:
        """float32 seconds since each pixel of the enhanced image was seen; infinite if never."""

    def view(self) -> Array:
        """The homography from the frame's pixels to a view that the whole run shares."""

    def objects(self) -> Objects: ...

    def accept_scene(self) -> None:
        """What is in view now belongs to the scene."""

    def health(self) -> dict[str, str]:
        """What the user should know. The keys of warnings start with `warning`."""
