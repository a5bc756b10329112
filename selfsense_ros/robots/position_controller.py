"""The `position_controller` node."""

from typing import Any

from std_msgs.msg import Float64MultiArray

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.samples import Command
from selfsense_ros.nodes.topics import JOINT_STATES, JOINT_TRAJECTORY, Topic
from selfsense_ros.robots.adapter import Adapter

COMMANDS = Topic("commands", Float64MultiArray, "Positions, in the order of `joints`.", depth=1)
PERIOD_S = 0.02


class ControllerSettings(Settings):
    joints: tuple[str, ...] = setting((), "The controller's `joints`, in its order. Required.")


class PositionControllerNode(Adapter):
    """Streams trajectories to a ros2_control position controller, which does not interpolate."""

    groups = (ControllerSettings,)
    takes = (JOINT_TRAJECTORY, JOINT_STATES)
    gives = (COMMANDS,)

    def __init__(self, **options: Any) -> None:
        super().__init__("position_controller", **options)
        self._joints = self.settings(ControllerSettings).joints
        if not self._joints:
            raise SelfsenseError("it has no `joints`; copy the list from the controller's YAML")
        self.every(PERIOD_S, self.drive)

    def follow(self, command: Command) -> None:
        if differing := set(command.names) ^ set(self._joints):
            raise SelfsenseError(
                f"the babbler and the controller differ in {', '.join(sorted(differing))}; "
                "give both the same `joints`"
            )
        super().follow(command)

    def send(self, targets: dict[str, float]) -> None:
        self.publish(COMMANDS, Float64MultiArray(data=[targets[name] for name in self._joints]))


NODE = PositionControllerNode
