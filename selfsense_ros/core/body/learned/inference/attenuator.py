"""The learned method's attenuation: masks, enhanced image and evidence for each frame."""

from dataclasses import replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.attenuation import own_motion, prediction_error
from selfsense_ros.core.body.calibration import stored_calibration
from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.pictures import Pictures
from selfsense_ros.core.body.learned.inference.scorer import MISFIT_S, FrameScorer
from selfsense_ros.core.body.learned.inference.segmenter import Segmentation, Segmenter
from selfsense_ros.core.body.learned.pixels import above, dilate
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.objects.tracker import ObjectTracker
from selfsense_ros.core.body.results import (
    Cause,
    Commanded,
    Expectation,
    MotionGrid,
    Prediction,
    Residual,
)
from selfsense_ros.core.body.settings import AttenuationSettings
from selfsense_ros.core.body.working_size import shrink
from selfsense_ros.core.body.zone import zone_mask
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame

JOLT_SHARE = 0.02
"""An unexplained shift of this share of the picture's width is a push, not sway."""
FAULT_S = 0.4
"""A fault stays the cause for this long, as the score takes time to fall."""
FOREIGN_SHARE, VOUCH_S = 0.15, 2 * MISFIT_S
"""What is present is no misplaced body if it has other colours, or came while the body fitted."""
LEAST_PRESENT = 12
"""Working pixels. Less is a crumb of shadow or of the body's outline."""
DECISIVE = 2.0
"""How far above the threshold the evidence goes when the robot itself moves wrongly."""


class LearnedAttenuator:
    def __init__(self, model: Model, settings: AttenuationSettings) -> None:
        self_model = SelfModel.stored_in(model)
        self._size, self._zone = self_model.size, settings.zone
        self._calibration = stored_calibration(model)
        self._misfit_limit = model.thresholds["misfit"]
        self._segmenter, self._scorer = Segmenter(self_model), FrameScorer()
        self._tracker = ObjectTracker((1, 1))
        self._objects = Objects(0)
        self._image: Image = np.zeros((1, 1, 3), np.uint8)
        self._pictures: Pictures | None = None
        self._palette, self._gains, self._present = self_model.palette, np.ones(3), False
        self._seen_ns: int | None = None
        self._evidence = self._fault_s = self._fitted_s = 0.0
        self._cause: Cause = "visitor"
        self._warnings: dict[str, str] = {}

    def step(self, frame: Frame, grid: MotionGrid, prediction: Prediction) -> Residual:
        if frame.image.shape != self._image.shape:
            self._fit_to(frame.image.shape[1::-1])
        self._image, reason = frame.image, prediction.reason
        if prediction.expected is None:
            self._pictures, self._evidence, self._objects = None, 0.0, Objects(frame.time_ns)
        elif grid.repeated and self._pictures:
            self._objects = replace(self._objects, stamp_ns=frame.time_ns, surprises=())
        else:
            reason = self._see(frame, grid, prediction, prediction.expected) or reason
        return Residual(
            stamp_ns=frame.time_ns,
            known=not reason,
            reason=reason,
            cells=self._unattenuated(grid.cells),
            prediction_error=float(prediction_error(grid.cells, own_motion(grid, prediction))),
            evidence=self._evidence,
            calibration=self._calibration,
            cause=self._cause,
            present=self._present and self._pictures is not None,
        )

    def accept_scene(self) -> None:
        self._segmenter.accept_scene()

    def self_mask(self) -> Mask:
        return self._pictures.body() if self._pictures else self._nothing()

    def external_mask(self) -> Mask:
        if self._pictures is None:
            return self._nothing()
        return self._pictures.enlarged(self._external(self._pictures))

    def held_mask(self) -> Mask:
        return self._pictures.held() if self._pictures else self._nothing()

    def presence_mask(self) -> Mask:
        if self._pictures is None:
            return self._nothing()
        return self._pictures.enlarged(self._pictures.present & self._segmenter.zone)

    def shadow_mask(self) -> Mask:
        return self._pictures.shadow() if self._pictures else self._nothing()

    def enhanced_image(self) -> Image:
        if self._pictures is None:
            return self._image
        enhanced = self._pictures.enhanced()
        self._tracker.draw(enhanced, self._gains)
        return enhanced

    def pixel_age(self) -> Array:
        return self._pictures.age() if self._pictures else self._nothing().astype(np.float32)

    def view(self) -> Array:
        return self._pictures.view() if self._pictures else np.eye(3)

    def objects(self) -> Objects:
        return self._objects

    def health(self) -> dict[str, str]:
        return self._warnings

    def _fit_to(self, size: tuple[int, int]) -> None:
        self._tracker = ObjectTracker(size)
        self._segmenter.zone = above(shrink(zone_mask(self._zone, size), self._size), 0)

    def _seconds(self, frame: Frame, grid: MotionGrid) -> float:
        """A live node may have dropped frames that the grid's interval knows nothing of."""
        earlier_ns, self._seen_ns = self._seen_ns, frame.time_ns
        if earlier_ns is None:
            return 0.0
        since_s = (frame.time_ns - earlier_ns) / SECOND_NS
        return min(since_s, 60.0) if since_s > 0 else grid.interval_s or 60.0

    def _weigh(
        self, seen: Segmentation, grid: MotionGrid, prediction: Prediction, uncertainty: float
    ) -> float:
        """Returns the body's misfit, as a share of its limit."""
        if not grid.interval_s or uncertainty > 1:
            self._scorer = FrameScorer()
        scores = self._scorer.step(seen, grid.cells, grid.interval_s)
        faults: dict[Cause, float] = {
            "shaken": seen.jolt_px / (JOLT_SHARE * self._size[0]),
            "uncommanded": 2.0 * (prediction.commanded is Commanded.NO and scores.moving),
            "mismatch": scores.misfit / self._misfit_limit * scores.moving,
        }
        self._fault_s -= grid.interval_s
        if cause := next((cause for cause, size in faults.items() if size > 1), None):
            self._cause, self._fault_s = cause, FAULT_S
        elif self._fault_s < 0:
            self._cause = "visitor"
        fault = self._calibration.threshold + min(8 * (max(faults.values()) - 1), DECISIVE)
        self._evidence = max(scores.intrusion, fault)
        return scores.misfit / self._misfit_limit

    def _see(
        self, frame: Frame, grid: MotionGrid, prediction: Prediction, expected: Expectation
    ) -> str:
        """Why the camera's frames can't be judged, if they can't."""
        seen = self._segmenter.step(frame.reduced, expected, self._seconds(frame, grid))
        misfit = self._weigh(seen, grid, prediction, expected.uncertainty)
        if complaint := self._segmenter.complaint:
            self._warnings["warning: camera"] = complaint
            self._pictures, self._objects = None, Objects(frame.time_ns)
            return complaint
        aligned, scene = seen.aligned, self._segmenter.aligner.scene
        self._pictures = pictures = Pictures(frame.image, seen, scene, self._palette)
        self._gains, self._present = aligned.gains, seen.attribution.presence >= LEAST_PRESENT
        self._fitted_s = self._present * (self._fitted_s + grid.interval_s * (misfit <= 1))
        # The body itself may be what is out of place. A model with no palette can't tell.
        if self._present and misfit > 1 and self._fitted_s < VOUCH_S and not self._palette.all():
            self._present = pictures.foreign_share() > FOREIGN_SHARE
        self._objects = self._tracker.step(
            frame.time_ns,
            aligned.picture,
            aligned.scene.latest,
            pictures.own,
            pictures.present,
            None if aligned.back is None else np.linalg.inv(aligned.back),
            seen.attribution.absences,
            pictures.handled_colours(),
        )
        return ""

    def _nothing(self) -> Mask:
        return np.zeros(self._image.shape[:2], np.uint8)

    def _external(self, pictures: Pictures) -> Mask:
        """A body that moves wrongly is not the robot's doing."""
        moving = pictures.of_class(kinds.OTHER) & self._segmenter.zone
        return moving if self._cause == "visitor" else moving | pictures.own

    def _unattenuated(self, cells: Array) -> Array:
        if self._pictures is None or self._cause != "visitor":
            return cells
        external = dilate(self._external(self._pictures), 2)
        return cells * (cv2.resize(external, cells.shape[::-1], interpolation=cv2.INTER_AREA) > 0)
