"""The `babbler` node."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from selfsense_ros.core.babbling.babbler import Babbler, State
from selfsense_ros.core.babbling.follower import Follower
from selfsense_ros.core.babbling.ranges import JointRange
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.samples import Command
from selfsense_ros.io import messages
from selfsense_ros.io.body_messages import to_motion_grid
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.common.unique_name import insist_on_unique_name
from selfsense_ros.nodes.learning.kept_model import keep_model
from selfsense_ros.nodes.topics import (
    BABBLING,
    JOINT_STATES,
    JOINT_TRAJECTORY,
    KEPT_MODEL,
    MODEL,
    MOTION_GRID,
    UPTIME,
    Topic,
)

REQUESTED_POSE = Topic("requested_pose", JointState, "A pose for the babbler to go to next.")
JOINT_RANGES = Topic(
    "joint_ranges", String, "Each joint's low and high, in JSON.", depth=1, latched=True
)
TICK_S = 0.02
LAST_COMMAND_WAIT = Duration(seconds=1)
ONLOOKERS = ("forward_model", "command_log", "rosbag2_recorder", "_ros2cli")


def has_controller(node: SelfsenseNode, topic: str) -> bool:
    readers = node.get_subscriptions_info_by_topic(topic)
    return any(not reader.node_name.startswith(ONLOOKERS) for reader in readers)


class Joint(Settings):
    low: float = setting(..., "The lowest position to command.", unit="rad")
    high: float = setting(..., "The highest; equal to `low` for a joint to hold.", unit="rad")
    start: float | None = setting(None, "The start posture; mid-range if unset.", unit="rad")
    max_speed: float | None = setting(
        None, "If unset, a third of the range a second: at most 0.5, and 0.1 if held.", unit="rad/s"
    )
    max_acceleration: float | None = setting(
        None, "If unset, twice the unset `max_speed` a second.", unit="rad/s²"
    )


class BabblerSettings(Settings):
    joints: dict[str, Joint] = setting({}, "The joints to command, by name. Required.")
    autostart: bool = setting(
        False, "For simulators: start unasked, and move on once there is a model."
    )

    def ranges(self) -> list[JointRange]:
        if not self.joints:
            raise SelfsenseError(
                "`joints` is empty; give each a range in a parameter file, as in config/robot.yaml"
            )
        return [JointRange(name, **joint.model_dump()) for name, joint in self.joints.items()]


class BabblerNode(SelfsenseNode):
    """Moves the robot within its ranges, in short moves that each end at rest."""

    groups = (BabblerSettings, BabblingSettings)
    takes = (JOINT_STATES, MOTION_GRID, REQUESTED_POSE, MODEL)
    gives = (JOINT_TRAJECTORY, BABBLING, JOINT_RANGES, KEPT_MODEL, UPTIME)
    serves: ClassVar = {
        "~/start": "Ramp to the start posture and babble.",
        "~/stop": "Brake and hold still.",
    }

    def __init__(self, **options: Any) -> None:
        super().__init__("babbler", **options)
        own = self.settings(BabblerSettings)
        self.core = Babbler(own.ranges(), self.settings(BabblingSettings))
        self._autostart = own.autostart
        self._simulated = self.get_parameter("use_sim_time").value
        self._announced: State | None = None
        self._ticked_ns = 0
        self._follower: Follower | None = None
        self._controller_topic: str | None = self.resolve_topic_name(JOINT_TRAJECTORY.name)

        self.subscribe(JOINT_STATES, self._take_joints)
        self.subscribe(MOTION_GRID, self._take_grid, required=False)
        self.subscribe(REQUESTED_POSE, self._take_request, required=False)
        keep_model(self)
        insist_on_unique_name(self)
        ranges = {name: (joint.low, joint.high) for name, joint in own.joints.items()}
        self.publish(JOINT_RANGES, String(data=json.dumps(ranges)))
        self.serve("~/start", self._start)
        self.serve("~/stop", self.stop)
        self.every(TICK_S, self._tick)
        if not own.autostart:
            service = f"{self.get_fully_qualified_name()}/start"
            self.get_logger().info(f"To move: ros2 service call {service} std_srvs/srv/Trigger")

    def connect(self, follower: Follower, topic: str | None) -> None:
        """Command an adapter, which sends to `topic`. `joint_trajectory` then only informs."""
        self._follower, self._controller_topic = follower, topic

    def stop(self) -> str:
        self._autostart = False
        self._send(self.core.stop(self.now_ns()))
        return "stopped"

    def health(self) -> dict[str, str]:
        measured = self.settings(BabblingSettings).joints_measured
        health = {
            "state": self.core.state.value,
            "moves": str(self.core.moves),
            "collision stop": "on" if measured else "off: the joints' positions are not measured",
        }
        if self.core.state in (State.STALE, State.BLOCKED):
            health["warning"] = f"holding still until started again: {self.core.reason}"
        return health

    def destroy_node(self) -> None:
        self.stop()
        self._outputs[JOINT_TRAJECTORY].wait_for_all_acked(LAST_COMMAND_WAIT)
        super().destroy_node()

    def _take_joints(self, message: Any) -> None:
        now_ns = self.now_ns()
        self.core.add(messages.to_joint_sample(message, now_ns))
        # A simulator may run many times faster than the timer.
        if now_ns - self._ticked_ns >= to_ns(TICK_S):
            self._tick()

    def _take_grid(self, message: Any) -> None:
        self.core.add(replace(to_motion_grid(message), received_ns=self.now_ns()))

    def _take_request(self, message: Any) -> None:
        request = messages.to_joint_sample(message, self.now_ns())
        self.core.request(request.names, request.positions)

    def _start(self) -> str:
        topic, resting = self._controller_topic, self.core.state is not State.BABBLING
        if topic and not has_controller(self, topic):
            raise SelfsenseError(f"no controller takes {topic}; check the name, or start it")
        self.core.start(self.now_ns())
        if self._follower and resting:
            self._follower.reset()
        return "babbling"

    def _tick(self) -> None:
        if self._autostart and self._should_start():
            with suppress(SelfsenseError):
                self._start()
        self._ticked_ns = self.now_ns()
        self._send(self.core.tick(self._ticked_ns))

    def _should_start(self) -> bool:
        state = self.core.state
        if state is State.COVERED:
            return self._inputs[MODEL].received > 0
        if self._simulated:
            has_clock = self.get_clock().now().nanoseconds > 0
            return has_clock and state in (State.STOPPED, State.STALE)
        return state is State.STOPPED

    def _send(self, command: Command | None) -> None:
        if command is not None:
            self.publish(JOINT_TRAJECTORY, messages.sample_message(messages.live_message, command))
        if command is not None and self._follower:
            try:
                self._follower.follow(command)
            except SelfsenseError as error:
                self.skip("a command", str(error))
        if self.core.state is not self._announced:
            self._announced = self.core.state
            self.publish(BABBLING, String(data=self._announced.value))
            self.get_logger().info(f"{self._announced.value}: {self.core.reason}".rstrip(": "))


NODE = BabblerNode
