"""The mirror test on a face: built in, on a Maestro, or behind a position controller."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from selfsense_ros.launching.actions import RESPAWNED, built_in_robot, transport
from selfsense_ros.launching.arguments import Arguments, common_arguments, host_argument
from selfsense_ros.launching.workstation import workstation


def launch_setup(context):
    args = Arguments(context)
    babbling = {"strategy": "expressions"}
    if args["robot"] == "sim":
        topics, clock = {}, f"{args.root}/clock"
        robot = built_in_robot(args, {"scene": "face"}, babbling, "face.yaml")
    else:
        topics, clock = {"image": args.topic("image")}, ""
        args.require_joints(f"{args['robot']}.yaml")
        if args["robot"] == "maestro":
            executable = "maestro"
            babbling["joints_measured"] = False
        else:
            executable = "position_controller"
            topics["joint_states"] = args.topic("joint_states")
            topics["commands"] = args.topic("command")
        # An adapter's process holds its babbler too.
        adapter = Node(
            package="selfsense_ros",
            executable=executable,
            namespace=args.namespace,
            parameters=[babbling, *args.params_files],
            remappings=list(topics.items()),
            **RESPAWNED,
        )
        robot = [adapter]
    robot = [] if args.host == "workstation" else robot
    return [*transport(args.host), *robot, *workstation(args, "face", topics, clock)]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "robot",
                default_value="sim",
                choices=["sim", "maestro", "ros2_control"],
                description="The built-in head, a Pololu Maestro, or a position controller.",
            ),
            DeclareLaunchArgument(
                "image",
                default_value="",
                description="With a real face: the camera's topic. It may end in /compressed.",
            ),
            DeclareLaunchArgument(
                "joint_states",
                default_value="/joint_states",
                description="With ros2_control: the topic of the joint positions.",
            ),
            DeclareLaunchArgument(
                "command",
                default_value="",
                description="With ros2_control: the controller's Float64MultiArray topic.",
            ),
            host_argument(),
            *common_arguments(),
            OpaqueFunction(function=launch_setup),
        ]
    )
