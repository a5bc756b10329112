"""Attenuation by subtraction (section III-A) and the enhanced image (section III-B)."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.attenuation import attenuate, own_motion, prediction_error
from selfsense_ros.core.body.calibration import stored_calibration
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.results import GRID_SHAPE, Commanded, MotionGrid, Prediction, Residual
from selfsense_ros.core.body.settings import AttenuationSettings
from selfsense_ros.core.body.zone import zone_mask
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame

EXPECTED_SHARE = 0.05
"""A cell belongs to the robot when more than this share of it is expected to move."""
EXTERNAL_SHARE = 0.25


class PaperAttenuator:
    def __init__(self, model: Model, settings: AttenuationSettings) -> None:
        self._zone = settings.zone
        self._in_zone = np.ones(GRID_SHAPE, bool)
        self._calibration = stored_calibration(model)
        self._image: Image = np.zeros((1, 1, 3), np.uint8)
        self._background = self._image
        self._background_age_s: float | None = None
        self._expected = self._left = np.zeros(GRID_SHAPE, np.float32)
        self._error = self._evidence = 0.0
        self._stamp_ns = 0

    def step(self, frame: Frame, grid: MotionGrid, prediction: Prediction) -> Residual:
        if self._zone and frame.image.shape != self._image.shape:
            zone = zone_mask(self._zone, (frame.image.shape[1], frame.image.shape[0]))
            self._in_zone = cv2.resize(zone, GRID_SHAPE[::-1], interpolation=cv2.INTER_AREA) > 0
        self._image, self._stamp_ns = frame.image, grid.stamp_ns
        if self._background_age_s is None:
            self._background, self._background_age_s = frame.image, 0.0
        if not grid.repeated:
            self._background_age_s += grid.interval_s
            self._expected = own_motion(grid, prediction)
            self._left = attenuate(grid.cells, self._expected)
            self._error = float(prediction_error(grid.cells, self._expected))
            seen = np.where(self._in_zone, grid.cells, self._expected)
            self._evidence = float(prediction_error(seen, self._expected))
        return Residual(
            stamp_ns=grid.stamp_ns,
            known=prediction.known,
            reason=prediction.reason,
            cells=self._left,
            prediction_error=self._error,
            evidence=self._evidence,
            calibration=self._calibration,
            cause="uncommanded" if prediction.commanded is Commanded.NO else "visitor",
        )

    def self_mask(self) -> Mask:
        return self._mask(self._expected > EXPECTED_SHARE)

    def external_mask(self) -> Mask:
        return self._mask(self._left > EXTERNAL_SHARE)

    def held_mask(self) -> Mask:
        return np.zeros(self._image.shape[:2], np.uint8)

    shadow_mask = held_mask

    def presence_mask(self) -> Mask:
        return self._mask((self._left > EXTERNAL_SHARE) & self._in_zone)

    def accept_scene(self) -> None:
        self._background, self._background_age_s = self._image, 0.0

    def enhanced_image(self) -> Image:
        if self._background.shape != self._image.shape:
            self._background = cv2.resize(self._background, self._image.shape[1::-1])
        return cv2.copyTo(self._background, self.self_mask(), self._image.copy())

    def pixel_age(self) -> Array:
        return np.float32(self._background_age_s or 0) * (self.self_mask() > 0)

    def view(self) -> Array:
        return np.eye(3)

    def objects(self) -> Objects:
        return Objects(self._stamp_ns)

    def health(self) -> dict[str, str]:
        return {}

    def _mask(self, cells: Array) -> Mask:
        height, width = self._image.shape[:2]
        rows = np.arange(height) * GRID_SHAPE[0] // height
        columns = np.arange(width) * GRID_SHAPE[1] // width
        return (cells[:, columns] * np.uint8(255)).take(rows, axis=0)
