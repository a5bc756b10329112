"""The `naoqi` node."""

from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.nodes.topics import Topic
from selfsense_ros.robots.adapter import Adapter

try:
    from naoqi_bridge_msgs.msg import JointAnglesWithSpeed
except ImportError:
    # The reference page describes this node where the package is not installed.
    JointAnglesWithSpeed = type("JointAnglesWithSpeed", (), {"__module__": "naoqi_bridge_msgs.msg"})

JOINT_ANGLES = Topic("joint_angles", JointAnglesWithSpeed, "Targets for `naoqi_driver`.", depth=1)


class NaoqiSettings(Settings):
    speed_share: float = setting(
        0.15, "The share of a motor's top speed that NAOqi may use.", low=0.01, high=1
    )


class NaoqiNode(Adapter):
    """Runs a `babbler` and streams its moves to a real Nao, through `naoqi_driver`."""

    groups = (NaoqiSettings,)
    gives = (JOINT_ANGLES,)
    output = JOINT_ANGLES
    period_s = 0.04
    # Its readings are few and late, and NAOqi itself limits the speed at which it catches up.
    response_s = 1.0

    def __init__(self, **options: Any) -> None:
        if not hasattr(JointAnglesWithSpeed, "joint_angles"):
            raise SelfsenseError("the ROS package naoqi_bridge_msgs is missing; install it")
        super().__init__("naoqi", **options)

    def send(self, targets: dict[str, float]) -> None:
        message = JointAnglesWithSpeed(
            joint_names=list(targets),
            joint_angles=list(targets.values()),
            speed=self.settings(NaoqiSettings).speed_share,
        )
        self.publish(JOINT_ANGLES, message)


NODE = NaoqiNode
