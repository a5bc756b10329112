"""The `naoqi` node."""

from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.nodes.topics import JOINT_STATES, JOINT_TRAJECTORY, Topic
from selfsense_ros.robots.adapter import Adapter

try:
    from naoqi_bridge_msgs.msg import JointAnglesWithSpeed
except ImportError:
    # The reference page describes this node where the package is not installed.
    JointAnglesWithSpeed = type("JointAnglesWithSpeed", (), {"__module__": "naoqi_bridge_msgs.msg"})

JOINT_ANGLES = Topic("joint_angles", JointAnglesWithSpeed, "Targets for `naoqi_driver`.", depth=1)
PERIOD_S = 0.04


class NaoqiSettings(Settings):
    speed_share: float = setting(
        0.15, "The share of a motor's top speed that NAOqi may use.", low=0.01, high=1
    )


class NaoqiNode(Adapter):
    """Streams trajectories to a real Nao, through `naoqi_driver`."""

    groups = (NaoqiSettings,)
    takes = (JOINT_TRAJECTORY, JOINT_STATES)
    gives = (JOINT_ANGLES,)

    def __init__(self, **options: Any) -> None:
        if not hasattr(JointAnglesWithSpeed, "joint_angles"):
            raise SelfsenseError("the ROS package naoqi_bridge_msgs is missing; install it")
        super().__init__("naoqi", **options)
        self.every(PERIOD_S, self.drive)

    def send(self, targets: dict[str, float]) -> None:
        message = JointAnglesWithSpeed(
            joint_names=list(targets),
            joint_angles=list(targets.values()),
            speed=self.settings(NaoqiSettings).speed_share,
        )
        self.publish(JOINT_ANGLES, message)


NODE = NaoqiNode
