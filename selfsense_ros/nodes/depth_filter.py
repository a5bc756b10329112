"""The depth filter as a node."""

from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from selfsense_ros.core.body.trust import mask_doubt
from selfsense_ros.core.depth.depth_filter import DepthFilter
from selfsense_ros.core.depth.pairing import MOST_MASKS, ColourFrame, DepthFrame, Masks
from selfsense_ros.core.depth.segmentation import warm_up
from selfsense_ros.core.depth.settings import DepthSettings
from selfsense_ros.io.body_messages import to_agency
from selfsense_ros.io.depth_messages import remove_pixels, to_depth_frame
from selfsense_ros.io.images import decode_mask
from selfsense_ros.io.messages import to_ns
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import AGENCY, Topic

DEPTH = Topic("depth", Image, "Depth aligned with the colour camera, 16UC1 or 32FC1.")
POINTS = Topic("points", PointCloud2, "Or an organised cloud in the colour camera's frame.")
CAMERA_INFO = Topic("camera_info", CameraInfo, "Read from beside `depth`, if it is there.")
MASKS = tuple(
    Topic(name, Image, "From `attenuation`.")
    for name in ("self_mask", "held_mask", "presence_mask")
)
FILTERED = {
    DEPTH: Topic("depth/filtered", Image, "Without the robot.", compressible=False),
    POINTS: Topic("points/filtered", PointCloud2, "With NaN for the robot's x, y and z."),
}
FILTERED_INFO = Topic("depth/camera_info", CameraInfo, "With each filtered image, for MoveIt.")


class DepthFilterNode(SelfsenseNode):
    """Cuts the robot out of [depth](depth.md). A frame with no trustworthy mask is withheld."""

    groups = (DepthSettings,)
    takes = (DEPTH, POINTS, CAMERA_INFO, *MASKS, AGENCY)
    gives = (*FILTERED.values(), FILTERED_INFO)

    def __init__(self, **options: Any) -> None:
        super().__init__("depth_filter", **options)
        # `image_transport` is about the colour camera, which this node does not read.
        self.common = self.common.model_copy(update={"image_transport": "raw"})
        # Here, since the watchdog does not run yet and would take compiling for being stuck.
        warm_up()
        self._filters = {topic: DepthFilter(self.settings(DepthSettings)) for topic in FILTERED}
        self._sources = [
            self.subscribe(topic, partial(self._on_depth, topic), required=False)
            for topic in FILTERED
        ]
        self._parts: dict[Topic, deque[Any]] = {}
        for topic in (AGENCY, *MASKS):
            self._parts[topic] = deque(maxlen=MOST_MASKS)
            self.subscribe(topic, partial(self._on_part, topic), required=topic is AGENCY)
        self._info: Any = None
        beside = f"{self._sources[0].name.rpartition('/')[0]}/{CAMERA_INFO.name}"
        self.subscribe(replace(CAMERA_INFO, name=beside), self._on_info, required=False)

    def health(self) -> dict[str, str]:
        filters = self._filters.values()
        health = {
            "filtered frames": str(sum(each.filtered for each in filters)),
            "withheld frames": str(sum(each.withheld.total() for each in filters)),
        }
        if reason := max(each.reason for each in filters):
            health["warning: withheld"] = f"depth is withheld: {reason}"
        if all(each.silent_s > self.common.silence_s for each in self._sources):
            health["warning: depth"] = "; ".join(each.silence() for each in self._sources)
        return health

    def _on_info(self, message: Any) -> None:
        self._info = message

    def _on_depth(self, topic: Topic, message: Any) -> None:
        self._add(topic, to_depth_frame(message, self.now_ns()))

    def _on_part(self, topic: Topic, message: Any) -> None:
        """A colour frame is whole with a doubtful verdict, or else with its verdict and masks."""
        header = message.header
        if topic is AGENCY and (doubt := mask_doubt(to_agency(message))):
            colour = ColourFrame(to_ns(header.stamp), header.frame_id, None, doubt)
        else:
            self._parts[topic].append(message)
            queues = self._parts.values()
            parts = [next((x for x in each if x.header == header), None) for each in queues]
            if None in parts:
                return
            for queue, part in zip(queues, parts, strict=True):
                while queue.popleft() is not part:
                    pass
            masks = Masks(*map(decode_mask, parts[1:]))
            colour = ColourFrame(to_ns(header.stamp), header.frame_id, masks)
        for source in FILTERED:
            self._add(source, colour)

    def _add(self, source: Topic, frame: ColourFrame | DepthFrame) -> None:
        self._filters[source].add(frame)
        for ready, robot in self._filters[source].take_ready():
            remove_pixels(ready.message, robot)
            self.publish(FILTERED[source], ready.message)
            if source is DEPTH and self._info:
                self._info.header = ready.message.header
                self.publish(FILTERED_INFO, self._info)


NODE = DepthFilterNode
