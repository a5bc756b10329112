"""A Nao that watches its left arm through its top camera."""

from xml.etree import ElementTree

from selfsense_ros.io.resources import share_path
from selfsense_ros.sim.figure import EYE_HEIGHT, Figure

HOME = {
    "HeadYaw": 0.3,
    "HeadPitch": 0.1,
    "LShoulderPitch": -0.35,
    "LShoulderRoll": 0.15,
    "LElbowRoll": -0.5,
    "RShoulderPitch": 1.4,
    "RShoulderRoll": -0.2,
    "RElbowRoll": 0.4,
}
ELBOW = {"LElbowYaw": (-1.2, 1.2), "LElbowRoll": (-1.1, -0.1)}
ARM = {
    "LShoulderPitch": (-0.6, -0.15),
    "LShoulderRoll": (0.0, 0.3),
    **ELBOW,
    "LWristYaw": (-1.5, 1.5),
}
HEAD = {"HeadYaw": (0.0, 0.6), "HeadPitch": (-0.05, 0.25)}
TORSO_HEIGHT = EYE_HEIGHT - 0.19


def nao(ranges: dict[str, tuple[float, float]]) -> Figure:
    model = ElementTree.parse(share_path("resource") / "nao.xml")

    def text(path: str) -> str:
        return "".join(ElementTree.tostring(part, "unicode") for part in model.findall(path))

    return Figure(
        body=text("worldbody/body"),
        placement=f'pos="-0.065 0 {TORSO_HEIGHT}" euler="0 0 {-HOME["HeadYaw"]}"',
        twin_placement=f'pos="0.55 -0.1 {TORSO_HEIGHT - 0.03}" euler="0 0 2.4"',
        grip="LGrip",
        ranges=ranges,
        home=HOME,
        camera_joints=tuple(HEAD),
        front_depth=0.045,
        shelf_depth=1.0,
        ball_radius=0.045,
        assets=text("asset/*"),
    )
