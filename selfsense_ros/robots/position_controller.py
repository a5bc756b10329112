"""The `position_controller` node."""

from typing import Any

from std_msgs.msg import Float64MultiArray

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.nodes.topics import Topic
from selfsense_ros.robots.adapter import Adapter

COMMANDS = Topic("commands", Float64MultiArray, "Positions, in the order of `joints`.", depth=1)


class ControllerSettings(Settings):
    joints: tuple[str, ...] = setting((), "The controller's `joints`, in its order. Required.")


class PositionControllerNode(Adapter):
    """Runs a `babbler` and streams its moves to a ros2_control position controller."""

    groups = (ControllerSettings,)
    gives = (COMMANDS,)
    output = COMMANDS

    def __init__(self, **options: Any) -> None:
        super().__init__("position_controller", **options)
        self._joints = self.settings(ControllerSettings).joints
        if not self._joints:
            raise SelfsenseError("it has no `joints`; copy the list from the controller's YAML")
        if differing := set(self.limits.names) ^ set(self._joints):
            raise SelfsenseError(
                f"the babbler and the controller differ in {', '.join(sorted(differing))}; "
                "give both the same `joints`"
            )

    def send(self, targets: dict[str, float]) -> None:
        self.publish(COMMANDS, Float64MultiArray(data=[targets[name] for name in self._joints]))


NODE = PositionControllerNode
