"""A plugin for `webots_ros2_driver`: image and joints with one simulated stamp."""

import math
import os
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock

from selfsense_ros.core.babbling.feedback import JointFeedback
from selfsense_ros.core.babbling.follower import Follower
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import JointSample
from selfsense_ros.io import messages
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.graph import NAMESPACE
from selfsense_ros.nodes.topics import CLOCK, IMAGE, JOINT_STATES, JOINT_TRAJECTORY, MODEL
from selfsense_ros.robots.adapter import Adapter

NS_PER_MS = 1_000_000
CALLBACKS_PER_STEP = 3
UNLIMITED = 1e6
VISIT_EVERY_S, VISIT_S, VISIT_M = 14.0, 7.0, 3.0


def motor_range(name: str, motor: Any) -> JointRange:
    low, high = motor.getMinPosition(), motor.getMaxPosition()
    if low == high == 0:  # How Webots says that there are no limits.
        low, high = -UNLIMITED, UNLIMITED
    return JointRange(name, low, high, motor.getMaxVelocity())


class WebotsNode(SelfsenseNode):
    takes = (JOINT_TRAJECTORY, MODEL)
    gives = (IMAGE, JOINT_STATES, CLOCK)

    def __init__(self, robot: Any, properties: dict[str, str], **options: Any) -> None:
        self._robot = robot
        super().__init__("webots", **options)
        step_ms = int(robot.getBasicTimeStep())
        self._motors = {name: self._device(name) for name in properties["joints"].split()}
        self._sensors = {name: motor.getPositionSensor() for name, motor in self._motors.items()}
        for sensor in self._sensors.values():
            sensor.enable(step_ms)
        limits = Limits([motor_range(*item) for item in self._motors.items()])
        self._feedback = JointFeedback(limits, BabblingSettings())
        self._follower = Follower(limits, self._feedback, step_ms / 1000, Adapter.response_s)
        self.subscribe(JOINT_TRAJECTORY, self._take_command, required=False)

        # With a whole number of steps, each picture is rendered in the step that publishes it.
        frame_ms = step_ms * max(round(1000 / float(properties["fps"]) / step_ms), 1)
        self._camera_name = properties["camera"]
        self._camera = self._device(self._camera_name)
        self._camera.enable(frame_ms)
        self._frame_ns = frame_ms * NS_PER_MS
        self._next_frame_ns = self.now_ns() + self._frame_ns

        self._models = self.subscribe(MODEL, lambda path: None)
        visitor = robot.getFromDef("VISITOR")
        self._visitor = visitor and visitor.getField("translation")
        self._visitor_home = self._visitor and self._visitor.getSFVec3f()
        self._visits_from_s = math.inf

    def now_ns(self) -> int:
        return round(self._robot.getTime() * 1000) * NS_PER_MS

    def drive(self) -> None:
        if (targets := self._follower.take(self.now_ns())) is not None:
            for motor, position in zip(self._motors.values(), targets.tolist(), strict=True):
                motor.setPosition(position)

    def report(self) -> None:
        now_ns = self.now_ns()
        header = messages.header_message(messages.live_message, now_ns, self._camera_name)
        self.publish(CLOCK, Clock(clock=header.stamp))
        pose = np.array([sensor.getValue() for sensor in self._sensors.values()])
        sample = JointSample(now_ns, now_ns, tuple(self._sensors), pose)
        self._feedback.add(sample)
        self.publish(JOINT_STATES, messages.sample_message(messages.live_message, sample))
        if now_ns >= self._next_frame_ns:
            self._next_frame_ns += self._frame_ns
            self.publish_image(IMAGE, header, self._picture)

    def move_visitor(self) -> None:
        """There and back along y, with a rest between, once the robot has learned alone."""
        if not (self._visitor and self._models.received):
            return
        self._visits_from_s = min(self._visits_from_s, self._robot.getTime())
        visit, time_s = divmod(self._robot.getTime() - self._visits_from_s, VISIT_EVERY_S)
        done = min(time_s / VISIT_S, 1.0)
        x, y, z = self._visitor_home
        self._visitor.setSFVec3f([x, y + VISIT_M * (1 - done if visit % 2 else done), z])

    def _take_command(self, message: Any) -> None:
        self._follower.follow(messages.to_command(message, self.now_ns()))

    def _picture(self) -> Any:
        shape = (self._camera.getHeight(), self._camera.getWidth(), 4)
        bgra = np.frombuffer(self._camera.getImage(), np.uint8).reshape(shape)
        return cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR)

    def _device(self, name: str) -> Any:
        if (device := self._robot.getDevice(name)) is None:
            raise SelfsenseError(f"the robot has no device {name!r}; mend the plugin's URDF tag")
        return device


class Plugin:
    """The driver calls `init` once, `step` after each simulation step, and `stop` at the end."""

    _node: WebotsNode | None = None

    def init(self, webots_node: Any, properties: dict[str, str]) -> None:
        # The driver handles signals, and the process's arguments are for its own node.
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        namespace = properties.get("namespace", os.environ.get("ROS_NAMESPACE", NAMESPACE))
        self._node = WebotsNode(webots_node.robot, properties, namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)

    def step(self) -> None:
        # The driver prints an error from `init` and steps on, which would repeat it endlessly.
        if self._node is None:
            return
        self._node.report()
        for _ in range(CALLBACKS_PER_STEP):
            self._executor.spin_once(timeout_sec=0)
        self._node.drive()
        self._node.move_visitor()

    def stop(self) -> None:
        if self._node is not None:
            self._node.destroy_node()
        rclpy.try_shutdown()
