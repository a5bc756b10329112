"""Discovers which joints turn the camera, from how the whole picture follows them."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.flow import MIN_POINTS, corners, follow, grey
from selfsense_ros.core.body.robust_fit import robust_slopes

MAX_PAIRS = 400
MAX_MATCHES = 3000
MAX_CAMERA_JOINTS = 3
MIN_SWEEP_PX = 1.0
"""A joint turns the camera if one standard deviation of it moves the picture this far."""
MIN_EXPLAINED = 0.5


def fit_camera(frames: PairedFrames) -> Camera:
    height, width = frames.images.shape[1:3]
    still = Camera(
        joints=np.empty(0, int),
        axes=np.empty((0, 3)),
        rest=np.empty(0),
        focal=np.array([0.85 * width]),
        size=np.array([width, height]),
    )
    matches = _matches(frames)
    if len(matches) < 20:
        return still
    rows = np.array(list(matches))
    steps = frames.poses[rows] - frames.poses[rows - 1]
    shifts = np.array([np.median(end - start, axis=0) for start, end in matches.values()])
    slopes = robust_slopes(steps, shifts)
    sweep = np.linalg.norm(slopes, axis=1) * frames.poses.std(axis=0)
    joints = [j for j in np.argsort(-sweep)[:MAX_CAMERA_JOINTS] if sweep[j] > MIN_SWEEP_PX]
    left = shifts - steps[:, joints] @ slopes[joints]
    if not joints or np.abs(left).sum() > (1 - MIN_EXPLAINED) * np.abs(shifts).sum():
        return still

    axes = np.column_stack([slopes[:, 1], -slopes[:, 0], np.zeros(len(slopes))]) / still.focal
    rest = np.median(frames.poses, axis=0)
    guesses = [
        replace(still, joints=order, axes=axes[order], rest=rest[order])
        for order in map(np.array, permutations(joints))
    ]
    return min((_refine(guess, frames, matches) for guess in guesses), key=lambda fit: fit[0])[1]


def _matches(frames: PairedFrames) -> dict[int, tuple[Array, Array]]:
    """For some rows: points in the frame before, and where they went."""
    rows = np.flatnonzero(frames.intervals_s > 0)
    matches = {}
    for row in rows[:: len(rows) // MAX_PAIRS + 1]:
        before, after = grey(frames.images[row - 1]), grey(frames.images[row])
        start, end = follow(before, after, corners(before, None, 64, 12), levels=3)
        if len(start) >= MIN_POINTS:
            matches[int(row)] = start, end
    return matches


def _refine(
    guess: Camera, frames: PairedFrames, matches: dict[int, tuple[Array, Array]]
) -> tuple[float, Camera]:
    """The axes and focal length that best carry the matched points, and what error is left."""
    rows = np.concatenate([np.full(len(start), row) for row, (start, _) in matches.items()])
    start, end = map(np.concatenate, zip(*matches.values(), strict=True))
    chosen = slice(None, None, len(rows) // MAX_MATCHES + 1)
    rows, start, end = rows[chosen], start[chosen], end[chosen]
    rows, pair = np.unique(rows, return_inverse=True)

    def unpack(values: Array) -> Camera:
        return replace(guess, focal=guess.focal * np.exp(values[0]), axes=values[1:].reshape(-1, 3))

    def turns(camera: Camera, poses: Array) -> Array:
        return Rotation.from_rotvec([camera.rotation(pose) for pose in poses]).as_matrix()

    def errors(values: Array) -> Array:
        camera = unpack(values)
        before, after = turns(camera, frames.poses[rows - 1]), turns(camera, frames.poses[rows])
        carry = camera.lens() @ after.transpose(0, 2, 1) @ before @ np.linalg.inv(camera.lens())
        rays = np.einsum("nij,nj->ni", carry[pair], np.column_stack([start, np.ones(len(start))]))
        return (rays[:, :2] / rays[:, 2:] - end).ravel()

    first = np.concatenate([[0.0], guess.axes.ravel()])
    fit = least_squares(errors, first, loss="cauchy", f_scale=0.3, max_nfev=12, ftol=1e-3)
    return fit.cost, unpack(fit.x)
