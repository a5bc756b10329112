"""A random room in front of the camera: wall, floor, pictures, furniture and light."""

from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Image
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.rendering import numbers
from selfsense_ros.sim.textures import Palette

WALL_DEPTH = 2.7
HALF_WIDTH = 3.2
POSTERS, FURNITURE = 6, 12
FACING_CAMERA = 'xyaxes="0 -1 0 0 0 1"'


@dataclass(frozen=True)
class Room:
    assets: str
    world: str
    textures: dict[str, Image]


def random_room(seed: int, white: bool, rearranged: bool) -> Room:
    rng = generator("room", seed)
    layout = generator("layout", seed, rearranged)
    fixed, movable = Palette(rng, white), Palette(layout, white)
    surfaces = {name: fixed.surface() for name in ("wall", "floor", "table")}
    posters = {f"poster{index}": movable.poster() for index in range(POSTERS)}
    textures = surfaces | posters
    assets = "".join(
        f'<texture name="{name}" type="2d" file="{name}.png"/>'
        f'<material name="{name}" texture="{name}" specular="0"'
        f' texuniform="{str(name in surfaces).lower()}" texrepeat="1 1"/>'
        for name in textures
    )
    world = (
        _light(rng) + f'<geom type="plane" size="7 4 8" pos="{WALL_DEPTH} 0 1" {FACING_CAMERA}'
        ' material="wall"/>'
        + '<geom type="plane" size="3 7 8" material="floor"/>'
        + "".join(_poster(layout, index) for index in range(POSTERS))
        + "".join(_furniture(layout, movable, index) for index in range(FURNITURE))
    )
    return Room(assets, world, {f"{name}.png": image for name, image in textures.items()})


def _light(rng: np.random.Generator) -> str:
    direction = np.array((1, rng.uniform(-0.6, 0.6), rng.uniform(-0.8, -0.3)))
    direction /= np.linalg.norm(direction)
    return (
        f'<light directional="true" pos="{numbers((1.6, 0, 1) - 3 * direction)}"'
        f' dir="{numbers(direction)}" diffuse="0.42 0.42 0.4" specular="0.15 0.15 0.15"/>'
    )


def _along_wall(rng: np.random.Generator, index: int, count: int) -> float:
    return HALF_WIDTH * (2 * (index + rng.random()) / count - 1)


def _poster(rng: np.random.Generator, index: int) -> str:
    place = WALL_DEPTH - 0.01 * (1 + index % 2), _along_wall(rng, index, POSTERS)
    return (
        f'<geom type="plane" size="{numbers(rng.uniform(0.2, 0.42, 2), 1)}" {FACING_CAMERA}'
        f' pos="{numbers(place, rng.uniform(1.0, 1.9))}" material="poster{index}"/>'
    )


def _furniture(rng: np.random.Generator, palette: Palette, index: int) -> str:
    """A cabinet with something on top."""
    x, y = WALL_DEPTH - 0.17, _along_wall(rng, index, FURNITURE)
    half_width, half_height = rng.uniform(0.1, 0.25), rng.uniform(0.12, 0.5)
    ornament = rng.uniform(0.05, 0.12)
    return (
        f'<geom type="box" size="{numbers(rng.uniform(0.08, 0.14), half_width, half_height)}"'
        f' pos="{numbers(x, y, half_height)}" rgba="{palette.rgba()}"/>'
        f'<geom type="{rng.choice(("box", "cylinder"))}" rgba="{palette.rgba()}"'
        f' size="{numbers(0.06, ornament, ornament)}"'
        f' pos="{numbers(x, y, 2 * half_height + ornament)}"/>'
    )
