"""Loops over a depth image `z`, in metres with 0 for no reading.

Two neighbours are on one surface if their depths differ by less than `steps` says.
"""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.kernels import kernel

NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0))
AGREEING_STEPS, AGREEING_SHARE = 0.6, 0.25


@kernel
def on_planes(z: Array, planes: Array, tolerance: float) -> Array:
    """Where the inverse depth is within `tolerance` of a plane's."""
    found = np.zeros(z.shape, np.bool_)
    for across, down, offset in planes.astype(np.float32):
        for y in range(z.shape[0]):
            start, depths, row = np.float32(down * y + offset), z[y], found[y]
            for x in range(len(row)):
                error = abs((across * np.float32(x) + start) * depths[x] - np.float32(1))
                row[x] |= error < np.float32(tolerance) * depths[x]
    return found


@kernel
def label_surfaces(
    z: Array, steps: Array, free: Array, near: Array, body: Array, core: Array
) -> tuple[Array, Array]:
    """Numbers from 1 the surfaces of `free` pixels that reach into `near`.

    Also gives for each: its pixels in all, in `body` and in `core`, its contacts with the border
    and with pixels that are not free, and the row and column of one of its pixels in `near`.
    """
    height, width = z.shape
    labels, queue = np.zeros(z.shape, np.int32), np.empty((z.size, 2), np.int32)
    counts, label = np.zeros((np.count_nonzero(near) + 1, 6), np.int32), 0
    for top in range(height):
        for left in range(width):
            if not near[top, left] or not free[top, left] or labels[top, left]:
                continue
            label += 1
            labels[top, left], queue[0, 0], queue[0, 1] = label, top, left
            done, end = 0, 1
            while done < end:
                y, x = queue[done, 0], queue[done, 1]
                done += 1
                counts[label, 1] += body[y, x]
                counts[label, 2] += core[y, x]
                for down, across in NEIGHBOURS:
                    v, u = y + down, x + across
                    if not (0 <= v < height and 0 <= u < width):
                        counts[label, 3] += 1
                    elif labels[v, u] or abs(z[v, u] - z[y, x]) >= min(steps[y, x], steps[v, u]):
                        continue
                    elif free[v, u]:
                        labels[v, u], queue[end, 0], queue[end, 1] = label, v, u
                        end += 1
                    else:
                        counts[label, 3] += 1
            counts[label, 0], counts[label, 4], counts[label, 5] = end, top, left
    return labels, counts[: label + 1]


@kernel
def spread(z: Array, steps: Array, allowed: Array, owners: Array, reach: int) -> Array:
    """Gives `allowed` pixels the nearest of the `owners` along their surface, within `reach`.

    Returns the pixels at which the reach ran out.
    """
    height, width = z.shape
    queue, done, end = np.empty((z.size, 2), np.int32), 0, 0
    for y in range(height):
        for x in range(width):
            if owners[y, x]:
                queue[end, 0], queue[end, 1] = y, x
                end += 1
    for _ in range(reach):
        for index in range(done, end):
            y, x = queue[index, 0], queue[index, 1]
            done += 1
            for down, across in NEIGHBOURS:
                v, u = y + down, x + across
                is_new = 0 <= v < height and 0 <= u < width and allowed[v, u] and not owners[v, u]
                if is_new and abs(z[v, u] - z[y, x]) < steps[y, x]:
                    owners[v, u], queue[end, 0], queue[end, 1] = owners[y, x], v, u
                    end += 1
    last = np.zeros(z.shape, np.bool_)
    for index in range(done, end):
        last[queue[index, 0], queue[index, 1]] = True
    return last


@kernel
def flying_pixels(z: Array, steps: Array, edge: Array, robot: Array, radius: int) -> Array:
    """Those of `edge` that few pixels around agree with, other than the robot's."""
    height, width = z.shape
    found = np.zeros(z.shape, np.bool_)
    for y in range(height):
        for x in range(width):
            if not edge[y, x] or not z[y, x]:
                continue
            agreeing = others = 0
            for v in range(max(y - radius, 0), min(y + radius + 1, height)):
                for u in range(max(x - radius, 0), min(x + radius + 1, width)):
                    if z[v, u] and not robot[v, u]:
                        others += 1
                        agreeing += abs(z[v, u] - z[y, x]) < AGREEING_STEPS * steps[y, x]
            found[y, x] = agreeing < max(AGREEING_SHARE * others, 2 * radius)
    return found
