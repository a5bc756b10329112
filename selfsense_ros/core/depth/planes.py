"""The tables, floors and walls that the robot stands on or before.

A plane's inverse depth is linear in the pixel's place, so no calibration is needed.
"""

import numpy as np

from selfsense_ros.core.arrays import Array

GUESSES, MOST_PLANES = 48, 4
LEAST_SHARE = 0.04
"""Of the scene's samples."""
TRIANGLE_CELLS = 6
MOST_BEHIND, LEAST_BEFORE = 0.15, 0.5
"""Of the body's samples."""


def noise(inverse: Array) -> float:
    """The deviation of inverse depth, from samples on a grid. 0 is no reading."""
    left, middle, right = inverse[:, :-2], inverse[:, 1:-1], inverse[:, 2:]
    bends = np.abs(left - 2 * middle + right)[left * middle * right > 0]
    return float(np.median(bends)) / (0.6745 * 6**0.5) if len(bends) else 0.0


def support_planes(inverse: Array, body: Array, tolerance: float) -> Array:
    """(planes, 3): weights of a cell's column, its row and 1, found by RANSAC.

    `body` says which of the grid's samples are in the mask. It must lie before a plane.
    """
    rng = np.random.default_rng(0)
    rows, columns = np.indices(inverse.shape, np.float32)
    table = np.dstack([columns, rows, np.ones_like(rows), -inverse])
    samples, own = table[(inverse > 0) & ~body], table[(inverse > 0) & body]
    if not len(samples) or not len(own):
        return np.empty((0, 3))
    centres = samples[rng.integers(len(samples), size=GUESSES), None, :2].astype(int)
    corners = centres + TRIANGLE_CELLS // 2 * np.array(((-1, -1), (1, -1), (0, 1)))
    corners = table[corners[..., 1] % len(table), corners[..., 0] % table.shape[1]]
    guesses = _fitted(corners.swapaxes(1, 2).astype(float) @ corners)
    inliers = np.abs(guesses @ samples.T) < tolerance

    planes, least = [], max(LEAST_SHARE * len(samples), 3)
    for _ in range(MOST_PLANES):
        on_it = inliers[np.count_nonzero(inliers, axis=1).argmax()]
        for _ in range(3):
            plane = _fitted(samples[on_it].T.astype(float) @ samples[on_it])
            on_it = np.abs(samples @ plane) < tolerance
        inliers &= ~on_it
        behind = own @ plane / tolerance
        supports = np.mean(behind > 1) < MOST_BEHIND and np.mean(behind < -1) > LEAST_BEFORE
        if supports and on_it.sum() >= least:
            planes.append(plane[:3])
    return np.reshape(planes, (-1, 3))


def _fitted(moments: Array) -> Array:
    """Least squares. A plane's product with a sample is how far the sample is behind it."""
    weights = np.linalg.solve(moments[..., :3, :3] + 1e-6 * np.eye(3), -moments[..., :3, 3:])
    return np.concatenate([weights, np.ones_like(weights[..., :1, :])], -2)[..., 0].astype("f4")
