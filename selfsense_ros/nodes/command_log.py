"""The `command_log` node."""

from dataclasses import replace
from functools import partial
from typing import Any

from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import JOINT_TRAJECTORY

CONTROLLER = replace(JOINT_TRAJECTORY, name="controller", description="The controller's topic.")


class CommandLogNode(SelfsenseNode):
    """Copies a controller's commands for the recorder, so that playing the bag moves nothing."""

    takes = (CONTROLLER,)
    gives = (JOINT_TRAJECTORY,)

    def __init__(self, **options: Any) -> None:
        super().__init__("command_log", **options)
        self.subscribe(CONTROLLER, partial(self.publish, JOINT_TRAJECTORY), required=False)


NODE = CommandLogNode
