"""Which of many joints best explain the motion in the picture, whatever their units."""

import numpy as np

from selfsense_ros.core.arrays import Array

MOST_JOINTS = 16


def main_joints(movements: Array, grids: Array) -> Array:
    """The indices of up to `MOST_JOINTS`, in order, by forward selection.

    Each explains most of what the earlier ones leave of the motion in 4x4 parts of the picture.
    """
    if movements.shape[1] <= MOST_JOINTS:
        return np.arange(movements.shape[1])
    parts = grids.reshape(len(grids), 4, -1, 4, grids.shape[2] // 4).mean(axis=(2, 4))
    motion = np.sqrt(np.column_stack([parts.reshape(len(grids), -1), parts.sum(axis=(1, 2))]))
    travel = np.sqrt(np.abs(movements))
    travel = (travel - travel.mean(axis=0)) / travel.std(axis=0).clip(1e-12)
    chosen: list[int] = []
    for _ in range(MOST_JOINTS):
        lengths = np.linalg.norm(travel, axis=0).clip(1e-6)
        gains = np.square((travel.T @ motion).clip(0)).sum(axis=1) / lengths**2
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        direction = travel[:, chosen[-1]] / lengths[chosen[-1]]
        travel = travel - np.outer(direction, direction @ travel)
    return np.sort(chosen)
