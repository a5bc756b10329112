"""A lab around the table, which has the arm's base at the origin."""

import colorsys
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cells.assets import asset_path, texture
from cells.station import CUBE_M, HALF_ANGLE, Station, clearance
from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.rendering import numbers
from selfsense_ros.sim.room import Room

FLOOR_M, WALL_M = -0.78, 1.9
SURFACES = {
    "wall": ("white-bricks", "white-plaster", "cream-plaster", "gray-plaster", "yellow-plaster"),
    "floor": ("light-gray-floor-tile", "wood-tiles", "gray-felt", "wood-varnished-panels"),
    "table": ("light-wood", "steel-scratched", "gray-woodgrain", "dark-wood", "light-gray-plaster"),
    "cabinet": ("light-wood", "gray-woodgrain", "ceramic", "steel-brushed"),
}
CUBE_FINISHES = ("red-wood", "green-wood", "blue-wood", "light-wood")
FINISHES = (*CUBE_FINISHES, "steel-brushed", "metal", "brass-ambra", "ceramic", "gray-felt")
GROCERIES = {"can": "soda", "cereal": "cereal", "milk": "ceramic", "lemon": "lemon"}
GROCERY_CENTRES_M = {"can": 0.04, "cereal": 0.075, "milk": 0.08, "lemon": 0.02}
TABLE_THINGS = 14


def lab(stations: Sequence[Station], azimuth: float, rng: np.random.Generator) -> Room:
    """Furnished along the walls that a camera standing at `azimuth` can see."""
    photographs = {name: str(rng.choice(choices)) for name, choices in SURFACES.items()}
    photographs |= {name: name for name in (*FINISHES, "pink-plaster")}
    photographs |= {f"{name}-label": label for name, label in GROCERIES.items()}
    assets = "".join(
        f'<texture name="{name}" file="{name}.png"'
        f' type="{"2d" if name in ("wall", "floor", "table") or "label" in name else "cube"}"/>'
        f'<material name="{name}" texture="{name}" specular="0.1"'
        + (' texuniform="true" texrepeat="2 2"/>' if name in ("wall", "floor") else "/>")
        for name in photographs
    ) + "".join(
        f'<mesh name="{name}" file="{asset_path(f"objects/meshes/{name}.msh")}"/>'
        for name in GROCERIES
    )
    # Daylight from behind the camera, too diffuse to cast shadows.
    world = (
        '<light directional="true" castshadow="false" diffuse="0.4 0.4 0.42" specular="0.2 0.2 0.2"'
        f' dir="{numbers(-math.cos(azimuth + 0.3), -math.sin(azimuth + 0.3), -0.4)}"/>'
    ) + _box((WALL_M, WALL_M, 0.05), (0, 0, FLOOR_M - 0.05), 'material="floor"')
    for angle in np.arange(4) * math.pi / 2:
        if (facing := math.cos(angle - azimuth)) < 0.5:
            world += f'<body euler="0 0 {angle}">{_wall(rng, facing < 0.2)}</body>'
    table, things = _table(stations, rng)
    world = f'<body name="room">{world}{table}</body>{things}'
    return Room(assets, world, {f"{name}.png": texture(file) for name, file in photographs.items()})


def lamp(rng: np.random.Generator, warm: bool = False) -> str:
    """A ceiling lamp, or a lower and warmer one."""
    angle, slant = rng.uniform(0, math.tau), rng.uniform(0.4, 0.7) * (1.5 if warm else 1)
    direction = np.array((slant * math.cos(angle), slant * math.sin(angle), -1))
    direction /= np.linalg.norm(direction)
    colour = rng.uniform(0.38, 0.46) * np.array((1.5, 1.15, 0.7) if warm else (1, 0.99, 0.95))
    return (
        f'<light directional="true" pos="{numbers((0.2, 0.1, 0) - 1.6 * direction)}"'
        f' dir="{numbers(direction)}" diffuse="{numbers(colour)}" specular="0.3 0.3 0.3"/>'
    )


def _box(half: ArrayLike, centre: ArrayLike, look: str, yaw: float = 0) -> str:
    size, place = numbers(half), numbers(centre)
    return f'<geom type="box" size="{size}" pos="{place}" euler="0 0 {yaw}" {look}/>'


def _paint(rng: np.random.Generator) -> str:
    colour = colorsys.hsv_to_rgb(rng.random(), 0.8 * rng.random() ** 2, rng.uniform(0.15, 0.95))
    return f'rgba="{numbers(colour, 1)}"'


def _thing(rng: np.random.Generator, place: Array, scale: float) -> str:
    """Something that stands at `place`."""
    kind, yaw = rng.choice(("grocery", "grocery", "box", "box", "tin")), rng.uniform(0, math.tau)
    if kind == "grocery":
        name = rng.choice(list(GROCERIES))
        centre = numbers(place + np.array((0, 0, GROCERY_CENTRES_M[name])))
        return (
            f'<geom type="mesh" mesh="{name}" material="{name}-label" pos="{centre}"'
            f' euler="0 0 {yaw}"/>'
        )
    half = scale * rng.uniform(0.35, 1, 3)
    centre = place + np.array((0, 0, half[2]))
    look = f'material="{rng.choice(FINISHES)}"' if rng.random() < 0.6 else _paint(rng)
    if kind == "box":
        return _box(half, centre, look, yaw)
    size = numbers(0.7 * half[0], half[2])
    return f'<geom type="cylinder" size="{size}" pos="{numbers(centre)}" {look}/>'


def _wall(rng: np.random.Generator, furnished: bool) -> str:
    """The wall across the x axis."""
    mjcf = (
        f'<geom type="box" size="{WALL_M} 1.3 0.05" pos="{WALL_M + 0.05} 0 {FLOOR_M + 1.3}"'
        ' xyaxes="0 -1 0 0 0 1" material="wall"/>'
    ) + _box((0.01, WALL_M, 0.04), (WALL_M, 0, FLOOR_M + 0.04), 'material="metal"')
    if furnished:
        units = (_cabinet, _rack, _notices, rng.choice((_cabinet, _rack, _notices)))
        for unit, y in zip(rng.permutation(units), (-1.3, -0.45, 0.45, 1.3), strict=True):
            mjcf += f'<body pos="{WALL_M - 0.2} {y} {FLOOR_M}">{unit(rng)}</body>'
    return mjcf


def _shelf_of_things(rng: np.random.Generator, height: float) -> str:
    places = rng.choice(np.linspace(-0.27, 0.27, 4), rng.integers(2, 4), replace=False)
    return "".join(_thing(rng, np.array((-0.05, y, height)), 0.11) for y in places)


def _cabinet(rng: np.random.Generator) -> str:
    half = rng.uniform(0.35, 0.48)
    mjcf = _box((0.18, 0.37, half), (0, 0, half), 'material="cabinet"')
    for z in half * np.array((0.38, 1, 1.62)):
        mjcf += _box((0.01, 0.35, 0.29 * half), (-0.19, 0, z), 'material="cabinet"')
        mjcf += _box((0.012, 0.07, 0.008), (-0.21, 0, z + 0.05), 'material="metal"')
    return mjcf + _shelf_of_things(rng, 2 * half)


def _rack(rng: np.random.Generator) -> str:
    look = f'material="{rng.choice(("steel-brushed", "metal", "blue-wood"))}"'
    mjcf = "".join(
        _box((0.015, 0.015, 0.8), (x, y, 0.8), look) for x in (-0.17, 0.17) for y in (-0.37, 0.37)
    )
    for z in (0.15, 0.6, 1.05, 1.5):
        mjcf += _box((0.17, 0.37, 0.012), (0, 0, z - 0.012), look) + _shelf_of_things(rng, z)
    return mjcf


def _notices(rng: np.random.Generator) -> str:
    mjcf = _box((0.01, 0.36, 0.28), (0.19, 0, 1.2), 'material="brass-ambra"')
    for index in range(4):
        centre = 0.178 - 0.001 * index, 0.17 * index - 0.26, rng.uniform(1.05, 1.35)
        mjcf += _box((0.001, 0.075, 0.1), centre, _paint(rng) if index % 2 else 'rgba="1 1 1 1"')
    return mjcf + _thing(rng, np.zeros(3), 0.26)


def _table(stations: Sequence[Station], rng: np.random.Generator) -> tuple[str, str]:
    """The table, and what lies on it."""
    reach = stations[0].kinematics.arm.reach[1]
    low = np.array((-0.45, -0.7))
    high = np.array((reach + 0.42, reach + 0.3 if len(stations) > 1 else 0.7))
    middle, half = (low + high) / 2, (high - low) / 2
    table = _box((*half, 0.02), (*middle, -0.02), 'material="table"')
    for corner in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        centre = *(middle + (half - 0.06) * corner), FLOOR_M / 2 - 0.02
        table += _box((0.025, 0.025, -FLOOR_M / 2), centre, 'material="steel-brushed"')

    def in_the_way(place: Array) -> bool:
        """Of the arm, or of a visitor who reaches in opposite it."""
        angle, radius = math.atan2(place[1], place[0]), math.hypot(*place[:2])
        near = radius < reach + 0.22
        swept = any(abs(angle - each.azimuth) < HALF_ANGLE + 0.5 for each in stations)
        return radius < 0.3 or (near and swept) or abs(angle - stations[0].azimuth) < 0.3

    places: list[Array] = []
    for x, y in rng.uniform(low + 0.07, high - 0.07, (200, 2)):
        place = np.array((x, y, 0))
        if len(places) < TABLE_THINGS and not in_the_way(place) and clearance(place, places) > 0.17:
            places.append(place)
    mjcf = "".join(_thing(rng, place, 0.07) for place in places)
    cubes = [cube for station in stations for cube in station.cubes]
    for index, cube in enumerate(cubes):
        look = f'material="{CUBE_FINISHES[index % len(CUBE_FINISHES)]}"'
        mjcf += (
            f'<body name="cube{index}" mocap="true" pos="{numbers(cube[:3])}"'
            f' euler="0 0 {cube[3]}">{_box([CUBE_M / 2] * 3, (0, 0, 0), look)}</body>'
        )
    return table, mjcf
