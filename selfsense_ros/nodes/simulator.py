"""A built-in robot as a node."""

import time
from collections import deque
from typing import Any, cast

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io import messages
from selfsense_ros.io.messages import live_message
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import (
    AGENCY,
    CLOCK,
    IMAGE,
    JOINT_STATES,
    JOINT_TRAJECTORY,
    LEARNING,
    RECOGNITION,
    Topic,
)
from selfsense_ros.sim.robot import Truth
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

FACTS = Topic("truth/facts", DiagnosticArray, "What each frame really shows, if `truth` is set.")
VERDICTS = (AGENCY, RECOGNITION)
FRAME_ID = "camera"
FRAMES_AHEAD = 3
PATIENCE_S = 2.0


class SimulatorSettings(Settings):
    scene: str = setting("nao", "Any scene of `selfsense simulate`.")
    seed: int = setting(0, "Chooses the robot and its room.", low=0)
    real_time: bool = setting(False, "Never run faster than the wall clock.")
    alone_to_learn: bool = setting(True, "No visitors or pushes while a node gathers or learns.")


class SimulatorNode(SelfsenseNode):
    """Any built-in scene. Runs as fast as verdicts come back, and in real time without them.

    With `truth` set, the true masks and pictures are published on `truth/<name>`.
    """

    groups = (SimulatorSettings, SceneSettings)
    writable = tuple(SceneSettings.model_fields.keys() - {"joints", "width", "height", "fps"})
    takes = (JOINT_TRAJECTORY, *VERDICTS, LEARNING)
    gives = (IMAGE, JOINT_STATES, CLOCK, FACTS)

    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        self._own = self.settings(SimulatorSettings)
        self.robot = open_scene(self._own.scene, self._own.seed, self.settings(SceneSettings))
        self._learning = ""
        self._unanswered: deque[int] = deque(maxlen=FRAMES_AHEAD)
        self._stepped_s = 0.0
        self.subscribe(JOINT_TRAJECTORY, self._on_command, required=False)
        self.subscribe(LEARNING, self._on_learning)
        self._verdicts = [self.subscribe(each, self._on_verdict, False) for each in VERDICTS]
        self.every(1 / self.robot.settings.fps, self._on_tick)

    def now_ns(self) -> int:
        return self.robot.time_ns

    def reconfigure(self, settings: dict[type[Settings], Settings]) -> None:
        wanted = cast(SceneSettings, settings[SceneSettings])
        if wanted != self.robot.settings:
            self.robot.restage(open_scene(self._own.scene, self._own.seed, wanted).stage, wanted)
        super().reconfigure(settings)

    def _on_command(self, message: Any) -> None:
        self.robot.command(messages.to_command(message, self.now_ns()))

    def _on_learning(self, message: Any) -> None:
        self._learning = message.data
        self.robot.alone = self._own.alone_to_learn and self._learning not in ("", "ready")

    def _on_verdict(self, message: Any) -> None:
        stamp_ns = messages.to_ns(message.header.stamp)
        if stamp_ns not in self._unanswered:
            return
        while self._unanswered.popleft() != stamp_ns:
            pass
        # Hurrying would take the processor from a model that is being learned.
        if not self._own.real_time and self._learning != "learning":
            self._step()

    def _on_tick(self) -> None:
        if (
            len(self._unanswered) < FRAMES_AHEAD
            or time.monotonic() - self._stepped_s > PATIENCE_S
            or not any(self.count_publishers(each.name) for each in self._verdicts)
        ):
            self._step()

    def _step(self) -> None:
        samples = self.robot.advance()
        self.publish(CLOCK, Clock(clock=messages.time_message(live_message, self.now_ns())))
        for sample in samples:
            self._give(sample)
        self._unanswered.append(self.now_ns())
        self._stepped_s = time.monotonic()

    def _give(self, sample: Frame | JointSample | Truth) -> None:
        header = messages.header_message(live_message, sample.stamp_ns, FRAME_ID)
        if isinstance(sample, JointSample):
            self.publish(JOINT_STATES, messages.sample_message(live_message, sample))
        elif isinstance(sample, Frame):
            self.publish_image(IMAGE, header, lambda: sample.image)
        else:
            for name, picture in sample.pictures.items():
                topic = Topic(f"truth/{name}", Image, "", compressible=False)
                self.advertise(topic)
                self.publish_image(topic, header, picture.view)
            values = [KeyValue(key=key, value=f"{fact:g}") for key, fact in sample.facts.items()]
            status = DiagnosticStatus(name="truth", values=values)
            self.publish(FACTS, DiagnosticArray(header=header, status=[status]))


NODE = SimulatorNode
