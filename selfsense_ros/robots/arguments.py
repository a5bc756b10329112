"""The arguments of each launch file."""

from typing import Literal

from selfsense_ros.core.settings import Settings, setting

IMAGE = "The camera's topic. End it in /compressed to read compressed images."
JOINT_STATES = "The topic of the measured joint positions."


class Arguments(Settings):
    model: str = setting("", "A model file. Without one, a model is learned and saved.")
    method: Literal["", "learned", "paper"] = setting("", "How to learn; `learned` if empty.")
    params_file: str = setting("", "A ROS parameter file for any of the nodes.")
    rviz: bool = setting(False, "Open rviz on the camera, the results and the verdict.")
    record: str = setting("", "Record the inputs and verdicts to this new bag folder.")


class LiveArguments(Arguments):
    host: Literal["all", "robot", "workstation"] = setting(
        "all", "Start only this host's share of the nodes. Images then travel compressed."
    )


class NaoArguments(LiveArguments):
    robot: Literal["sim", "webots", "naoqi"] = setting(
        "sim", "The built-in Nao, the Nao in Webots, or a real one."
    )
    nao_ip: str = setting("127.0.0.1", "With naoqi: the robot's address.")


class FaceArguments(LiveArguments):
    robot: Literal["sim", "maestro", "ros2_control"] = setting(
        "sim", "The built-in head, servos on a Pololu Maestro, or a position controller."
    )
    image: str = setting("", f"With a real face: {IMAGE}")
    joint_states: str = setting("/joint_states", f"With ros2_control: {JOINT_STATES}")
    command: str = setting("", "With ros2_control: the controller's Float64MultiArray topic.")


class RobotArguments(LiveArguments):
    image: str = setting(..., IMAGE)
    joint_states: str = setting("/joint_states", JOINT_STATES)
    command: str = setting("", "The controller's JointTrajectory topic. If empty, only watch.")
    use_sim_time: bool = setting(False, "Follow /clock, for a robot in your own simulator.")


class ReplayArguments(Arguments):
    bag: str = setting(..., "The recording to play.")
    loop: bool = setting(False, "Play it over and over.")
    image: str = setting("", "The camera's topic, where the bag has several.")
    joint_states: str = setting("", "The joint state topics to merge, separated by commas.")
