"""The mirror test as a node, which also learns the face."""

from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from selfsense_ros import msg
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.face.dataset_builder import FaceDatasetBuilder
from selfsense_ros.core.face.live_test import LiveTest
from selfsense_ros.core.face.methods import learn_gathered
from selfsense_ros.core.face.settings import FaceLearningSettings
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io import messages
from selfsense_ros.io.messages import live_message, to_joint_sample
from selfsense_ros.nodes.babbler import REQUESTED_POSE
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.common.unique_name import insist_on_unique_name
from selfsense_ros.nodes.learning import learner
from selfsense_ros.nodes.learning.learning_job import Learn
from selfsense_ros.nodes.topics import IMAGE, JOINT_STATES, MARK_MASK, RECOGNITION, UPTIME, Topic

IMAGINED_FACE = Topic("imagined_face/image", Image, "The face expected after each expression.")
ENOUGH_S = 480.0


class SelfRecognitionNode(SelfsenseNode):
    """Learns the face in a mirror, then keeps testing whether the face in view is its own.

    With `learn_after_s` at 0, it learns once it has seen eight minutes of expressions.
    """

    groups = (learner.ModelSettings, learner.JointChoice, FaceLearningSettings, MirrorTestSettings)
    writable = learner.WRITABLE
    takes = (IMAGE, JOINT_STATES, *learner.TAKES)
    gives = (RECOGNITION, IMAGINED_FACE, MARK_MASK, REQUESTED_POSE, UPTIME, *learner.GIVES)
    serves = learner.SERVES | {"~/test": "Forgets the evidence and starts the test anew."}

    def __init__(self, **options: Any) -> None:
        super().__init__("self_recognition", **options)
        self.test: LiveTest | None = None
        self._builder = FaceDatasetBuilder()
        self.subscribe(JOINT_STATES, self._on_joints)
        self.subscribe(IMAGE, self._on_image)
        self.serve("~/test", self._restart)
        insist_on_unique_name(self)
        self.learner = learner.Learner(self, self, "face")
        self.learner.start()

    def start_gathering(self) -> None:
        self._builder = FaceDatasetBuilder(self.settings(learner.JointChoice).joint_names)

    def gathered_s(self) -> float:
        return self._builder.duration_s

    def learning_task(self) -> Learn:
        return partial(learn_gathered, self._builder, self.settings(FaceLearningSettings))

    def use(self, model: Model) -> None:
        self.test = LiveTest(model, self.settings(MirrorTestSettings), np.random.default_rng())
        self._builder = FaceDatasetBuilder()

    def health(self) -> dict[str, str]:
        return (self.test or self._builder).synchronizer.health() | self.learner.health()

    def destroy_node(self) -> None:
        self.learner.close()
        super().destroy_node()

    def _restart(self) -> str:
        if self.test is None:
            raise SelfsenseError("There is no model yet; call `learn` first.")
        self.test.restart()
        return "Testing anew. The face moves only while the babbler is started."

    def _on_joints(self, message: Any) -> None:
        sample = to_joint_sample(message, self.now_ns())
        if self.learner.gathering:
            self._builder.add(sample)
        if self.test:
            self.test.add(sample)

    def _on_image(self, message: Any) -> None:
        frame, frame_id = self.to_frame(message), message.header.frame_id
        if self.learner.gathering:
            self._gather(frame)
        result = Recognition("undecided", 0.0, f"can't judge: no model yet ({self.learner.state})")
        if self.test:
            for judged in self.test.add(frame):
                self._show(judged, frame, frame_id)
            self._ask(self.test, frame)
            result = self.test.conclusion
        header = messages.header_message(live_message, frame.time_ns, frame_id)
        self.publish(
            RECOGNITION, msg.Recognition(header=header, marked=result.marked, **result.summary())
        )

    def _gather(self, frame: Frame) -> None:
        self._builder.add(frame)
        enough = (
            self.gathered_s() >= ENOUGH_S and not self.settings(learner.ModelSettings).learn_after_s
        )
        if self.learner.state == "gathering" and (enough or self._builder.is_full):
            self.learner.learn()

    def _ask(self, test: LiveTest, frame: Frame) -> None:
        """While it gathers, the babbler's own even choice of expressions serves better."""
        if not self.learner.gathering and (positions := test.request()) is not None:
            pose = JointSample(frame.received_ns, 0, test.model.joint_names, positions)
            self.publish(REQUESTED_POSE, messages.sample_message(live_message, pose))

    def _show(self, result: Recognition, frame: Frame, frame_id: str) -> None:
        header = messages.header_message(live_message, result.stamp_ns, frame_id)
        blank = partial(np.zeros, frame.image.shape[:2], np.uint8)
        self.publish_image(IMAGINED_FACE, header, partial(np.asarray, result.imagined))
        self.publish_image(
            MARK_MASK, header, blank if result.mark_mask is None else result.mark_mask.view
        )


NODE = SelfRecognitionNode
