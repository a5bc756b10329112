"""Finds the robot in a depth image. The colour mask says where it is, and depth where it ends.

Lengths in the picture are shares of its width. Masks are boolean here.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.depth.pairing import Masks
from selfsense_ros.core.depth.planes import noise, support_planes
from selfsense_ros.core.depth.surfaces import flying_pixels, label_surfaces, on_planes, spread

REACH = 0.2
"""How far the body may go on beyond its mask."""
RIM, SPECK = 0.005, 0.007
GRID_COLUMNS = 64
STEEPEST = 3.8
"""Of one surface: its change in depth over a picture's width, as a multiple of its depth."""
DEVIATIONS, LEAST_DEVIATION = 3.0, 0.001
"""Of inverse depth, in 1/m."""
MASKED_SHARE, CORE_SHARE = 0.3, 0.02
LOOSE_M = 0.1
MISFIT = 0.35
"""Of the mask on other surfaces, or of its outline across which a surface runs on."""
BODY, OTHER = np.uint8(1), np.uint8(2)


@dataclass(frozen=True, slots=True)
class _Region:
    """The part of the picture that is within reach of the mask."""

    z: Array
    steps: Array
    """How far a neighbour on the same surface may be in depth."""
    support: Array
    """On a table, a floor or a wall."""
    body: Array
    other: Array
    """Held, or a visitor."""
    rim: int
    reach: int


def robot_pixels(depth: Array, masks: Masks, remove_held: bool = False) -> Mask | None:
    """None if the mask does not fit `depth`: integer millimetres, or else metres, at any size."""
    body, other = masks.body, masks.present
    body, other = (body | masks.held, other) if remove_held else (body, other | masks.held)
    body, other = (cv2.resize(mask, depth.shape[::-1]) > 127 for mask in (body, other))
    found = np.zeros(depth.shape, np.uint8)
    if body.any():
        box, region = _region(depth, body, other)
        if (owners := _owners(region)) is None:
            return None
        found[box] = _with_edge(region, owners) * np.uint8(255)
    return found


def warm_up() -> None:
    """Has the kernels compiled, or read from their cache, before a live frame must wait for it."""
    body = np.pad(np.full((20, 20), 255, np.uint8), 20)
    robot_pixels(np.where(body, 1.0, 2.0), Masks(body, 0 * body, 0 * body))


def _region(depth: Array, body: Array, other: Array) -> tuple[tuple[slice, slice], _Region]:
    columns = depth.shape[1]
    reach, rim = round(REACH * columns), max(round(RIM * columns), 1)
    cell = max(columns // GRID_COLUMNS, 1)
    inverse, masked = _metres(depth[::cell, ::cell]), body[::cell, ::cell]
    np.divide(1, inverse, where=inverse > 0, out=inverse)
    tolerance = DEVIATIONS * max(noise(inverse), LEAST_DEVIATION)
    planes = support_planes(inverse, masked, tolerance) / (cell, cell, 1)

    x, y, width, height = cv2.boundingRect(body.view(np.uint8))
    left, top = max(x - reach, 0), max(y - reach, 0)
    box = np.s_[top : y + height + reach, left : x + width + reach]
    planes[:, 2] += planes[:, :2] @ (left, top)
    z = _metres(depth[box])
    steps = z * (np.float32(STEEPEST / columns) + z * np.float32(tolerance))
    support = on_planes(z, planes, tolerance)
    return box, _Region(z, steps, support, body[box].copy(), other[box].copy(), rim, reach)


def _owners(region: _Region) -> Array | None:
    """`BODY` or `OTHER` for the pixels of the surfaces that the robot has a share in."""
    near = _grown(region.body, region.rim)
    bearing, loose = _robot_surfaces(region, near)
    # Beside the outline, a thin strip that colour calls held is only its blur.
    thick = _grown(~_grown(~(region.other & bearing), region.rim), region.rim)
    other = region.other & ~near | thick
    seeds = (region.body | near & loose) & ~other
    owners = (seeds * BODY | other * OTHER) * (bearing | loose)
    beyond = spread(region.z, region.steps, bearing | loose, owners, region.reach)
    running_on = 0.0
    if beyond.any():
        # What goes on past the reach is something that the robot touches.
        _, parts = cv2.connectedComponents(((owners == BODY) & ~near).view(np.uint8))
        touched = np.bincount(parts[beyond], minlength=parts.max() + 1) > 0
        touched[0] = False
        owners[touched[parts]] = OTHER
        running_on = _share(touched[parts[_grown(near, 1) & ~near & (region.z > 0)]])
    astray = _share(~bearing[region.body & (region.z > 0)])
    # Where all is one surface, there is nothing else that could be the robot.
    if max(running_on, astray) > MISFIT and _share((region.z > 0) & ~bearing) > RIM:
        return None
    return owners


def _robot_surfaces(region: _Region, near: Array) -> tuple[Array, Array]:
    """Those that bear the mask, and small ones that hang in the air beside them, like a finger.

    Where the mask spills over onto something else, that surface lies mostly outside it.
    """
    z, rim = region.z, region.rim
    free, core = (z > 0) & ~region.support, ~_grown(~region.body, rim)
    labels, counts = label_surfaces(z, region.steps, free, near, region.body, core)
    sizes, masked, cores, contacts, rows, columns = counts.T
    solid = sizes > (SPECK / REACH * region.reach) ** 2
    bearing = solid & ((masked > MASKED_SHARE * sizes) | (cores > CORE_SHARE * cores.sum()))
    around = region.reach // 2
    loose = solid & ~bearing & (contacts < 4 * rim) & (sizes < 2 * around**2)
    loose[labels[region.other]] = False
    for label in np.flatnonzero(loose):
        y, x = rows[label], columns[label]
        window = np.s_[max(y - around, 0) : y + around : rim, max(x - around, 0) : x + around : rim]
        loose[label] = (np.abs(z[window][bearing[labels[window]]] - z[y, x]) < LOOSE_M).any()
    return bearing.take(labels), loose.take(labels)


def _with_edge(region: _Region, owners: Array) -> Array:
    """The body with its foot, which depth can't tell from the support, and its flying pixels."""
    z, steps, rim = region.z, region.steps, region.rim
    spread(z, steps, region.support & region.body, owners, region.reach)
    spread(z, steps, region.support, owners, rim + 1)
    robot = owners == BODY
    edge = (_grown(robot, rim) | region.body) & (owners == 0)
    return robot | flying_pixels(z, steps, edge, robot, rim)


def _metres(depth: Array) -> Array:
    """float32, with 0 for no reading."""
    metres = np.array(depth, np.float32, order="C")
    if depth.dtype.kind != "f":
        return np.multiply(metres, 0.001, out=metres)
    metres[~((metres > 1e-3) & (metres < 1e4))] = 0
    return metres


def _share(flags: Array) -> float:
    return np.count_nonzero(flags) / max(flags.size, 1)


def _grown(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)
