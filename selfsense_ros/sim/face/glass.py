"""What a mirror that hangs badly does to the picture: roll, slant, wavering, glare and blur."""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.sim.chance import Wander, generator
from selfsense_ros.sim.settings import SceneSettings

WAVER = np.array([0.05, 0.05, 0.04, 0.05])
"""Across and down as shares of the height, in size, and in radians."""
WAVER_PERIOD_S = 2.5
HAND_MIRROR = 0.45
"""Its radius, as a share of the picture's height."""
RIM = (40, 60, 90)


class Glass:
    """`centre` is about where the face is. The seed chooses the slant's axis and the glare."""

    def __init__(self, seed: int, settings: SceneSettings, centre: Array) -> None:
        rng = generator("glass", seed)
        self._settings, self._centre = settings, centre
        self._size = settings.width, settings.height
        self._waver = Wander(generator("waver", seed, settings.take), 4, WAVER_PERIOD_S)
        axis, streak = rng.uniform(0, 2 * math.pi, 2)
        slant = math.radians(settings.slant_deg) * np.array([math.cos(axis), math.sin(axis), 0])
        self._hanging = Rotation.from_rotvec(slant).as_matrix() * (1, 1, 0) + np.diag((0, 0, 1))
        self._hanging[2, :2] /= 1.4 * settings.height
        self._homography = np.eye(3)
        self._room: Image | None = None

        rows, columns = np.indices(self._size[::-1])
        x, y = centre + rng.uniform(-0.15, 0.15, 2) * settings.height
        away = ((columns - x) * math.cos(streak) + (rows - y) * math.sin(streak)) / settings.height
        self._glare = (settings.glare * np.exp(-np.square(away / 0.1))).astype(np.float32)

    def show(self, image: Image, time_s: float) -> Image:
        settings = self._settings
        across, down, growth, roll = WAVER * self._waver(time_s) * settings.hand_held
        similarity = cv2.getRotationMatrix2D(
            (0, 0), settings.roll_deg + math.degrees(roll), 1 + growth
        )
        similarity[:, 2] = self._centre + settings.height * np.array([across, down])
        to_centre = np.eye(3)
        to_centre[:2, 2] = -self._centre
        self._homography = np.vstack([similarity, (0, 0, 1)]) @ self._hanging @ to_centre
        shown = self.move(image, cv2.BORDER_REPLICATE)
        if settings.hand_held:
            shown = self._framed(shown, similarity[:, 2])
        if settings.glare:
            shown = cv2.blendLinear(shown, np.full_like(shown, 255), 1 - self._glare, self._glare)
        return cv2.GaussianBlur(shown, (0, 0), settings.blur_px) if settings.blur_px else shown

    def move(self, image: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        """As the latest picture was moved."""
        if np.allclose(self._homography, np.eye(3)):
            return image
        return cv2.warpPerspective(image, self._homography, self._size, borderMode=border)

    def _framed(self, image: Image, centre: Array) -> Image:
        """Outside the rim stands a still room: a corner of the first picture, enlarged."""
        if self._room is None:
            height, width = image.shape[:2]
            self._room = cv2.resize(image[: height // 5, : width // 5], self._size)
        circle = centre.round().astype(int).tolist(), round(HAND_MIRROR * len(image))
        inside = cv2.circle(np.zeros(image.shape[:2], np.uint8), *circle, 1, -1)
        return cv2.circle(cv2.copyTo(image, inside, self._room.copy()), *circle, RIM, 5)
