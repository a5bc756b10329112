"""The graph on a recording. Only its inputs are played, under names that no robot takes."""

import json
import subprocess
from pathlib import Path

from ament_index_python import get_package_prefix
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction

from selfsense_ros.launching.actions import REQUIRED, installed
from selfsense_ros.launching.arguments import BOOLEAN, Arguments, common_arguments
from selfsense_ros.launching.workstation import WATCH_S, workstation

START_UP_S = 3


def read_contents(bag, args):
    reader = Path(get_package_prefix("selfsense_ros"), "lib/selfsense_ros/replay_inputs")
    command = [reader, bag, args["image"], args["joint_states"], args["model"]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return json.loads(done.stdout)


def launch_setup(context):
    args = Arguments(context)
    installed("ros2bag")
    bag = str(Path(args["bag"]).expanduser().absolute())
    contents = read_contents(bag, args)
    private, clock = f"{args.namespace}/replay", f"{args.root}/clock"
    played = {old: f"{private}/{new}" for old, new in contents["topics"].items()}

    options = ["--clock", "200", "--delay", str(START_UP_S), *["--loop"] * args.flag("loop")]
    options += ["--disable-keyboard-controls", "--topics", *played]
    options += ["--remap", f"/clock:={clock}", *(f"{old}:={new}" for old, new in played.items())]
    player = ExecuteProcess(cmd=["ros2", "bag", "play", bag, *options], **REQUIRED)

    inputs = ("joint_trajectory", "requested_pose", *contents["topics"].values())
    topics = {name.removesuffix("/compressed"): f"{private}/{name}" for name in inputs}
    # Frames that play before the nodes are up are not gathered.
    learn_after_s = min(0.8 * contents["duration_s"], WATCH_S)
    return [player, *workstation(args, contents["kind"], topics, clock, learn_after_s)]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The recording to play."),
            DeclareLaunchArgument(
                "loop", default_value="false", choices=BOOLEAN, description="Play it over and over."
            ),
            DeclareLaunchArgument(
                "image", default_value="", description="The camera's topic, if the bag has several."
            ),
            DeclareLaunchArgument(
                "joint_states",
                default_value="",
                description="The joint state topics to merge, separated by commas.",
            ),
            *common_arguments(),
            OpaqueFunction(function=launch_setup),
        ]
    )
