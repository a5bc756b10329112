"""Keeps a second launch out of a namespace that is in use.

The ROS graph can't tell, since it goes on listing a killed node beside its restarted successor.
"""

import time
from typing import Any

from std_msgs.msg import Float64

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.common.inputs import qos_profile
from selfsense_ros.nodes.topics import UPTIME

PERIOD_S = 0.5


def insist_on_unique_name(node: SelfsenseNode) -> None:
    """For a node that gives `UPTIME`. Of two with one name, the younger ends."""
    born_s = time.monotonic()

    def compare(message: Any) -> None:
        if message.data > time.monotonic() - born_s:
            raise SelfsenseError(
                f"{node.get_fully_qualified_name()} is already running; "
                "end it, or launch with another namespace:="
            )

    node.create_subscription(UPTIME.type, UPTIME.name, compare, qos_profile(UPTIME))
    node.every(PERIOD_S, lambda: node.publish(UPTIME, Float64(data=time.monotonic() - born_s)))
