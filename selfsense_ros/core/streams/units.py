"""Joint states name no unit, so each joint's is told from how far it goes."""

import math

import numpy as np

from selfsense_ros.core.arrays import Array

TURNS = np.array([2 * math.pi, 360, 4096])
"""In radians, degrees and servo ticks."""
FURTHEST = 1.002 * TURNS


def radian_at(reach: Array) -> Array:
    """A radian in the unit of each joint whose largest position is `reach`."""
    turns = TURNS.take(FURTHEST.searchsorted(reach), mode="clip")
    return np.where(reach > FURTHEST[-1], reach, turns) / TURNS[0]


def radians_of(poses: Array) -> Array:
    """The same for (n, joints) poses. One that stays near zero says too little, so the rest help.

    It has the unit of most others; and among ticks, what looks like degrees is ticks too.
    """
    own = radian_at(np.abs(poses).max(axis=0))
    own = np.maximum(own, np.sort(own)[(len(own) - 1) // 2])
    return np.where(own > 1, np.maximum(own, min(own.max(), TURNS[-1] / TURNS[0])), 1.0)
