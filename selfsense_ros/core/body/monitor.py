"""The four stages in one chain, for recordings and for Python callers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from time import perf_counter

from threadpoolctl import ThreadpoolController

from selfsense_ros.core.arrays import Image, Mask
from selfsense_ros.core.body.agency import AgencyJudge
from selfsense_ros.core.body.methods import check_image_size, open_attenuator
from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.body.results import Agency, MotionGrid, Prediction, Residual
from selfsense_ros.core.body.settings import AttenuationSettings, CommandSettings
from selfsense_ros.core.body.zone import zone_mask
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_image_limit
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame, JointSample, Sample

MISSING_JOINTS_PATIENCE_NS = 30 * SECOND_NS


@dataclass(frozen=True, slots=True)
class FrameResult:
    frame: Frame
    grid: MotionGrid
    prediction: Prediction
    residual: Residual
    agency: Agency
    self_mask: Mask
    external_mask: Mask
    held_mask: Mask
    presence_mask: Mask
    enhanced: Image
    objects: Objects
    compute_ms: float
    """From the decoded frame to everything above, without the wait for joints."""


class BodyMonitor:
    def __init__(
        self,
        model: Model,
        settings: AttenuationSettings = AttenuationSettings(),
        commands: CommandSettings = CommandSettings(),
    ) -> None:
        self._model, self._zone = model, settings.zone
        self._detector = MotionDetector()
        self._forward_model = ForwardModel(model, commands=commands)
        self.attenuator = open_attenuator(model, settings)
        """At the frame last yielded."""
        self._judge = AgencyJudge()
        self._waiting: deque[tuple[Frame, MotionGrid, float]] = deque()
        # On work this small, more threads only spin. The caller has them back at each result.
        self._one_blas_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")

    def run(self, samples: Iterable[Sample]) -> Iterator[FrameResult]:
        """One result for each frame, in order, from samples in the order they arrived."""
        refuse_at_ns = None
        for sample in samples:
            if isinstance(sample, Frame):
                self._add_frame(sample)
                if refuse_at_ns is not None and sample.received_ns > refuse_at_ns:
                    self._check_joints()
            else:
                self._forward_model.add(sample)
                if refuse_at_ns is None and isinstance(sample, JointSample):
                    refuse_at_ns = sample.received_ns + MISSING_JOINTS_PATIENCE_NS
            if self._waiting:
                yield from self._results(self._forward_model.take_ready, sample.received_ns)
        self._check_joints()
        yield from self._results(self._forward_model.flush)

    def health(self) -> dict[str, str]:
        """Counts, the lag, and warnings under keys that start with `warning`."""
        return self._detector.health() | self._forward_model.health() | self.attenuator.health()

    def _add_frame(self, frame: Frame) -> None:
        started = perf_counter()
        height, width = frame.image.shape[:2]
        check_image_limit(width, height)
        check_image_size(self._model, (width, height))
        zone_mask(self._zone, (width, height))
        grid = self._detector.step(frame)
        self._forward_model.add(grid)
        self._waiting.append((frame, grid, perf_counter() - started))

    def _check_joints(self) -> None:
        if missing := self._forward_model.joints.missing():
            raise SelfsenseError(
                f"The model needs joints that the joint states lack: {', '.join(missing)}. "
                "Record them, or learn a model without them."
            )

    def _results(self, take: Callable[..., list[Prediction]], *args: int) -> Iterator[FrameResult]:
        started = perf_counter()
        with self._one_blas_thread():
            predictions = take(*args)
        predicting_s = perf_counter() - started
        for prediction in predictions:
            with self._one_blas_thread():
                result = self._result(prediction, predicting_s / len(predictions))
            yield result

    def _result(self, prediction: Prediction, predicting_s: float) -> FrameResult:
        frame, grid, detecting_s = self._waiting.popleft()
        started = perf_counter()
        residual = self.attenuator.step(frame, grid, prediction)
        agency = self._judge.step(residual)
        outputs = (
            self.attenuator.self_mask(),
            self.attenuator.external_mask(),
            self.attenuator.held_mask(),
            self.attenuator.presence_mask(),
            self.attenuator.enhanced_image(),
            self.attenuator.objects(),
        )
        spent_s = detecting_s + predicting_s + perf_counter() - started
        return FrameResult(frame, grid, prediction, residual, agency, *outputs, 1000 * spent_s)
