"""What comes into a cell by itself: a person's arm, or a box."""

import math
from itertools import pairwise
from typing import Protocol

import numpy as np

from cells.cell import Layout
from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.chance import Wander, ease, generator
from selfsense_ros.sim.rendering import numbers

ARRIVES_S, WALK_S, STAYS_S, FOLLOWS_S = 4.0, 2.0, 60.0, 14.0
AWAY_M = 1.5
FOLLOWING_GAP_M = 0.07
BOX_M, CREEP_SPEED = 0.09, 0.01
SKIN = 'material="pink-plaster" rgba="0.86 0.63 0.5 1"'
SLEEVE = 'material="gray-felt" rgba="0.45 0.65 1 1"'


class Visitor(Protocol):
    geoms: str

    def place(self, time_s: float, grip: Array) -> Array | None:
        """x, y, z and yaw, or None while it is away."""

    def came(self, time_s: float) -> bool:
        """False while it is away, or has not yet left its place in the scene."""


class _Person:
    """Reaches in from the side of the picture that the first station is on."""

    def __init__(self, layout: Layout, stays_s: float, skin: str, sleeve: str) -> None:
        self.geoms = _arm(skin, sleeve)
        self._leaves_s = ARRIVES_S + WALK_S + stays_s
        side = layout.view.right * np.sign(layout.view.right @ layout.stations[0].middle[:3])
        self._yaw = math.atan2(side[1], side[0]) / 2
        self._outward = np.array((math.cos(self._yaw), math.sin(self._yaw), 0))

    def came(self, time_s: float) -> bool:
        return ARRIVES_S < time_s < self._leaves_s + WALK_S

    def _reaching(self, fingertips: Array, time_s: float) -> Array | None:
        away = 1 - ease((time_s - ARRIVES_S) / WALK_S) + ease((time_s - self._leaves_s) / WALK_S)
        place = fingertips + AWAY_M * away * (self._outward + np.array((0, 0, 0.3)))
        return np.r_[place, self._yaw] if self.came(time_s) else None


class StillPerson(_Person):
    """Rests a hand on the table beside the work."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, STAYS_S, SKIN, SLEEVE)
        self._rest = layout.stations[0].place(layout.kinematics.arm.reach[1] + 0.06, 0, 0.012)[:3]

    def place(self, time_s: float, grip: Array) -> Array | None:
        return self._reaching(self._rest, time_s)


class Follower(_Person):
    """Keeps a hand beside the gripper."""

    def __init__(self, layout: Layout, same_colours: bool = False) -> None:
        looks = _robot_colours(layout) if same_colours else (SKIN, SLEEVE)
        super().__init__(layout, FOLLOWS_S, *looks)
        self._waver = Wander(generator("follower"), 3, 2.0)

    def place(self, time_s: float, grip: Array) -> Array | None:
        beside = FOLLOWING_GAP_M * self._outward + (0, 0, 0.04) + 0.008 * self._waver(time_s)
        return self._reaching(grip[:3] + beside, time_s)


class CreepingBox:
    """Lies beside the work from the start, then creeps past it."""

    geoms = f'<geom type="box" size="{numbers([BOX_M / 2] * 3)}" material="brass-ambra"/>'

    def __init__(self, layout: Layout) -> None:
        self._start = np.array((layout.kinematics.arm.reach[1] + 0.13, -0.08, BOX_M / 2, 0))

    def place(self, time_s: float, grip: Array) -> Array:
        return self._start + np.array((0, CREEP_SPEED * max(time_s - ARRIVES_S, 0), 0, 0))

    def came(self, time_s: float) -> bool:
        return time_s > ARRIVES_S


def _robot_colours(layout: Layout) -> tuple[str, str]:
    """Of the largest part of the gripper, and of the arm."""
    model = layout.kinematics.model
    colours = np.where(
        model.geom_matid[:, None] < 0, model.geom_rgba, model.mat_rgba[model.geom_matid]
    )
    in_gripper = model.geom_bodyid > model.body("right_hand").id
    sizes = model.geom_size.prod(axis=1)
    hand, arm = (colours[(sizes * part).argmax()] for part in (in_gripper, ~in_gripper))
    return f'rgba="{numbers(hand)}"', f'rgba="{numbers(arm)}"'


def _arm(skin: str, sleeve: str) -> str:
    """A right arm, palm down, with its fingertips at the origin and its shoulder along x."""

    def limb(radius: float, look: str, *joints: tuple[float, float, float]) -> str:
        return "".join(
            f'<geom type="capsule" size="{radius}" fromto="{numbers(start, end)}" {look}/>'
            for start, end in pairwise(joints)
        )

    fingers = "".join(
        limb(0.009, skin, (tip, 1.5 * y, 0), (tip + 0.04, 1.25 * y, 0.018), (0.1, y, 0.024))
        for tip, y in ((0.01, -0.029), (0, -0.009), (0.008, 0.011), (0.028, 0.029))
    )
    wrist, cuff, elbow = (0.19, 0, 0.028), (0.3, 0.005, 0.052), (0.46, 0.015, 0.09)
    return (
        fingers
        + limb(0.011, skin, (0.075, -0.075, 0.003), (0.11, -0.06, 0.012), (0.16, -0.022, 0.022))
        + f'<geom type="ellipsoid" size="0.062 0.045 0.019" pos="0.132 0 0.023" {skin}/>'
        + limb(0.025, skin, wrist, cuff)
        + limb(0.031, skin, (0.25, 0.003, 0.041), cuff)
        + limb(0.041, sleeve, (0.32, 0.006, 0.057), elbow)
        + limb(0.052, sleeve, elbow, (0.8, -0.05, 0.3))
    )
