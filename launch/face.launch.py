"""The mirror test on a face: built in, on a Maestro, or behind a position controller."""

from launch import LaunchDescription
from selfsense_ros.robots import targets
from selfsense_ros.robots.arguments import FaceArguments
from selfsense_ros.robots.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(FaceArguments, targets.face)
