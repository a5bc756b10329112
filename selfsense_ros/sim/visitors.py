"""People, hands and toys that pass through the view."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.chance import Occurrence
from selfsense_ros.sim.figure import EYE_HEIGHT, Figure
from selfsense_ros.sim.rendering import numbers
from selfsense_ros.sim.textures import Palette

VISIT_LENGTH_S = 3.0
WALKER_DEPTH = 2.2
OFFSTAGE = (-20.0, 0.0, 0.0)
SKIN_TONES = ((0.95, 0.78, 0.66), (0.78, 0.56, 0.4), (0.42, 0.28, 0.2))
CLOTHES, OTHER_CLOTHES, SKIN = "visitor_clothes", "visitor_other_clothes", "visitor_skin"
MATERIALS = "".join(f'<material name="{name}"/>' for name in (CLOTHES, OTHER_CLOTHES, SKIN))
CASTS = {
    "any": ("walker", "far_hand", "near_toy", "walker", "far_toy", "near_hand"),
    "walker": ("walker",),
    "front": ("near_hand", "near_toy"),
}


@dataclass(frozen=True)
class Visitors:
    """Directions are (left, up) per unit of distance from the camera."""

    figure: Figure
    half_view: Array
    """The direction of the top left corner of all that the camera can see."""

    def mjcf(self) -> str:
        actors = {"walker": _walker()}
        for name, depth in self._depths().items():
            actors[name] = _hand(depth) if name.endswith("hand") else _toy(depth)
        return "".join(
            f'<body name="{name}" mocap="true" pos="{numbers(OFFSTAGE)}">{geoms}</body>'
            for name, geoms in actors.items()
        )

    def place(
        self, data: mujoco.MjData, name: str | None, visit: Occurrence | None, focus: Array
    ) -> None:
        """Put one actor where its visit has got to, and the rest out of sight."""
        model = data.model
        for actor in CASTS["any"]:
            data.mocap_pos[model.body(actor).mocapid] = OFFSTAGE
        if name is None or visit is None:
            return
        palette = Palette(visit.rng)
        for material in (CLOTHES, OTHER_CLOTHES):
            model.material(material).rgba[:3] = palette.colour()
        model.material(SKIN).rgba[:3] = visit.rng.choice(SKIN_TONES)

        side = int(visit.rng.choice((-1, 1)))
        across = side * (self.half_view[0] + 0.13) * (1 - 2 * visit.done)
        if name == "walker":
            position, roll = (WALKER_DEPTH, WALKER_DEPTH * across, 0), 0.0
            stride = 0.4 * math.sin(6 * math.pi * visit.done)
            for limb in range(4):
                data.joint(f"walker_limb{limb}").qpos = stride * (-1) ** limb
        else:
            if name.endswith("toy"):
                bob = 0.1 * math.sin(visit.rng.uniform(4, 10) * (visit.done - 0.5))
                direction, roll = np.array((across, focus[1] + bob)), 4 * visit.done
            else:
                direction, roll = self._wave(visit, side, focus)
            position = (0, 0, EYE_HEIGHT) + self._depths()[name] * np.r_[1, direction]
        mocap = model.body(name).mocapid
        data.mocap_pos[mocap] = position
        data.mocap_quat[mocap] = math.cos(roll / 2), math.sin(roll / 2), 0, 0

    def _wave(self, visit: Occurrence, side: int, focus: Array) -> tuple[Array, float]:
        """Reach in from one side, circle so as never to stand still, and withdraw."""
        start = np.array((side * (self.half_view[0] + 0.2), visit.rng.uniform(-0.3, 0.3)))
        reach = focus + visit.rng.uniform(-0.1, 0.1, 2) - start
        turn = visit.rng.uniform(9, 18) * visit.done
        circle = 0.05 * np.array((math.cos(turn), math.sin(turn)))
        direction = start + reach * math.sin(math.pi * visit.done) + circle
        return direction, math.atan2(reach[1], reach[0])

    def _depths(self) -> dict[str, float]:
        near, far = self.figure.front_depth, 0.92 * self.figure.shelf_depth
        return {"near_hand": near, "near_toy": near, "far_hand": far, "far_toy": far}


def _capsule(radius: float, ends: Array | tuple[float, ...], material: str) -> str:
    return f'<geom type="capsule" size="{radius}" fromto="{numbers(ends)}" material="{material}"/>'


def _walker() -> str:
    legs = (-0.07, 0.85, 0.075, 0.76), (0.07, 0.85, 0.075, 0.76)
    arms = (0.2, 1.38, 0.045, 0.55), (-0.2, 1.38, 0.045, 0.55)
    return (
        _capsule(0.15, (0, 0, 0.98, 0, 0, 1.32), CLOTHES)
        + f'<geom type="ellipsoid" size="0.09 0.1 0.12" pos="0 0 1.6" material="{SKIN}"/>'
        + "".join(
            f'<body pos="{x} 0 {height}"><joint name="walker_limb{index}" axis="1 0 0"/>'
            + _capsule(radius, (0, 0, 0, 0, 0, -length), OTHER_CLOTHES if index < 2 else SKIN)
            + "</body>"
            for index, (x, height, radius, length) in enumerate(legs + arms)
        )
    )


def _hand(depth: float) -> str:
    """Pointing along y, and as large in the picture at any depth."""
    fingers = (-0.027, -0.009, 0.009, 0.027)
    parts = [
        (0.036, (0, -2.0, 0, 0, -0.16, 0), CLOTHES),
        (0.027, (0, -0.16, 0, 0, -0.05, 0), SKIN),
        (0.038, (0, -0.03, 0, 0, 0, 0), SKIN),
        (0.01, (0, -0.03, 0.02, 0, 0.005, 0.07), SKIN),
        *((0.009, (0, 0, z, 0, 0.09 - abs(z), 1.7 * z), SKIN) for z in fingers),
    ]
    return "".join(_capsule(depth * r, depth * np.array(ends), skin) for r, ends, skin in parts)


def _toy(depth: float) -> str:
    return (
        f'<geom type="box" size="{numbers(depth * np.array((0.02, 0.055, 0.035)))}"'
        f' material="{CLOTHES}"/>'
        f'<geom size="{depth * 0.032}" pos="0 0 {depth * 0.04}" material="{OTHER_CLOTHES}"/>'
    )
