"""Rewrites the arrays of earlier model formats for today's pipeline."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.inference.features import FEATURES

PEDESTAL_WEIGHT = 12.0
"""Overrules whatever the rest of the network says of a pixel that the pedestal covers."""


def migrated(arrays: dict[str, Array], version: int) -> dict[str, Array]:
    if version < 3:
        arrays = _with_base(arrays)
    if version < 4:  # The body could have any colour.
        arrays = {"palette": np.full((32,) * 3, 255, np.uint8)} | arrays
    return arrays


def _with_base(arrays: dict[str, Array]) -> dict[str, Array]:
    """Format 2 added a `pedestal` to the mask after the network; format 1 had none.

    It becomes the base, which is the network's last input, wired straight to its output.
    """
    arrays = dict(arrays)
    left, top, right, bottom = arrays["reach"]
    nowhere = np.zeros((bottom - top, right - left), np.uint8)
    pedestal = arrays.pop("pedestal", np.empty(0))
    read = arrays["refiner/read.weight"].reshape(-1, 4, FEATURES - 1)
    direct = np.zeros((5, 4, FEATURES), np.float32)
    direct[range(4), range(4), -1] = PEDESTAL_WEIGHT
    return arrays | {
        "base": pedestal if pedestal.size else nowhere,
        "room": np.dstack([nowhere] * 4),
        "refiner/read.weight": np.pad(read, ((0, 0), (0, 0), (0, 1))).reshape(len(read), -1),
        "refiner/direct.weight": direct.reshape(5, -1),
        "refiner/direct.bias": np.zeros(5, np.float32),
    }
