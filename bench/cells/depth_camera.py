"""What a stereo depth camera, such as a RealSense D415, makes of true depth."""

import cv2
import numpy as np

from cells.stage import Label
from selfsense_ros.core.arrays import Array

NOISE_PER_M = 0.0025
"""The deviation is this times the depth squared: 6 mm at 1.5 m."""
NOISE_PX, RAGGED_PX, MISALIGNED_PX = 1.5, 0.6, (0.8, -0.5)
DISPARITY_PX_M = 30.0
"""Focal length times baseline."""
JUMP_M, FLYING_SHARE, LOST_SHARE = 0.04, 0.5, 0.01


def capture(depth: Array, labels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """uint16 millimetres, and what each shows. A pixel that flies off the robot is the robot's."""

    def field(blur_px: float) -> Array:
        values = cv2.GaussianBlur(rng.standard_normal(depth.shape, np.float32), (0, 0), blur_px)
        return values / values.std()

    rows, columns = np.indices(depth.shape, np.float32)

    def shifted(across: Array, down: Array, *pictures: Array) -> list[Array]:
        places = np.float32(columns + across), np.float32(rows + down)
        options = {"interpolation": cv2.INTER_NEAREST, "borderMode": cv2.BORDER_REPLICATE}
        return [cv2.remap(picture, *places, **options) for picture in pictures]

    ragged = (RAGGED_PX * field(NOISE_PX) + offset for offset in MISALIGNED_PX)
    depth, labels = shifted(*ragged, depth, labels)

    # The second camera can't see what lies just left of something nearer.
    seen_at = columns - DISPARITY_PX_M / depth
    hidden = np.minimum.accumulate(seen_at[:, ::-1], axis=1)[:, ::-1] < seen_at - 1

    beside, beside_labels = shifted(*rng.integers(-1, 2, (2, *depth.shape)), depth, labels)
    for _ in range(2):
        other, other_labels = shifted(*rng.integers(-1, 2, (2, *depth.shape)), depth, labels)
        further = np.abs(other - depth) > np.abs(beside - depth)
        beside[further], beside_labels[further] = other[further], other_labels[further]
    flying = (np.abs(beside - depth) > JUMP_M) & (rng.random(depth.shape) < FLYING_SHARE)
    depth = np.where(flying, depth + rng.random(depth.shape) * (beside - depth), depth)
    labels[flying & (beside_labels == Label.ROBOT)] = Label.ROBOT

    depth += NOISE_PER_M * depth**2 * field(NOISE_PX)
    patches = field(2 * NOISE_PX)
    depth[hidden | (patches < np.quantile(patches[::4, ::4], LOST_SHARE))] = 0
    return np.rint(1000 * depth).astype(np.uint16), labels
