"""The third body stage as a node."""

from functools import cache
from typing import Any

from sensor_msgs.msg import Image

from selfsense_ros.core.body.method import Attenuator
from selfsense_ros.core.body.methods import check_image_size, open_attenuator
from selfsense_ros.core.body.overlay import draw_overlay
from selfsense_ros.core.body.results import MotionGrid, Residual
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.body_messages import result_message, to_motion_grid, to_prediction
from selfsense_ros.io.messages import live_message, to_frame, to_ns
from selfsense_ros.io.model_file import load_model, model_id
from selfsense_ros.io.object_messages import surprise_message, tracks_message
from selfsense_ros.msg import Surprise, Tracks
from selfsense_ros.nodes.agency import unjudged
from selfsense_ros.nodes.base import SelfsenseNode
from selfsense_ros.nodes.frame_matcher import FrameMatcher
from selfsense_ros.nodes.topics import IMAGE, MODEL, MOTION_GRID, PREDICTION, RESIDUAL, Topic

SELF_MASK = Topic("self_mask", Image, "The robot's own body, mono8.")
EXTERNAL_MASK = Topic("external_mask", Image, "What else moves, mono8.")
ENHANCED = Topic("enhanced/image", Image, "The frame with what the body hides filled in.")
PIXEL_AGE = Topic(
    "enhanced/age",
    Image,
    "Seconds since each pixel of that image was seen, 32FC1; infinite if never.",
    compressible=False,
)
OVERLAY = Topic("overlay/image", Image, "The frame with both masks and the leftover motion.")
TRACKS = Topic("tracks", Tracks, "The objects that are followed, seen or hidden.")
SURPRISE = Topic("surprise", Surprise, "A hidden object defied expectation.", depth=100)


class AttenuationNode(SelfsenseNode):
    """Takes the robot's own motion out of each frame, and remembers what its body hides."""

    takes = (IMAGE, MOTION_GRID, PREDICTION, MODEL)
    gives = (RESIDUAL, SELF_MASK, EXTERNAL_MASK, ENHANCED, PIXEL_AGE, OVERLAY, TRACKS, SURPRISE)

    def __init__(self, **options: Any) -> None:
        super().__init__("attenuation", **options)
        self._matcher: FrameMatcher[Any] = FrameMatcher()
        self._in_use: tuple[Model, Attenuator] | None = None
        self._model_id = ""
        self._health = {"model": "none"}
        self.subscribe(MODEL, self._on_model)
        self.subscribe(IMAGE, self._on_image)
        self.subscribe(MOTION_GRID, self._on_grid)
        self.subscribe(PREDICTION, self._on_prediction)

    def health(self) -> dict[str, str]:
        own = self._in_use[1].health() if self._in_use else {}
        return self._health | own | {"dropped frames": str(self._matcher.dropped)}

    def _on_model(self, message: Any) -> None:
        try:
            model = load_model(message.data, "body")
        except (SelfsenseError, OSError) as error:
            self._health["warning: model"] = str(error)
            return
        # A restarted forward_model announces the same model, and the scene memory still holds.
        if (identity := model_id(model)) != self._model_id:
            self._in_use, self._model_id = (model, open_attenuator(model)), identity
        self._health = {"model": message.data}

    def _on_image(self, message: Any) -> None:
        self._matcher.add_frame(to_frame(message, self.now_ns()))
        self._work()

    def _on_grid(self, message: Any) -> None:
        self._matcher.add_grid(to_motion_grid(message))
        self._work()

    def _on_prediction(self, message: Any) -> None:
        self._matcher.add_prediction(to_ns(message.header.stamp), message)
        self._work()

    def _work(self) -> None:
        for frame, grid, prediction in self._matcher.take_ready():
            self._attenuate(frame, grid, prediction)

    def _attenuate(self, frame: Frame, grid: MotionGrid, message: Any) -> None:
        prediction, header = to_prediction(message), message.header
        if self._in_use is None or message.model_id != self._model_id:
            reason = self._health.get("warning: model", "the model is being loaded")
            self._give(unjudged(grid.stamp_ns, prediction.reason or reason), header)
            return
        model, attenuator = self._in_use
        try:
            check_image_size(model, frame.image.shape[1::-1])
        except SelfsenseError as error:
            self._give(unjudged(grid.stamp_ns, str(error)), header)
            raise
        residual = attenuator.step(frame, grid, prediction)
        self._give(residual, header)
        self_mask, external_mask = cache(attenuator.self_mask), cache(attenuator.external_mask)
        self.publish_image(ENHANCED, header, attenuator.enhanced_image)
        objects = attenuator.objects()
        for surprise in objects.surprises:
            self.publish(SURPRISE, surprise_message(live_message, surprise, header))
        if self.is_watched(TRACKS):
            self.publish(TRACKS, tracks_message(live_message, objects, header))
        self.publish_image(SELF_MASK, header, self_mask)
        self.publish_image(EXTERNAL_MASK, header, external_mask)
        self.publish_image(PIXEL_AGE, header, attenuator.pixel_age)
        self.publish_image(
            OVERLAY,
            header,
            lambda: draw_overlay(frame.image, residual, self_mask(), external_mask(), objects),
        )

    def _give(self, residual: Residual, header: Any) -> None:
        self.publish(RESIDUAL, result_message(live_message, residual, header.frame_id))


NODE = AttenuationNode
