"""The third body stage as a node."""

from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from sensor_msgs.msg import Image

from selfsense_ros.core.body.agency import AgencyJudge
from selfsense_ros.core.body.method import Attenuator
from selfsense_ros.core.body.methods import check_image_size, open_attenuator, warm_up
from selfsense_ros.core.body.overlay import draw_overlay
from selfsense_ros.core.body.results import Agency, MotionGrid, Residual
from selfsense_ros.core.body.settings import AttenuationSettings
from selfsense_ros.core.body.zone import zone_mask
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.body_messages import result_message, to_motion_grid, to_prediction
from selfsense_ros.io.messages import live_message, to_ns
from selfsense_ros.io.model_file import load_model, model_id
from selfsense_ros.io.object_messages import surprise_message, tracks_message
from selfsense_ros.msg import Surprise, Tracks
from selfsense_ros.nodes.agency import unjudged
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.common.process import compiling
from selfsense_ros.nodes.frame_matcher import FrameMatcher
from selfsense_ros.nodes.topics import (
    HELD_MASK,
    IMAGE,
    MODEL,
    MOTION_GRID,
    PREDICTION,
    RESIDUAL,
    Topic,
)

SELF_MASK = Topic("self_mask", Image, "The robot's own body, mono8.")
EXTERNAL_MASK = Topic("external_mask", Image, "What else moves, mono8.")
PRESENCE_MASK = Topic("presence_mask", Image, "What is `present`, moving or not, mono8.")
ENHANCED = Topic("enhanced/image", Image, "The frame with what the body hides filled in.")
PIXEL_AGE = Topic(
    "enhanced/age",
    Image,
    "Seconds since each pixel of that image was seen, 32FC1; infinite if never.",
    compressible=False,
)
OVERLAY = Topic(
    "overlay/image", Image, "The frame with the masks, the cause and the leftover motion."
)
TRACKS = Topic("tracks", Tracks, "The objects that are followed, seen or hidden.")
SURPRISE = Topic("surprise", Surprise, "A hidden object defied expectation.", depth=100)
MASKS = (SELF_MASK, EXTERNAL_MASK, HELD_MASK, PRESENCE_MASK)
"""Each is named like the `Attenuator` method that draws it."""


class AttenuationNode(SelfsenseNode):
    """Takes the robot's own motion out of each frame, and remembers what its body hides."""

    groups = (AttenuationSettings,)
    takes = (IMAGE, MOTION_GRID, PREDICTION, MODEL)
    gives = (RESIDUAL, *MASKS, ENHANCED, PIXEL_AGE, OVERLAY, TRACKS, SURPRISE)
    serves: ClassVar = {"~/accept_scene": "What is in view now belongs to the scene."}

    def __init__(self, **options: Any) -> None:
        super().__init__("attenuation", **options)
        self._matcher: FrameMatcher[Any] = FrameMatcher()
        self._in_use: tuple[Model, Attenuator] | None = None
        self._judge = AgencyJudge()
        self._model_id, self._version = "", (Path(), -1)
        self._health = {"model": "none"}
        self.subscribe(MODEL, self._on_model)
        self.subscribe(IMAGE, self._on_image)
        self.subscribe(MOTION_GRID, self._on_grid)
        self.subscribe(PREDICTION, self._on_prediction)
        self.serve("~/accept_scene", self._accept_scene)

    def health(self) -> dict[str, str]:
        own = self._in_use[1].health() if self._in_use else {}
        return self._health | own | {"dropped frames": str(self._matcher.dropped)}

    def _accept_scene(self) -> str:
        if self._in_use is None:
            raise SelfsenseError("There is no model yet, and so no scene.")
        self._in_use[1].accept_scene()
        return "What is in view now belongs to the scene."

    def _on_model(self, message: Any) -> None:
        path = Path(message.data)
        try:
            # A restarted forward_model announces the same file, which would be in memory twice.
            if (version := (path, path.exists() and path.stat().st_mtime_ns)) != self._version:
                self._use(load_model(path, "body"))
                self._version = version
            self._health = {"model": message.data}
        except (SelfsenseError, OSError) as error:
            self._health["warning: model"] = str(error)

    def _use(self, model: Model) -> None:
        """With the same model as before, the scene memory still holds."""
        if (identity := model_id(model)) != self._model_id:
            with compiling():
                warm_up(model)
            self._in_use = model, open_attenuator(model, self.settings(AttenuationSettings))
            self._model_id = identity

    def _on_image(self, message: Any) -> None:
        self._matcher.add_frame(self.to_frame(message))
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
            check_image_size(model, size := frame.image.shape[1::-1])
            zone_mask(self.settings(AttenuationSettings).zone, size)
        except SelfsenseError as error:
            self._give(unjudged(grid.stamp_ns, str(error)), header)
            raise
        residual = attenuator.step(frame, grid, prediction)
        agency = self._give(residual, header)
        masks = {topic: cache(getattr(attenuator, topic.name)) for topic in MASKS}
        self.publish_image(ENHANCED, header, attenuator.enhanced_image)
        objects = attenuator.objects()
        for surprise in objects.surprises:
            self.publish(SURPRISE, surprise_message(live_message, surprise, header))
        if self.is_watched(TRACKS):
            self.publish(TRACKS, tracks_message(live_message, objects, header))
        for topic, draw in masks.items():
            self.publish_image(topic, header, draw)
        self.publish_image(PIXEL_AGE, header, attenuator.pixel_age)
        self.publish_image(
            OVERLAY,
            header,
            lambda: draw_overlay(
                frame.image,
                residual.cells,
                [draw() for draw in masks.values()],
                objects,
                agency.cause,
            ),
        )

    def _give(self, residual: Residual, header: Any) -> Agency:
        """Returns the verdict that `agency` will come to, for the overlay."""
        self.publish(RESIDUAL, result_message(live_message, residual, header.frame_id))
        return self._judge.step(residual)


NODE = AttenuationNode
