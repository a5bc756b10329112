"""Tells a robot that sees its body from a camera that the joints merely carry about."""

from typing import Any

import cv2
import numpy as np
import scipy

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.robust_fit import robust_slopes
from selfsense_ros.core.errors import NothingToLearnError

SAMPLED_FRAMES = 60
SAME_LEVELS = 10
STEADY_SHARE = 0.5
MAX_PAIRS = 400
FLOW_STRIDE = 6
LOCAL_QUANTILE = 0.97
LOCAL_OVER_GLOBAL = 2.0
LEAST_LOCAL_SHARE = 0.04


def check_body_in_view(frames: PairedFrames) -> None:
    """The body is in view if the background stays put, or if some joint moves only a part."""
    if _steady_share(frames.images) < STEADY_SHARE and not _some_joint_moves_a_part(frames):
        raise NothingToLearnError(
            "The body is not in view: the joints move the whole picture, as with a camera on the "
            "wrist, and no limb in it. Use a camera that sees the arm move."
        )


def _steady_share(images: Array) -> float:
    """The share of a typical frame that looks as it usually does, exposure aside."""
    frames = images[:: len(images) // SAMPLED_FRAMES + 1, ::2, ::2].mean(axis=3) + 1
    usual = np.median(frames, axis=0)
    gains = np.median(frames / usual, axis=(1, 2), keepdims=True)
    return float(np.mean(np.abs(frames / gains - usual) < SAME_LEVELS))


def _some_joint_moves_a_part(frames: PairedFrames) -> bool:
    rows = np.flatnonzero(frames.intervals_s > 0)
    rows = rows[:: len(rows) // MAX_PAIRS + 1]
    flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    greys = (
        [cv2.cvtColor(frames.images[row + back], cv2.COLOR_BGR2GRAY) for back in (-1, 0)]
        for row in rows
    )
    parts = [_split(flow.calc(before, after, None)) for before, after in greys]
    whole, local = (np.array(column) for column in zip(*parts, strict=True))

    movements = frames.movements[rows]
    travel = np.abs(movements)
    whole_px = np.linalg.norm(robust_slopes(movements, whole), axis=1) * travel.mean(axis=0)
    slopes, _ = scipy.optimize.nnls(travel - travel.mean(axis=0), local - local.mean())
    local_px = slopes * travel.mean(axis=0)
    moves_a_part = local_px > LOCAL_OVER_GLOBAL * whole_px
    return bool(local_px[moves_a_part].sum() > LEAST_LOCAL_SHARE * local.mean())


def _split(flow: Array) -> tuple[Array, float]:
    """The affine motion of the whole picture, and how far its liveliest part strays from it."""
    flow = flow[FLOW_STRIDE // 2 :: FLOW_STRIDE, FLOW_STRIDE // 2 :: FLOW_STRIDE]
    down, across = np.meshgrid(
        *(np.linspace(-1, 1, side) for side in flow.shape[:2]), indexing="ij"
    )
    places = np.column_stack([np.ones(down.size), across.ravel(), down.ravel()])
    vectors = flow.reshape(-1, 2)
    affine = robust_slopes(places, vectors)
    strays = np.linalg.norm(vectors - places @ affine, axis=1)
    return affine.ravel(), float(np.quantile(strays, LOCAL_QUANTILE))
