"""The learned method's attenuation: masks, enhanced image and evidence for each frame."""

from dataclasses import replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.attenuation import own_motion, prediction_error
from selfsense_ros.core.body.calibration import stored_calibration
from selfsense_ros.core.body.learned.inference import drawing
from selfsense_ros.core.body.learned.inference.evidence import Weigher
from selfsense_ros.core.body.learned.inference.mounting import MountingCheck
from selfsense_ros.core.body.learned.inference.watcher import Sight, Watcher
from selfsense_ros.core.body.learned.pixels import above, grow
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.objects.tracker import ObjectTracker
from selfsense_ros.core.body.results import Commanded, Expectation, MotionGrid, Prediction, Residual
from selfsense_ros.core.body.settings import AttenuationSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame

JOLT_SHARE = 0.022
"""An unexplained shift of this share of the picture's width is a push, not sway."""
DECISIVE = 2.0
"""How far above the threshold the evidence goes when the robot itself moves wrongly."""


class LearnedAttenuator:
    def __init__(self, model: Model, settings: AttenuationSettings) -> None:
        self_model = SelfModel.stored_in(model)
        self._camera = self_model.camera
        self._calibration = stored_calibration(model)
        self._misfit_limit = model.thresholds["misfit"]
        self._jolt_limit = JOLT_SHARE * self_model.size[0]
        self._watcher = Watcher(self_model)
        self._weigher = Weigher()
        self._mounting = MountingCheck(self_model.landmarks, model.thresholds["usual_misfit"])
        self._tracker: ObjectTracker | None = None
        self._objects = Objects(0, (), ())
        self._image: Image = np.zeros((1, 1, 3), np.uint8)
        self._sight: Sight | None = None
        self._seen_ns: int | None = None
        self._evidence = 0.0
        self._disowned = False

    def step(self, frame: Frame, grid: MotionGrid, prediction: Prediction) -> Residual:
        if self._tracker is None or frame.image.shape != self._image.shape:
            self._tracker = ObjectTracker(frame.image.shape[1::-1])
        self._image = frame.image
        if prediction.expected is None:
            self._sight, self._evidence, self._objects = None, 0.0, Objects(frame.time_ns, (), ())
        elif not grid.repeated or self._sight is None:
            self._sight = sight = self._see(frame, grid, prediction.expected)
            self._weigh(sight, grid, prediction, prediction.expected)
            self._objects = self._tracker.step(
                frame.time_ns,
                sight.glimpse.picture,
                sight.glimpse.memory,
                sight.body,
                sight.foreign,
                sight.steadied.carry,
            )
        else:
            self._objects = replace(self._objects, stamp_ns=frame.time_ns, surprises=())
        reason = prediction.reason or self._mounting.complaint
        return Residual(
            stamp_ns=frame.time_ns,
            known=not reason,
            reason=reason,
            cells=self._unattenuated(grid.cells),
            prediction_error=float(prediction_error(grid.cells, own_motion(grid, prediction))),
            evidence=self._evidence,
            calibration=self._calibration,
        )

    def self_mask(self) -> Mask:
        if self._sight is None:
            return np.zeros(self._image.shape[:2], np.uint8)
        return drawing.body_mask(self._sight, self._image)

    def external_mask(self) -> Mask:
        if self._sight is None or self._mounting.complaint:
            return np.zeros(self._image.shape[:2], np.uint8)
        return drawing.enlarged_mask(self._external(self._sight), self._size)

    def held_mask(self) -> Mask:
        return np.zeros(self._image.shape[:2], np.uint8)

    presence_mask, shadow_mask = external_mask, held_mask

    def accept_scene(self) -> None:
        self._sight = None

    def enhanced_image(self) -> Image:
        if self._sight is None or self._tracker is None:
            return self._image
        enhanced = drawing.enhanced(self._sight, self._image)
        self._tracker.draw(enhanced)
        return enhanced

    def pixel_age(self) -> Array:
        if self._sight is None:
            return np.zeros(self._image.shape[:2], np.float32)
        return drawing.ages(self._sight, self._size)

    def objects(self) -> Objects:
        return self._objects

    def health(self) -> dict[str, str]:
        return {"warning: camera moved": self._mounting.report} if self._mounting.report else {}

    @property
    def _size(self) -> tuple[int, int]:
        return self._image.shape[1], self._image.shape[0]

    def _see(self, frame: Frame, grid: MotionGrid, expected: Expectation) -> Sight:
        # A live node may have dropped frames that the grid's interval knows nothing of.
        since_s = 0.0 if self._seen_ns is None else (frame.time_ns - self._seen_ns) / SECOND_NS
        self._seen_ns = frame.time_ns
        follows = self._sight is not None and grid.interval_s > 0
        interval_s = since_s if 0 < since_s < 60 else grid.interval_s
        return self._watcher.step(frame.image, expected, interval_s, follows)

    def _weigh(
        self, sight: Sight, grid: MotionGrid, prediction: Prediction, expected: Expectation
    ) -> None:
        if not grid.interval_s:
            self._weigher = Weigher()
        if expected.uncertainty > 1:
            self._weigher, self._evidence, self._disowned = Weigher(), 0.0, False
            return
        clues = self._weigher.step(sight, grid.cells, grid.interval_s)
        pushed = prediction.commanded is Commanded.NO
        wrongness = max(
            clues.misfit / self._misfit_limit * clues.moving,
            2.0 * (pushed and clues.moving),
            sight.steadied.jolt_px / self._jolt_limit,
        )
        self._disowned = wrongness > 1
        threshold = self._calibration.threshold
        self._evidence = max(clues.intrusion, threshold + min(8 * (wrongness - 1), DECISIVE))
        self._mounting.step(
            sight.glimpse.picture,
            self._camera.homography(expected.camera_rotation),
            clues.misfit,
            sight.steadied.jolt_px > self._jolt_limit / 2,
            grid.interval_s,
        )

    def _external(self, sight: Sight) -> Array:
        """uint8 chance. A body that moves wrongly is not the robot's doing."""
        chance = cv2.convertScaleAbs(sight.external_chance, alpha=255)
        return cv2.max(chance, sight.body_chance[::2, ::2]) if self._disowned else chance

    def _unattenuated(self, cells: Array) -> Array:
        if self._sight is None or self._disowned:
            return cells
        external = grow(above(self._sight.external_chance, 0.5), 1)
        return cells * (cv2.resize(external, cells.shape[::-1], interpolation=cv2.INTER_AREA) > 0)
