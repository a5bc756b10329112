"""The built-in scenes by name, and recordings of them."""

from collections.abc import Iterator
from itertools import takewhile
from pkgutil import resolve_name

from selfsense_ros.core.babbling.motion_planner import MotionPlanner
from selfsense_ros.core.babbling.moves import Move
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Sample
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.face.robot import FaceRobot, make_faces
from selfsense_ros.sim.mirror.stage import MirrorStage
from selfsense_ros.sim.robot import SimulatedRobot, Truth
from selfsense_ros.sim.settings import SceneSettings

SCENES = {
    "nao": "body_scenes:nao_elbow",
    "nao5": "body_scenes:nao_arm",
    "nao-head": "body_scenes:nao_head",
    "arm3": "body_scenes:arm3",
    "arm4": "body_scenes:arm4",
    "arm5": "body_scenes:arm5",
    "arm6": "body_scenes:arm6",
    "arm7": "body_scenes:arm7",
    "arm-white": "body_scenes:arm_white",
    "arm-head": "body_scenes:arm_head",
    "face": "face.stage:FaceStage",
    "mirror-nao": "mirror.stage:mirror_nao",
    "mirror-arms3": "mirror.stage:mirror_arms3",
    "mirror-arms6": "mirror.stage:mirror_arms6",
    "mirror-arm": "mirror.stage:mirror_arm",
}
"""Where in this package to find each `function(seed, settings) -> Stage`."""
SPEED, ACCELERATION = 1.2, 4.0


def open_scene(name: str, seed: int = 0, options: SceneSettings | None = None) -> SimulatedRobot:
    """The seed chooses the robot and its room."""
    if name not in SCENES:
        raise SelfsenseError(f"There is no scene {name!r}. Choose from: {', '.join(SCENES)}.")
    options = options or SceneSettings()
    stage = resolve_name(f"{__package__}.{SCENES[name]}")(seed, options)
    return (FaceRobot if name == "face" else SimulatedRobot)(stage, seed, options)


def joint_ranges(robot: SimulatedRobot) -> list[JointRange]:
    """What the babbler needs to know. A joint with a narrow range, such as a neck, moves slowly."""
    if isinstance(robot.stage, MirrorStage):
        return [joint for joint in robot.stage.joint_ranges() if joint.name in robot.ranges]
    ranges = []
    for name, (low, high) in robot.ranges.items():
        pace = min(high - low, 1.0)
        ranges.append(JointRange(name, low, high, SPEED * pace, ACCELERATION * pace))
    return ranges


def record(
    robot: SimulatedRobot, seconds: float, seed: int = 0, strategy: str = "coverage"
) -> Iterator[Sample | Truth]:
    """Commands, joint readings, frames and their truth, in order, while the robot babbles."""
    if isinstance(robot, FaceRobot):
        end_ns = robot.time_ns + seconds * 1e9
        yield from takewhile(lambda _: robot.time_ns <= end_ns, make_faces(robot, seed))
        return
    settings = BabblingSettings.model_validate(
        {
            "strategy": "gestures" if isinstance(robot.stage, MirrorStage) else strategy,
            "seed": int(generator("babbling", seed, robot.settings.take).integers(2**31)),
        }
    )
    # By the clock, unlike the babbler: the simulated arm may be pushed on purpose.
    limits = Limits(joint_ranges(robot))
    planner = MotionPlanner(limits, settings)
    move = Move(robot.pose[None, [robot.joint_names.index(name) for name in limits.names]])
    began_ns = robot.time_ns
    for _ in range(round(seconds * robot.settings.fps)):
        if (robot.time_ns - began_ns) / 1e9 >= move.duration_s + move.rest_s:
            move, began_ns = planner.next_move(move.positions[-1]), robot.time_ns
            command = Command(0, began_ns, limits.names, move.times_s, move.positions)
            robot.command(command)
            yield command
        yield from robot.advance()
