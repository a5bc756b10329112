"""The graph on a recording."""

from launch import LaunchDescription
from selfsense_ros.robots import targets
from selfsense_ros.robots.arguments import ReplayArguments
from selfsense_ros.robots.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(ReplayArguments, targets.replay)
