"""What a cheap camera does to a perfect picture."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Image
from selfsense_ros.sim.chance import Wander, generator
from selfsense_ros.sim.settings import SceneSettings

LENS_BLUR_PX = 0.6
EXPOSURE_PERIOD_S = 14.0


class CameraEffects:
    def __init__(self, seed: int, settings: SceneSettings) -> None:
        self._settings = settings
        self._rng = generator("camera", seed, settings.take)
        self._exposure = Wander(self._rng, 1, EXPOSURE_PERIOD_S)
        # Drawing fresh noise costs more than rendering, so each frame cuts its own from a pool.
        values = 4 * settings.width * settings.height * 3
        self._noise = self._rng.normal(0, settings.noise, values).round().astype(np.int16)

    def repeats_frame(self) -> bool:
        return self._rng.random() < self._settings.repeats

    def expose(self, picture: Image, time_s: float) -> Image:
        """The picture through the lens, before the sensor adds its faults."""
        gain = 1 + self._settings.exposure_drift * self._exposure(time_s)[0]
        return cv2.convertScaleAbs(cv2.GaussianBlur(picture, (3, 3), LENS_BLUR_PX), alpha=gain)

    def capture(self, picture: Image, time_s: float) -> Image:
        start = self._rng.integers(self._noise.size - picture.size)
        noise = self._noise[start : start + picture.size].reshape(picture.shape)
        image = cv2.add(self.expose(picture, time_s), noise, dtype=cv2.CV_8U)
        if quality := self._settings.jpeg_quality:
            jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
            return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        return image
