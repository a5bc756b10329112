"""The base of adapters for robots that take positions and not trajectories."""

import math
from typing import Any

import numpy as np

from selfsense_ros.core.streams.samples import Command, JointSample
from selfsense_ros.io import messages
from selfsense_ros.nodes.base import SelfsenseNode
from selfsense_ros.nodes.topics import JOINT_STATES, JOINT_TRAJECTORY
from selfsense_ros.robots.follower import Follower


class Adapter(SelfsenseNode):
    """Sends nothing except while a trajectory is under way."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.pose: dict[str, float] = {}
        """Where the joints are. Only these can be commanded."""
        self._follower = Follower()
        if JOINT_STATES in self.takes:
            self.subscribe(JOINT_STATES, self._take_joints)
        else:
            self._listen()

    def send(self, targets: dict[str, float]) -> None:
        raise NotImplementedError

    def follow(self, command: Command) -> None:
        self._follower.follow(command, self.pose)

    def abandon(self) -> None:
        self._follower = Follower()

    def drive(self) -> None:
        """Send the present targets, if there are any."""
        if targets := self._follower.take(self.now_ns()):
            self.send(targets)

    def pose_message(self) -> Any:
        sample = JointSample(self.now_ns(), 0, tuple(self.pose), np.array([*self.pose.values()]))
        return messages.sample_message(messages.live_message, sample)

    def _listen(self) -> None:
        """Not before the pose is known: after a dropped move, the next would begin with a jump.

        Until then the babbler finds no controller, and refuses to start.
        """
        self.subscribe(JOINT_TRAJECTORY, self._take_command, required=False)

    def _take_joints(self, message: Any) -> None:
        readings = zip(message.name, message.position, strict=False)
        self.pose |= {name: position for name, position in readings if math.isfinite(position)}
        if self.pose:
            self._listen()

    def _take_command(self, message: Any) -> None:
        self.follow(messages.to_command(message, self.now_ns()))
