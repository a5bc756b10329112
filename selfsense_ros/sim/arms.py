"""Randomly generated arms on a table, seen from outside."""

import math

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.figure import EYE_HEIGHT, Figure
from selfsense_ros.sim.rendering import CAMERA, numbers
from selfsense_ros.sim.textures import Palette

TABLE_HEIGHT = 0.68
PAN, TILT = 0.3, 0.15
TWIST, BEND, SWING = "0 0 1", "1 0 0", "0 1 0"


def generated_arm(seed: int, joints: int, white: bool, turning_head: bool) -> Figure:
    rng = generator("arm", seed, joints)
    palette = Palette(rng, white)
    *names, pan, tilt = (f"axis_{number}" for number in rng.permutation(90)[: joints + 2] + 10)
    links, ranges = arm_links(rng, palette, names)
    if turning_head:
        ranges |= {pan: (-PAN, PAN), tilt: (-TILT, TILT)}
    x, y = rng.uniform(1.15, 1.3), rng.uniform(-0.15, 0.15)
    return Figure(
        body=f'<geom type="cylinder" size="0.08 0.03" rgba="{palette.rgba()}"/>{links}',
        placement=f'pos="{x} {y} {TABLE_HEIGHT + 0.03}" euler="0 0 {rng.uniform(-0.4, 0.4)}"',
        twin_placement=f'pos="1.55 {y - math.copysign(0.6, y)} {TABLE_HEIGHT + 0.03}"',
        grip="grip",
        ranges=ranges,
        home={name: (low + high) / 2 for name, (low, high) in ranges.items()},
        camera_joints=(pan, tilt) if turning_head else (),
        front_depth=0.55,
        shelf_depth=1.95,
        ball_radius=0.06,
        tripod=_tripod(rng, (pan, tilt) if turning_head else ()),
        furniture=(
            f'<geom type="box" size="0.42 0.95 0.02" pos="1.33 0 {TABLE_HEIGHT - 0.02}"'
            ' material="table"/>'
        ),
    )


def arm_links(
    rng: np.random.Generator, palette: Palette, names: list[str]
) -> tuple[str, dict[str, tuple[float, float]]]:
    axes = [TWIST, BEND]
    while len(axes) < len(names):
        bends = axes[-1] == TWIST or (len(axes) == 2 and len(names) < 6)
        axes.append(BEND if bends else str(rng.choice((TWIST, TWIST, BEND, SWING))))
    lengths = rng.uniform(0.7, 1.3, len(names)) * [0.5 if axis == TWIST else 1 for axis in axes]
    lengths *= rng.uniform(0.56, 0.66) / lengths.sum()
    radii = np.linspace(rng.uniform(0.045, 0.06), rng.uniform(0.028, 0.036), len(names))
    shell, second, housing = palette.rgba(), palette.rgba(), palette.rgba()
    bend_reach = min(1.0, 2.4 / sum(axis != TWIST for axis in axes))

    mjcf, ranges, height = "", {}, 0.03
    for name, axis, length, radius in zip(names, axes, lengths, radii, strict=True):
        reach = rng.uniform(0.7, 1.0) * (1.2 if axis == TWIST else bend_reach)
        middle = rng.uniform(-0.25, 0.25)
        ranges[name] = (round(middle - reach, 2), round(middle + reach, 2))
        direction = np.array(axis.split(), float) * rng.choice((-1, 1))
        colour = str(rng.choice((shell, shell, second)))
        mjcf += (
            f'<body pos="0 0 {height}">'
            f'<joint name="{name}" axis="{numbers(direction)}" range="-2.6 2.6"/>'
            f"{_link(rng, direction, length, radius, colour, housing)}"
        )
        height = length
    return mjcf + _gripper(height, radii[-1], housing, second) + "</body>" * len(names), ranges


def _link(
    rng: np.random.Generator, axis: Array, length: float, radius: float, shell: str, housing: str
) -> str:
    shape = rng.choice(("capsule", "cylinder", "box"))
    size = numbers(0.95 * radius, 0.75 * radius) if shape == "box" else radius
    housing_end = axis * radius * (1.15 - 0.8 * abs(axis[2]))
    return (
        f'<geom type="{shape}" size="{size}" fromto="0 0 0 0 0 {length}" rgba="{shell}"/>'
        f'<geom type="cylinder" size="{1.12 * radius}" rgba="{housing}"'
        f' fromto="{numbers(-housing_end, housing_end)}"/>'
    )


def _gripper(height: float, radius: float, palm: str, fingers: str) -> str:
    top = height + radius
    return (
        f'<geom type="box" size="0.026 0.055 {radius / 2 + 0.006}"'
        f' pos="0 0 {top - radius / 2}" rgba="{palm}"/>'
        f'<site name="grip" size="0.04 0.04 0.04" pos="0 0 {top + 0.075}"/>'
    ) + "".join(
        f'<geom type="box" size="0.014 0.009 0.035" pos="0 {side} {top + 0.035}" rgba="{fingers}"/>'
        for side in (-0.04, 0.04)
    )


def _tripod(rng: np.random.Generator, joints: tuple[str, ...]) -> str:
    pitch, fovy = rng.uniform(0.05, 0.12), rng.uniform(44, 52)
    axes = np.array(((0, 0, 1), (0, 1, 0))) * rng.choice((-1, 1), (2, 1))
    hinges = "".join(
        f'<joint name="{name}" axis="{numbers(axis)}" range="-1 1"/>'
        for name, axis in zip(joints, axes, strict=False)
    )
    return (
        f'<body pos="0 0 {EYE_HEIGHT}">{hinges}<geom size="0.01" pos="-0.03 0 0"/>'
        f'<camera name="{CAMERA}" pos="0.03 0 0.02" fovy="{fovy}"'
        f' xyaxes="0 -1 0 {math.sin(pitch)} 0 {math.cos(pitch)}"/></body>'
    )
