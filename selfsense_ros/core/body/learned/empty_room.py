"""The room without the robot, recovered from frames that all have the robot in them.

A median over time takes in the robot wherever it dwells. So each pixel is taken from the few
frames in which the robot was farthest from it: first judged by motion, then by what differs
from the room found so far, which works its way in from where the room is certain.
"""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.palette import colour_bins, colour_density
from selfsense_ros.core.body.learned.pixels import difference, edge_contrast

CLEAREST = 7
ROUNDS = 3
COLOUR_WEIGHT = 0.6
UNSEEN = 1e6
"""The score of a pixel that a frame does not show."""


def settled_room(pictures: Array, busy: Array) -> tuple[Image, Array]:
    """The room and its noise, from aligned pictures and how near each pixel was to motion."""
    seen = busy < UNSEEN / 2
    room = clearest(pictures, busy, len(pictures) // 5)
    strays = np.array([difference(picture, room) for picture in pictures])
    level = 5 + 3 * np.median(strays[::8][seen[::8]])
    edges = edge_contrast(room).astype(np.float32)
    tolerance = level + edges / 4
    covered = seen & (strays > tolerance)
    # Colours are taken only from where the room is certain, or a mistake would confirm itself.
    certain = covered.sum(axis=0) < 0.3 * seen.sum(axis=0)
    bins = colour_bins(pictures)
    body = colour_density(bins[covered & certain & (busy > 0.1)])
    rest = colour_density(bins[::4][(seen & ~covered & certain)[::4]])
    bodily = COLOUR_WEIGHT * (body / (body + rest)).astype(np.float32)
    fixed = 0.3 * busy + np.array([cv2.blur(bodily.take(each), (3, 3)) for each in bins])
    in_view = np.array([nearness(each * np.uint8(255)).clip(0.1) for each in seen])
    for _ in range(ROUNDS):
        cover = np.array([nearness(each * np.uint8(255)) for each in covered]) / in_view
        room = clearest(pictures, fixed + cover, CLEAREST)
        strays = np.array([difference(picture, room) for picture in pictures])
        covered = seen & (strays > tolerance)

    alike = seen & (strays < level)
    votes = alike.sum(axis=0).clip(1)
    mean = (pictures * alike[..., None]).sum(axis=0, dtype=np.float32) / votes[..., None]
    room = np.where(alike.any(axis=0)[..., None], mean + 0.5, room).astype(np.uint8)
    return room, _noise(
        np.maximum(edges, edge_contrast(room)), strays[::4], (seen & (busy < 0.1))[::4]
    )


def clearest(pictures: Array, scores: Array, count: int) -> Image:
    """Each pixel's median over the `count` pictures that score lowest, if nearly the best."""
    scores = np.ascontiguousarray(scores.transpose(1, 2, 0))
    count = max(min(count, len(pictures) - 1), 1)
    best = np.argpartition(scores, count, axis=2)[..., :count]
    lowest = np.take_along_axis(scores, best, 2)
    best = np.where(
        lowest < lowest.min(axis=2, keepdims=True) + 0.3, best, scores.argmin(axis=2)[..., None]
    )
    lines, columns = np.ogrid[: scores.shape[0], : scores.shape[1]]
    return np.sort(pictures[best.transpose(2, 0, 1), lines, columns], axis=0)[count // 2]


def nearness(mask: Array) -> Array:
    """float32: how much of `mask` lies round each pixel, what is nearer counting for more."""
    share = mask.astype(np.float32) / 255
    return cv2.blur(0.6 * cv2.blur(share, (13, 13)) + 0.4 * cv2.blur(share, (51, 51)), (11, 11))


def _noise(edges: Array, strays: Array, quiet: Array) -> Array:
    """The sensor's noise, and more along edges by as much as the frames fail to line up."""
    flat, sharp = (quiet & (edges <= np.median(edges))), (quiet & (edges > np.quantile(edges, 0.9)))
    if not flat.any() or not sharp.any():
        return np.full_like(edges, 2)
    floor = max(np.quantile(strays[flat], 0.75), 2) / 1.3
    excess = np.quantile(((strays / 1.3 - floor) / edges.clip(1))[sharp], 0.78)
    return floor + max(excess, 0.02) * edges
