"""Sparse optical flow, and the shift of a whole picture that it reveals."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask

MIN_POINTS = 8
AGREEMENT_PX = 0.5
SHARPEST = 14
"""Corners come sharpest first, and only the sharp ones show a slight shift."""
RESTING_LEVELS = 7
RESTING_SHARE = 0.5
MESH = 4
"""The spacing of a mesh's nodes, in working pixels."""
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


def grey(image: Image) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def corners(
    picture: Array, where: Mask | None, count: int = 48, spacing: int = 10, quality: float = 0.005
) -> Array:
    """Up to `count` (x, y) points that are easy to follow."""
    found = cv2.goodFeaturesToTrack(picture, count, quality, spacing, mask=where)
    return np.empty((0, 2), np.float32) if found is None else found[:, 0]


def follow(source: Array, target: Array, points: Array, levels: int = 2) -> tuple[Array, Array]:
    """The points of `source` that could be followed, and where they are in `target`."""
    if not len(points):
        return points, points
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source, target, points, points.copy(), winSize=(8, 8), maxLevel=levels, criteria=_STOP
    )
    followed = found.ravel() > 0
    return points[followed], moved[followed]


def shift_between(source: Array, target: Array, points: Array, lens: Array) -> Array | None:
    """The homography that most `points` follow from `source` to `target`, unless they rest."""
    columns, lines = points[:SHARPEST].astype(int).T
    changes = cv2.dilate(cv2.absdiff(source, target), None)[lines, columns]
    if np.count_nonzero(changes <= RESTING_LEVELS) >= RESTING_SHARE * len(changes):
        return None
    start, end = follow(source, target, points)
    if len(start) < MIN_POINTS or np.mean(np.abs(end - start).max(axis=1) < 0.1) > RESTING_SHARE:
        return None
    shift, agree = cv2.estimateAffinePartial2D(
        start, end, ransacReprojThreshold=AGREEMENT_PX, maxIters=50, refineIters=2
    )
    if shift is None or agree.sum() < max(MIN_POINTS, 0.4 * len(start)):
        return None
    agreeing = agree.ravel() > 0
    return _slight_turn(start[agreeing], end[agreeing], lens)


def _slight_turn(start: Array, end: Array, lens: Array) -> Array:
    """The homography of a turn and a zoom. A turn moves the edges more than the middle."""
    x, y = ((start - lens[:2, 2]) / lens[0, 0]).T
    causes = np.array([[-x * y, -1 - y * y], [1 + x * x, x * y], [-y, x], [x, y]]).reshape(4, -1)
    *turn, zoom = np.linalg.solve(causes @ causes.T, causes @ (end - start).T.ravel() / lens[0, 0])
    return lens * [1 + zoom, 1 + zoom, 1] @ cv2.Rodrigues(np.array(turn))[0] @ np.linalg.inv(lens)


def warp(
    image: Array, to_source: Array, size: tuple[int, int], outside: float | None = None
) -> Array:
    """Resample `image`; `to_source` takes the result's pixels to its own.

    Past its border come the edge's values, or `outside`. A mere crop is not copied.
    """
    if window := mere_crop(to_source, size, image.shape):
        return image[window]
    return cv2.warpPerspective(
        image,
        to_source,
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        **_border(outside),
    )


@lru_cache(maxsize=32)
def mesh_nodes(size: tuple[int, int]) -> Array:
    """(lines, columns, 2): the middles of squares that cover a picture and a border round it."""
    x, y = (np.arange(-MESH, side + MESH, MESH, dtype=np.float32) + (MESH - 1) / 2 for side in size)
    return np.dstack(np.meshgrid(x, y))


def bend(
    images: Sequence[Array], mesh: Array, zoom: int, outsides: Sequence[float | None]
) -> list[Array]:
    """As `warp`, but by where the results' `mesh_nodes` lie in the `images`.

    The mesh is in working pixels, and the pictures are `zoom` times as fine. Only colours are
    interpolated.
    """
    step = zoom * MESH
    places = cv2.resize(mesh * zoom + (zoom - 1) / 2, None, fx=step, fy=step)[
        step:-step, step:-step
    ]
    return [
        cv2.remap(
            image,
            places,
            None,
            (cv2.INTER_NEAREST, cv2.INTER_LINEAR)[image.ndim == 3],
            **_border(outside),
        )
        for image, outside in zip(images, outsides, strict=True)
    ]


def _border(outside: float | None) -> dict[str, Any]:
    mode = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return {"borderMode": mode, "borderValue": (outside or 0,) * 4}


def mere_crop(
    to_source: Array, size: tuple[int, int], shape: tuple[int, ...]
) -> tuple[slice, slice] | None:
    """The window of an image of `shape` that `warp` would give, if it needs no resampling."""
    (xx, xy, left), (yx, yy, top), bottom_row = to_source.tolist()
    if (xx, xy, yx, yy, left % 1, top % 1, bottom_row) != (1, 0, 0, 1, 0, 0, [0, 0, 1]):
        return None
    if not (0 <= left <= shape[1] - size[0] and 0 <= top <= shape[0] - size[1]):
        return None
    return slice(int(top), int(top) + size[1]), slice(int(left), int(left) + size[0])


def translation(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def resizing(source: tuple[int, ...], target: tuple[int, ...]) -> Array:
    """Takes the pixels of a picture of one size to those of the same picture at another."""
    x, y = np.divide(target, source)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def outline(homography: Array, size: tuple[int, int]) -> Array:
    """Where a picture's four corners land."""
    right, bottom = size[0] - 1, size[1] - 1
    return project(homography, np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float))


def drift(homography: Array, size: tuple[int, int]) -> Array:
    """How far a picture's four corners are moved."""
    return outline(homography, size) - outline(np.eye(3), size)


def project(homography: Array, points: Array) -> Array:
    if not len(points):
        return points
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), homography).reshape(points.shape)


def inside(points: Array, size: tuple[int, int]) -> Array:
    """The points that are far enough from a picture's edges to be followed."""
    return points[((points > 3) & (points < np.subtract(size, 4))).all(axis=1)]
