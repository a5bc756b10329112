"""How the joints turn the camera, and what that does to the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array


@dataclass(frozen=True)
class Camera:
    """A pinhole camera at the end of a chain of joints. A still camera has no such joints."""

    joints: Array
    """Indices into the pose, from the base outwards."""
    axes: Array
    """(joints, 3): the rotation vector for one unit of each joint."""
    rest: Array
    """Their positions in the reference view."""
    focal: Array
    """(1,), in pixels at the working size."""
    size: Array
    """The working width and height."""

    def rotation(self, pose: Array) -> Array:
        """The rotation vector from the reference view, in the optical frame."""
        if not len(self.joints):
            return np.zeros(3)
        turned = np.eye(3)
        for axis, angle in zip(self.axes, pose[self.joints] - self.rest, strict=True):
            turned = turned @ cv2.Rodrigues(axis * angle)[0]
        return cv2.Rodrigues(turned)[0].ravel()

    def homography(self, rotation: Array) -> Array:
        """Takes the pixels of a turned view to those of the reference view."""
        if not rotation.any():
            return np.eye(3)
        lens = self.lens()
        return lens @ cv2.Rodrigues(rotation.astype(float))[0] @ np.linalg.inv(lens)

    def turn(self, rotation: Array) -> Array:
        """About how far the middle of a turned view is from that of the reference view."""
        return self.focal[0] * np.array([rotation[1], -rotation[0]])

    def lens(self) -> Array:
        x, y = (self.size - 1) / 2
        return np.array([[self.focal[0], 0, x], [0, self.focal[0], y], [0, 0, 1]])
