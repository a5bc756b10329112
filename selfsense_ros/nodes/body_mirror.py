"""The whole body's mirror test as a node, and the touch of a mark."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import TypeAdapter, ValidationError
from sensor_msgs.msg import Image
from std_msgs.msg import String

from selfsense_ros import msg
from selfsense_ros.core.babbling.babbler import State
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.mirror.body.mirror_test import BodyMirrorTest
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.mirror.settings import BodyMirrorSettings, TouchSettings
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io import messages
from selfsense_ros.io.messages import live_message
from selfsense_ros.nodes.babbler import JOINT_RANGES, REQUESTED_POSE
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import BABBLING, IMAGE, JOINT_STATES, MARK_MASK, RECOGNITION, Topic

REFLECTION_MASK = Topic(
    "reflection_mask", Image, "The robot's mirror image after each gesture; empty unless `self`."
)
TOUCH = Topic("touch", String, "The state of the latest touch, a colon and why.", latched=True)


class BodyMirrorNodeSettings(Settings):
    auto_touch: bool = setting(False, "For simulators: reach for each new mark unasked.")


class BodyMirrorNode(SelfsenseNode):
    """Tests whether the figure in view is the robot's reflection, while the babbler gestures."""

    groups = (BodyMirrorSettings, TouchSettings, BodyMirrorNodeSettings)
    takes = (IMAGE, JOINT_STATES, BABBLING, JOINT_RANGES)
    gives = (RECOGNITION, REFLECTION_MASK, MARK_MASK, TOUCH, REQUESTED_POSE)
    serves: ClassVar = {
        "~/test": "Forgets the evidence and starts the test anew.",
        "~/touch": "Moves a hand to the mark on the robot, or says why not.",
    }

    def __init__(self, **options: Any) -> None:
        super().__init__("body_mirror", **options)
        self.test = BodyMirrorTest(self.settings(BodyMirrorSettings))
        self._ranges: dict[str, tuple[float, float]] = {}
        self._babbling = self._was_marked = False
        self._announced = ""
        self.subscribe(JOINT_STATES, self._on_joints)
        self.subscribe(IMAGE, self._on_image)
        self.subscribe(BABBLING, self._on_babbling)
        self.subscribe(JOINT_RANGES, self._on_ranges)
        self.serve("~/test", self._restart)
        self.serve("~/touch", self.touch)

    def health(self) -> dict[str, str]:
        return self.test.synchronizer.health()

    def touch(self) -> str:
        if not self._babbling:
            raise SelfsenseError("The babbler is not started; call `babbler/start` first.")
        self.test.touch(self._ranges, self.settings(TouchSettings))
        return f"Reaching. Follow it on {self.resolve_topic_name(TOUCH.name)}."

    def _restart(self) -> str:
        self.test.restart()
        return "Testing anew. The robot moves only while the babbler is started."

    def _on_babbling(self, message: Any) -> None:
        self._babbling = message.data == State.BABBLING.value
        if not self._babbling and self.test.reach:
            self.test.reach.give_up(f"The babbler is {message.data}.")

    def _on_ranges(self, message: Any) -> None:
        try:
            self._ranges = TypeAdapter(dict[str, tuple[float, float]]).validate_json(message.data)
        except ValidationError as error:
            raise SelfsenseError("it is not a JSON object of ranges") from error

    def _on_joints(self, message: Any) -> None:
        self.test.add(messages.to_joint_sample(message, self.now_ns()))

    def _on_image(self, message: Any) -> None:
        frame, frame_id = self.to_frame(message), message.header.frame_id
        for judged in self.test.add(frame):
            self._show(judged, frame, frame_id)
        result = self.test.conclusion
        is_new, self._was_marked = result.marked and not self._was_marked, result.marked
        if is_new and self.settings(BodyMirrorNodeSettings).auto_touch:
            try:
                self.touch()
            except SelfsenseError as error:
                self.publish(TOUCH, String(data=f"failed: {error}"))
        self._follow_reach()
        header = messages.header_message(live_message, frame.time_ns, frame_id)
        self.publish(
            RECOGNITION, msg.Recognition(header=header, marked=result.marked, **result.summary())
        )

    def _follow_reach(self) -> None:
        if (reach := self.test.reach) is None:
            return
        if pose := reach.take_request():
            sample = JointSample(self.now_ns(), 0, tuple(pose), np.array([*pose.values()]))
            self.publish(REQUESTED_POSE, messages.sample_message(live_message, sample))
        if (text := f"{reach.state}: {reach.reason}") != self._announced:
            self._announced = text
            self.publish(TOUCH, String(data=text))
            self.get_logger().info(text)

    def _show(self, result: Recognition, frame: Frame, frame_id: str) -> None:
        header = messages.header_message(live_message, result.stamp_ns, frame_id)
        blank = partial(np.zeros, frame.image.shape[:2], np.uint8)
        for topic, mask in (REFLECTION_MASK, result.reflection_mask), (MARK_MASK, result.mark_mask):
            self.publish_image(topic, header, blank if mask is None else mask.view)


NODE = BodyMirrorNode
