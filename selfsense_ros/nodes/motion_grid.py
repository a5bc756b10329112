"""The first body stage as a node."""

from typing import Any

from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.io.body_messages import result_message
from selfsense_ros.io.messages import live_message
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.common.unique_name import insist_on_unique_name
from selfsense_ros.nodes.topics import IMAGE, MOTION_GRID, UPTIME


class MotionGridNode(SelfsenseNode):
    """Finds where each frame differs from the one before."""

    takes = (IMAGE,)
    gives = (MOTION_GRID, UPTIME)

    def __init__(self, **options: Any) -> None:
        super().__init__("motion_grid", **options)
        self._detector = MotionDetector()
        self.subscribe(IMAGE, self._on_image)
        insist_on_unique_name(self)

    def health(self) -> dict[str, str]:
        return self._detector.health()

    def _on_image(self, message: Any) -> None:
        grid = self._detector.step(self.to_frame(message))
        self.publish(MOTION_GRID, result_message(live_message, grid, message.header.frame_id))


NODE = MotionGridNode
