"""The topic of a controller's state. Its type comes with ros2_control, and not with the wheels."""

from rclpy.node import Node

from selfsense_ros.nodes.topics import Topic

try:
    from control_msgs.msg import JointTrajectoryControllerState as State

    IS_READABLE = True
except ModuleNotFoundError:
    State = type("JointTrajectoryControllerState", (), {"__module__": "control_msgs"})
    IS_READABLE = False

TOPIC = Topic(
    "controller_state",
    State,
    "Where the controller steers the joints, however it is driven. Optional.",
    depth=200,
    batched=True,
)


def health(node: Node) -> dict[str, str]:
    name = node.resolve_topic_name(TOPIC.name)
    if IS_READABLE or not node.count_publishers(name):
        return {}
    return {"warning: controller state": f"{name} can't be read; install control_msgs"}
