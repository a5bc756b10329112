"""Sparse optical flow, and the shift of a whole picture that it reveals."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask

MIN_POINTS = 8
AGREEMENT_PX = 0.5
SHARPEST = 14
"""Corners come sharpest first, and only the sharp ones show a slight shift."""
RESTING_LEVELS = 7
RESTING_SHARE = 0.5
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


def shift_between(source: Array, target: Array, points: Array) -> Array | None:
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
    return np.vstack([shift, [0, 0, 1]])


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
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=(outside or 0,) * 4,
    )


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


def outline(homography: Array, size: tuple[int, int]) -> Array:
    """Where a picture's four corners land."""
    right, bottom = size[0] - 1, size[1] - 1
    return project(homography, np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float))


def drift(homography: Array, size: tuple[int, int]) -> Array:
    """How far a picture's four corners are moved."""
    return outline(homography, size) - outline(np.eye(3), size)


def project(homography: Array, points: Array) -> Array:
    return cv2.perspectiveTransform(points[None], homography)[0] if len(points) else points
