"""The `babbler` node."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from selfsense_ros.core.babbling.babbler import Babbler, State
from selfsense_ros.core.babbling.ranges import JointRange
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.samples import Command
from selfsense_ros.io import messages
from selfsense_ros.io.body_messages import to_motion_grid
from selfsense_ros.nodes.base import SelfsenseNode
from selfsense_ros.nodes.kept_model import keep_model
from selfsense_ros.nodes.topics import (
    BABBLING,
    JOINT_STATES,
    JOINT_TRAJECTORY,
    KEPT_MODEL,
    MODEL,
    MOTION_GRID,
    Topic,
)

REQUESTED_POSE = Topic("requested_pose", JointState, "A pose for the babbler to go to next.")
TICK_S = 0.02
LAST_COMMAND_WAIT = Duration(seconds=1)
ONLOOKERS = ("forward_model", "rosbag2_recorder")


def has_controller(node: SelfsenseNode, topic: str) -> bool:
    readers = node.get_subscriptions_info_by_topic(topic)
    return any(reader.node_name not in ONLOOKERS for reader in readers)


class Joint(Settings):
    low: float = setting(..., "The lowest position to command.", unit="rad")
    high: float = setting(..., "The highest; equal to `low` for a joint to hold.", unit="rad")
    start: float | None = setting(None, "The start posture; mid-range if unset.", unit="rad")
    max_speed: float = setting(JointRange.max_speed, "The speed limit.", unit="rad/s")
    max_acceleration: float = setting(
        JointRange.max_acceleration, "The acceleration limit.", unit="rad/s²"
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
    gives = (JOINT_TRAJECTORY, BABBLING, KEPT_MODEL)
    serves: ClassVar = {
        "~/start": "Ramp to the start posture and babble.",
        "~/stop": "Brake and hold still.",
    }

    def __init__(self, **options: Any) -> None:
        super().__init__("babbler", **options)
        own = self.settings(BabblerSettings)
        self._babbler = Babbler(own.ranges(), self.settings(BabblingSettings))
        self._autostart = own.autostart
        self._simulated = self.get_parameter("use_sim_time").value
        self._announced: State | None = None
        self._ticked_ns = 0

        self.subscribe(JOINT_STATES, self._take_joints)
        self.subscribe(MOTION_GRID, self._take_grid, required=False)
        self.subscribe(REQUESTED_POSE, self._take_request, required=False)
        keep_model(self)
        self.serve("~/start", self._start)
        self.serve("~/stop", self._stop)
        self.every(TICK_S, self._tick)
        if not own.autostart:
            service = f"{self.get_fully_qualified_name()}/start"
            self.get_logger().info(f"To move: ros2 service call {service} std_srvs/srv/Trigger")

    def health(self) -> dict[str, str]:
        measured = self.settings(BabblingSettings).joints_measured
        health = {
            "state": self._babbler.state.value,
            "moves": str(self._babbler.moves),
            "collision stop": "on" if measured else "off: the joints' positions are not measured",
        }
        if self._babbler.state in (State.STALE, State.BLOCKED):
            health["warning"] = f"holding still until started again: {self._babbler.reason}"
        return health

    def destroy_node(self) -> None:
        self._stop()
        self._outputs[JOINT_TRAJECTORY].wait_for_all_acked(LAST_COMMAND_WAIT)
        super().destroy_node()

    def _take_joints(self, message: Any) -> None:
        now_ns = self.now_ns()
        self._babbler.add(messages.to_joint_sample(message, now_ns))
        # A simulator may run many times faster than the timer.
        if now_ns - self._ticked_ns >= to_ns(TICK_S):
            self._tick()

    def _take_grid(self, message: Any) -> None:
        self._babbler.add(replace(to_motion_grid(message), received_ns=self.now_ns()))

    def _take_request(self, message: Any) -> None:
        request = messages.to_joint_sample(message, self.now_ns())
        self._babbler.request(request.names, request.positions)

    def _start(self) -> str:
        topic = self.resolve_topic_name(JOINT_TRAJECTORY.name)
        if not has_controller(self, topic):
            raise SelfsenseError(f"no controller takes {topic}; check the name, or start it")
        self._babbler.start(self.now_ns())
        return "babbling"

    def _stop(self) -> str:
        self._autostart = False
        self._send(self._babbler.stop(self.now_ns()))
        return "stopped"

    def _tick(self) -> None:
        if self._autostart and self._should_start():
            with suppress(SelfsenseError):
                self._start()
        self._ticked_ns = self.now_ns()
        self._send(self._babbler.tick(self._ticked_ns))

    def _should_start(self) -> bool:
        state = self._babbler.state
        if state is State.COVERED:
            return self._inputs[MODEL].received > 0
        if self._simulated:
            has_clock = self.get_clock().now().nanoseconds > 0
            return has_clock and state in (State.STOPPED, State.STALE)
        return state is State.STOPPED

    def _send(self, command: Command | None) -> None:
        if command is not None:
            self.publish(JOINT_TRAJECTORY, messages.sample_message(messages.live_message, command))
        if self._babbler.state is not self._announced:
            self._announced = self._babbler.state
            self.publish(BABBLING, String(data=self._announced.value))
            self.get_logger().info(f"{self._announced.value}: {self._babbler.reason}".rstrip(": "))


NODE = BabblerNode
