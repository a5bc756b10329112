"""The robots of the mirror scenes. Each looks along x, with its camera near the origin."""

from dataclasses import dataclass

from selfsense_ros.sim.arms import arm_links
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.nao import nao
from selfsense_ros.sim.rendering import CAMERA
from selfsense_ros.sim.textures import Palette

NAO_LEFT = {
    "ShoulderPitch": (-0.6, 0.55, 0.3),
    "ShoulderRoll": (-0.28, 0.5, 0.45),
    "ElbowRoll": (-1.3, -0.5, -0.55),
    "WristYaw": (-0.35, 0.35, 0.0),
}
"""Low, high and start. Within these a hand comes close to the head and chest, but hits neither."""


@dataclass(frozen=True)
class MirrorRobot:
    body: str
    ranges: dict[str, tuple[float, float]]
    """The left arm's joints, then the right's."""
    home: dict[str, float]
    span_m: float
    """About how wide it is as it gestures."""
    assets: str = ""
    mark_heights: tuple[float, float] = (0.0, 0.2)


def standing_nao() -> MirrorRobot:
    joints = {f"L{name}": values for name, values in NAO_LEFT.items()}
    for name, (low, high, start) in NAO_LEFT.items():
        joints[f"R{name}"] = (low, high, start) if "Pitch" in name else (-high, -low, -start)
    ranges = {name: (low, high) for name, (low, high, _) in joints.items()}
    home = {name: start for name, (*_, start) in joints.items()} | {"HeadPitch": 0.1}
    figure = nao(ranges)
    return MirrorRobot(figure.body, ranges, home, 0.36, figure.assets)


def generated(arms: int, joints: int, white: bool = False) -> MirrorRobot:
    """A pillar with a camera on top, and arms that hang from its sides."""
    rng = generator("mirror robot", arms, joints)
    palette, names = Palette(rng, white), [f"axis_{n}" for n in rng.permutation(90) + 10]
    body = (
        f'<geom type="box" size="0.1 0.15 0.35" pos="0 0 -0.2" rgba="{palette.rgba()}"/>'
        f'<geom size="0.11" pos="0 0 0.24" rgba="{palette.rgba()}"/>'
        f'<camera name="{CAMERA}" pos="0.12 0 0.24" xyaxes="0 -1 0 0.15 0 1" fovy="50"/>'
    )
    ranges: dict[str, tuple[float, float]] = {}
    for side in (1, -1)[:arms]:
        links, own = arm_links(rng, palette, names[len(ranges) :][:joints])
        links = links.replace('"grip"', f'"grip{side}"')
        body += f'<body pos="0 {0.16 * side} 0.05" euler="{-2.3 * side} 0 0">{links}</body>'
        ranges |= own
    home = {name: (low + high) / 2 for name, (low, high) in ranges.items()}
    return MirrorRobot(f'<body name="torso">{body}</body>', ranges, home, 1.2)
