"""A built-in robot in real time, behind the topics of a real driver or controller."""

import sys
import time
from dataclasses import replace

import numpy as np
import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.core.streams.samples import Command, Frame
from selfsense_ros.io import messages
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

CAMERA = "/camera/front/image_raw"
TRAJECTORIES = "/arm_controller/joint_trajectory"
FRAME_NS = 100_000_000
POSITIONS = "/face_controller/commands"
POSITION_JOINTS = ("jaw", "gaze", "eyelid", "brow")


class Hardware:
    def __init__(self, interface, scene):
        settings = SceneSettings(width=160, height=120, fps=1e9 / FRAME_NS)
        self.robot = open_scene(scene, 0, settings)
        self.node = node = rclpy.create_node("hardware")
        self.camera = node.create_publisher(Image, CAMERA.removeprefix("/"), 5)
        self.joints = interface != "camera" and node.create_publisher(
            JointState, "/joint_states", 50
        )
        if interface == "naoqi":
            from naoqi_bridge_msgs.msg import JointAnglesWithSpeed

            node.create_subscription(JointAnglesWithSpeed, "/joint_angles", self.set_angles, 10)
        elif interface == "positions":
            node.create_subscription(Float64MultiArray, POSITIONS, self.set_positions, 10)
        elif interface == "trajectories":
            node.create_subscription(JointTrajectory, TRAJECTORIES, self.follow, 10)
        self.robot.advance()
        self.offset_ns = time.time_ns() - self.robot.time_ns
        node.create_timer(0.02, self.step)

    def set_angles(self, message):
        assert message.relative == 0 and 0 < message.speed <= 1
        self.go_to(message.joint_names, message.joint_angles)

    def set_positions(self, message):
        self.go_to(POSITION_JOINTS, message.data)

    def go_to(self, names, positions):
        self.robot.command(Command(0, 0, tuple(names), np.zeros(1), np.array([positions])))

    def follow(self, message):
        """Ends with a traceback where joint_trajectory_controller would reject the message."""
        command = messages.to_command(message, 0)
        assert sorted(command.names) == sorted(self.robot.joint_names), "not all joints"
        assert len(command.times_s) and (np.diff(command.times_s) > 0).all()
        assert command.stamp_ns == 0
        self.robot.command(command)

    def step(self):
        # After a stall it catches up, since a real robot does not slow down with the machine.
        if self.robot.time_ns + self.offset_ns < time.time_ns() - FRAME_NS:
            self.give(self.robot.advance())

    def give(self, samples):
        for sample in samples:
            if publisher := self.camera if isinstance(sample, Frame) else self.joints:
                stamped = replace(sample, stamp_ns=sample.stamp_ns + self.offset_ns)
                publisher.publish(messages.sample_message(messages.live_message, stamped))


def main(stopped):
    """Arguments: naoqi, positions, trajectories or camera, and then the scene."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    hardware = Hardware(*sys.argv[1:3])
    while not stopped():
        rclpy.spin_once(hardware.node, timeout_sec=0.1)
