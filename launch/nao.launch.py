"""A Nao: built in, in Webots, or real."""

from launch import LaunchDescription
from selfsense_ros.robots import targets
from selfsense_ros.robots.arguments import NaoArguments
from selfsense_ros.robots.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(NaoArguments, targets.nao)
