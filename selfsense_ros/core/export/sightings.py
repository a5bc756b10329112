"""Loops over the key frames that show a place.

Places are pixels of a canvas that the whole episode shares, and colours are at its exposure. Two
pictures of it keep what has been worked out: the `plate`, near one key frame, and the `lit` scene.
"""

import math
from typing import NamedTuple

import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.kernels import kernel

SIGHTINGS = 5
GAIN_STEP_PX, GAIN_RANGE = 16, 1.35
DARKEST, LIGHTEST = 0.3, 0.92
"""Of the light that a shadow leaves."""
NOISE_LEVELS, TINT = 5.0, 0.1
"""`TINT` is the share of the light taken away that may be of another colour."""
NEVER_SEEN = 255
OUTLIERS = 2
"""The brightest sightings, which may be of a part that the mask missed."""


class KeyFrames(NamedTuple):
    pictures: Array
    """(keys, height, width, 4): blue, green, red, and `Cover.bareness`."""
    from_canvas: Array
    gains: Array


@kernel
def gains_to(reference: int, pictures: Array, from_reference: Array) -> Array:
    """(keys, 3): what brings each key frame to the exposure and white balance of one of them."""
    count, height, width = pictures.shape[:3]
    here, there = np.full((count, 3), 255.0), np.full((count, 3), 255.0)
    for key in range(count):
        for y in range(0, height, GAIN_STEP_PX):
            for x in range(0, width, GAIN_STEP_PX):
                u, v, inside = _mapped(from_reference, key, x, y, width, height)
                if inside and pictures[reference, y, x, 3] and pictures[key, v, u, 3]:
                    for channel in range(3):
                        now, then = pictures[reference, y, x, channel], pictures[key, v, u, channel]
                        if max(now, then) < GAIN_RANGE * min(now, then):
                            here[key, channel] += now
                            there[key, channel] += then
    return here / there


@kernel
def fill(
    image: Image,
    holes: Mask,
    shaded: Mask,
    to_canvas: Array,
    plate: Array,
    lit: Array,
    keys: KeyFrames,
    order: Array,
) -> None:
    """Paints the `holes` and clears them, but for those never seen, and lights what is `shaded`.

    `order` has the key frames, the nearest in time first.
    """
    found, gains, views = np.empty((len(order), 4)), keys.gains[order[0]], to_canvas[None]
    blue, green, red = gains[0], gains[1], gains[2]
    for y in range(holes.shape[0]):
        for x in range(holes.shape[1]):
            if not (holes[y, x] or shaded[y, x]):
                continue
            u, v, inside = _mapped(views, 0, x, y, lit.shape[1], lit.shape[0])
            if inside and not lit[v, u, 3]:
                _find_lit(lit, keys, order, u, v, found)
            if not inside or lit[v, u, 3] == NEVER_SEEN:
                continue
            colour = image[y, x, 0] * blue, image[y, x, 1] * green, image[y, x, 2] * red
            if holes[y, x]:
                if not plate[v, u, 3]:
                    count = _gather(keys, order, u, v, lit[v, u, 3], SIGHTINGS, found)
                    _store(plate, u, v, found, _ranked(found, count, count // 2), 1)
                colour = 1.0 * plate[v, u, 0], 1.0 * plate[v, u, 1], 1.0 * plate[v, u, 2]
            in_light = 1.0 * lit[v, u, 0], 1.0 * lit[v, u, 1], 1.0 * lit[v, u, 2]
            if _is_shade(colour, in_light, LIGHTEST):
                colour = in_light
            elif not holes[y, x]:
                continue
            holes[y, x] = 0
            image[y, x, 0] = min(colour[0] / blue + 0.5, 255)
            image[y, x, 1] = min(colour[1] / green + 0.5, 255)
            image[y, x, 2] = min(colour[2] / red + 0.5, 255)


@kernel
def _find_lit(lit: Array, keys: KeyFrames, order: Array, u: int, v: int, found: Array) -> None:
    """The place's usual colour in the best light that it had, and how bare it has been."""
    for bareness in (2, 1):
        count = _gather(keys, order, u, v, bareness, len(order), found)
        if count:
            middle, alike = _ranked(found, count, count // 2), 0
            usual = found[middle, 0], found[middle, 1], found[middle, 2]
            for index in range(count):
                if _is_shade(usual, (found[index, 0], found[index, 1], found[index, 2]), 1.001):
                    alike += 1
                else:
                    found[index, 3] = -1
            best = _ranked(found, count, count - 1 - min(OUTLIERS, alike // 2)) if alike else middle
            _store(lit, u, v, found, best, bareness)
            return
    lit[v, u, 3] = NEVER_SEEN


@kernel
def _gather(
    keys: KeyFrames, order: Array, u: int, v: int, bareness: int, most: int, found: Array
) -> int:
    """Counts the sightings that it puts in `found`, each a colour and its brightness."""
    pictures, from_canvas, gains = keys
    count = 0
    for key in order:
        x, y, inside = _mapped(from_canvas, key, u, v, pictures.shape[2], pictures.shape[1])
        if inside and pictures[key, y, x, 3] >= bareness:
            for channel in range(3):
                found[count, channel] = pictures[key, y, x, channel] * gains[key, channel]
            found[count, 3] = found[count, 0] + found[count, 1] + found[count, 2]
            count += 1
            if count == most:
                break
    return count


@kernel
def _ranked(found: Array, count: int, rank: int) -> int:
    """The sighting that `rank` others are darker than."""
    low, high = -2.0, 1e9
    for index in range(count):
        if not low < found[index, 3] < high:
            continue
        darker = alike = 0
        for other in range(count):
            darker += found[other, 3] < found[index, 3]
            alike += found[other, 3] == found[index, 3]
        if darker > rank:
            high = found[index, 3]
        elif darker + alike <= rank:
            low = found[index, 3]
        else:
            return index
    return 0


@kernel
def _is_shade(colour: tuple, lit: tuple, lightest: float) -> bool:
    ratio = (colour[0] + colour[1] + colour[2]) / (lit[0] + lit[1] + lit[2] + 1e-3)
    if not DARKEST < ratio < lightest:
        return False
    tint = max(
        abs(colour[0] - ratio * lit[0]),
        abs(colour[1] - ratio * lit[1]),
        abs(colour[2] - ratio * lit[2]),
    )
    return tint < NOISE_LEVELS + TINT * (1 - ratio) * max(lit)


@kernel
def _store(picture: Array, u: int, v: int, found: Array, index: int, flag: int) -> None:
    for channel in range(3):
        picture[v, u, channel] = min(found[index, channel] + 0.5, 255)
    picture[v, u, 3] = flag


@kernel
def _mapped(views: Array, n: int, x: int, y: int, width: int, height: int) -> tuple:
    """The nearest pixel under homography `n`, and whether it is in the picture."""
    scale = views[n, 2, 0] * x + views[n, 2, 1] * y + views[n, 2, 2]
    if scale < 1e-6:
        return 0, 0, False
    u = math.floor((views[n, 0, 0] * x + views[n, 0, 1] * y + views[n, 0, 2]) / scale + 0.5)
    v = math.floor((views[n, 1, 0] * x + views[n, 1, 1] * y + views[n, 1, 2]) / scale + 0.5)
    return u, v, 0 <= u < width and 0 <= v < height
