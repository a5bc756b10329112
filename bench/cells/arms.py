"""The arms and their grippers."""

from dataclasses import dataclass
from functools import cache
from xml.etree.ElementTree import tostring

from cells.assets import visible_part


@dataclass(frozen=True, eq=False)
class Gripper:
    file: str
    joints: dict[str, float]
    """Each finger joint as a multiple of the first, which alone is reported."""
    open: float
    holding: float
    closed: float


@dataclass(frozen=True)
class Arm:
    folder: str
    gripper: Gripper
    home: tuple[float, ...]
    """Reaching along x with the gripper pointing down."""
    reach: tuple[float, float]
    """The nearest and farthest it works from its base, in metres."""


def _robotiq(file: str, finger: int, knuckle: int, holding: float, closed: float) -> Gripper:
    joints = {"finger_joint": 1, "right_outer_knuckle_joint": knuckle}
    for side in ("left", "right"):
        joints |= {f"{side}_inner_finger_joint": finger, f"{side}_inner_knuckle_joint": knuckle}
    return Gripper(file, joints, 0, holding, closed)


FRANKA_HAND = Gripper("panda_gripper", {"finger_joint1": 1, "finger_joint2": -1}, 0.04, 0.021, 0)
RETHINK = Gripper(
    "rethink_gripper", {"l_finger_joint": 1, "r_finger_joint": -1}, 0.0208, -0.002, -0.0115
)
KINOVA_HAND = Gripper(
    "jaco_three_finger_gripper",
    dict.fromkeys(("joint_thumb", "joint_index", "joint_pinky"), 1),
    1.1,
    0.6,
    0.35,
)
ROBOTIQ_85 = _robotiq("robotiq_gripper_85", -1, 1, 0.43, 0.78)
ROBOTIQ_140 = _robotiq("robotiq_gripper_140", 1, -1, 0.5, 0.7)

PANDA = Arm("panda", FRANKA_HAND, (0, 0.2, 0, -2.62, 0, 2.94, 0.79), (0.38, 0.62))
JACO = Arm("jaco", KINOVA_HAND, (3.19, 3.68, 0, 1.17, 0.05, 3.76, 3.14), (0.36, 0.58))
SAWYER = Arm("sawyer", RETHINK, (0, -1.18, 0, 2.18, 0, 0.57, -1.57), (0.48, 0.72))
UR5E = Arm("ur5e", ROBOTIQ_85, (-0.47, -1.74, 2.48, -2.28, -1.59, -1.99), (0.4, 0.64))
IIWA = Arm("iiwa", ROBOTIQ_140, (0, 0.65, 0, -1.89, 0, 0.6, 0), (0.44, 0.66))
KINOVA3 = Arm("kinova3", ROBOTIQ_85, (0, 0.65, 0, 1.89, 0, 0.6, -1.57), (0.36, 0.6))


@cache
def arm_mjcf(arm: Arm) -> str:
    """MJCF sections that stand the arm at the origin, as the body "robot"."""
    assets, root = visible_part(f"robots/{arm.folder}/robot.xml", "arm_")
    gripper_assets, gripper = visible_part(f"grippers/{arm.gripper.file}.xml", "gripper_")
    root.find(".//body[@name='right_hand']").append(gripper)
    root.set("name", "robot")
    parts = "".join(tostring(asset, "unicode") for asset in assets + gripper_assets)
    return (
        '<compiler angle="radian" boundmass="0.01" boundinertia="0.001"/>'
        '<default><geom contype="0" conaffinity="0"/></default>'
        f"<asset>{parts}</asset><worldbody>{tostring(root, 'unicode')}</worldbody>"
    )
