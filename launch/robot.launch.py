"""Any robot with a camera and joint states."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from selfsense_ros.launching.actions import RESPAWNED, transport
from selfsense_ros.launching.arguments import BOOLEAN, Arguments, common_arguments, host_argument
from selfsense_ros.launching.workstation import WATCH_S, workstation


def launch_setup(context):
    args = Arguments(context)
    topics = {"image": args.topic("image"), "joint_states": args.topic("joint_states")}
    topics |= {name: args.topic(name) for name in ("depth", "points") if args[name]}
    clock = "/clock" if args.flag("use_sim_time") else ""
    if args["controller_state"]:
        topics["controller_state"] = args.topic("controller_state")
    elif args["command"].endswith("/joint_trajectory"):
        controller = args.topic("command").removesuffix("/joint_trajectory")
        topics["controller_state"] = f"{controller}/controller_state"
    if not args["command"]:
        return workstation(args, "body", topics, clock, learn_after_s=WATCH_S)

    args.require_joints("robot.yaml")
    topics["joint_trajectory"] = args.topic("command")
    babbler = Node(
        package="selfsense_ros",
        executable="babbler",
        namespace=args.namespace,
        parameters=[{"use_sim_time": bool(clock)}, *args.params_files],
        remappings=list(topics.items()),
        **RESPAWNED,
    )
    robot = [] if args.host == "workstation" else [babbler]
    return [*transport(args.host), *robot, *workstation(args, "body", topics, clock)]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "image", description="The camera's topic. It may end in /compressed."
            ),
            DeclareLaunchArgument(
                "joint_states",
                default_value="/joint_states",
                description="The topic of the measured joint positions.",
            ),
            DeclareLaunchArgument(
                "command",
                default_value="",
                description="The controller's JointTrajectory topic. If empty, only watch.",
            ),
            DeclareLaunchArgument(
                "controller_state",
                default_value="",
                description="The controller's state topic, by which a pushed arm is noticed. "
                "If empty, the one beside `command`.",
            ),
            DeclareLaunchArgument(
                "depth",
                default_value="",
                description="A depth image, aligned with the camera, to cut the robot out of.",
            ),
            DeclareLaunchArgument(
                "points", default_value="", description="The same for an organised cloud."
            ),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="false",
                choices=BOOLEAN,
                description="Follow /clock, for a robot in your own simulator.",
            ),
            host_argument(),
            *common_arguments(),
            OpaqueFunction(function=launch_setup),
        ]
    )
