"""A bare rclpy node that sends `image` on as `relayed`: the yardstick of bench/live.py."""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image

from selfsense_ros.nodes.environment import configure_dds

configure_dds(sends_images=True)
rclpy.init()
node = rclpy.create_node("relay")
node.create_subscription(Image, "image", node.create_publisher(Image, "relayed", 5).publish, 5)
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
