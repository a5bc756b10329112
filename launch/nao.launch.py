"""A Nao: built in, in Webots, or real."""

import os
import shlex

from ament_index_python import get_resource
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from selfsense_ros.io.resources import share_path
from selfsense_ros.launching.actions import (
    REQUIRED,
    RESPAWNED,
    built_in_robot,
    installed,
    simulated_babbler,
    transport,
)
from selfsense_ros.launching.arguments import BOOLEAN, Arguments, common_arguments, host_argument
from selfsense_ros.launching.workstation import workstation

# The driver makes some fifty blocking calls for each joint state, so over Wi-Fi they are few and
# late. A Nao's joints also sag under its arms.
REAL_NAO = {"stale_after_s": 2.0, "following_delay_s": 1.5, "following_tolerance": 0.15}


def shipped_file(args):
    return "nao_mirror.yaml" if args.flag("mirror") else "nao.yaml"


def real_nao(args, babbling, topics):
    # Left alone, the driver listens on every interface, for audio that is not needed here.
    connection = {"nao_ip": args["nao_ip"], "qi_listen_url": "tcp://127.0.0.1:0"}
    driver = Node(
        package=installed("naoqi_driver"),
        executable="naoqi_driver_node",
        namespace=args.root or "/",
        parameters=[connection, *args.params_files],
        remappings=[(f"/{name}", topics[name]) for name in ("joint_states", "joint_angles")],
        **REQUIRED,
    )
    # An adapter's process holds its babbler too.
    adapter = Node(
        package="selfsense_ros",
        executable="naoqi",
        namespace=args.namespace,
        parameters=[REAL_NAO | babbling, *args.babbler_files(shipped_file(args))],
        remappings=list(topics.items()),
        **RESPAWNED,
    )
    return [driver, adapter]


def webots_nao(args, babbling):
    installed("webots_ros2_driver")
    from webots_ros2_driver.utils import get_webots_home, has_shared_folder
    from webots_ros2_driver.webots_controller import WebotsController
    from webots_ros2_driver.webots_launcher import WebotsLauncher

    # Without Webots, the launcher would wait for an answer on standard input.
    if not has_shared_folder() and get_webots_home() is None:
        raise RuntimeError("Webots R2025a or newer is missing; install it, or set WEBOTS_HOME")
    # The plugin runs in the driver's Python, which is the system's.
    libraries, _ = get_resource("selfsense_site_packages", "selfsense_ros")
    path = os.pathsep.join([libraries, os.environ["PYTHONPATH"]])
    files = share_path("resource") / "webots"
    return [
        WebotsLauncher(world=str(files / "nao.wbt"), on_exit=Shutdown(reason="Webots was closed")),
        # Webots' Reset button ends the controller.
        WebotsController(
            robot_name="NAO",
            parameters=[{"robot_description": str(files / "nao.urdf")}],
            prefix=shlex.join(["env", f"PYTHONPATH={path}", f"ROS_NAMESPACE={args.namespace}"]),
            respawn=True,
        ),
        simulated_babbler(args, babbling, shipped_file(args), "/clock"),
    ]


def launch_setup(context):
    args = Arguments(context)
    clock = {"sim": f"{args.root}/clock", "webots": "/clock", "naoqi": ""}[args["robot"]]
    topics = {}
    if args["robot"] == "naoqi":
        topics = {name: f"{args.root}/{name}" for name in ("joint_states", "joint_angles")}
        topics["image"] = f"{args.root}/camera/front/image_raw"

    babbling = {"strategy": "paper" if args["method"] == "paper" else "coverage"}
    scene = {"scene": "nao", "visitors": 0.4}
    if args.flag("mirror"):
        babbling, scene = {"strategy": "gestures"}, {"scene": "mirror-nao"}
    if args.host == "workstation":
        robot = []
    elif args["robot"] == "naoqi":
        robot = real_nao(args, babbling, topics)
    elif args["robot"] == "webots":
        robot = webots_nao(args, babbling)
    else:
        robot = built_in_robot(args, scene, babbling, shipped_file(args))
    if not args.flag("mirror"):
        stages = workstation(args, "body", topics, clock, topic_only=args["robot"] != "naoqi")
    elif args["model"] or args["method"]:
        raise RuntimeError("the mirror test learns no model; leave out model:= and method:=")
    else:
        arms = str(share_path("config") / shipped_file(args))
        touching = {"auto_touch": args["robot"] == "sim"}
        stages = workstation(args, "mirror", topics, clock, defaults=(arms, touching))
    return [*transport(args.host), *robot, *stages]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "robot",
                default_value="sim",
                choices=["sim", "webots", "naoqi"],
                description="The built-in Nao, the Nao in Webots, or a real one.",
            ),
            DeclareLaunchArgument(
                "nao_ip", default_value="127.0.0.1", description="With naoqi: the robot's address."
            ),
            DeclareLaunchArgument(
                "mirror",
                default_value="false",
                choices=BOOLEAN,
                description="Run the mirror test with both arms.",
            ),
            host_argument(),
            *common_arguments(),
            OpaqueFunction(function=launch_setup),
        ]
    )
