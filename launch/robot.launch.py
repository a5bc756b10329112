"""Any robot with a camera and joint states."""

from launch import LaunchDescription
from selfsense_ros.robots import targets
from selfsense_ros.robots.arguments import RobotArguments
from selfsense_ros.robots.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(RobotArguments, targets.any_robot)
