"""What moved in a key frame while the joints did, and what stood still."""

from typing import Any

import cv2
import numpy as np
from scipy.ndimage import find_objects, label

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.flow import corners, grey, shift_between, warp
from selfsense_ros.core.body.learned.pixels import (
    brighten,
    difference,
    dilate,
    edge_contrast,
    erode,
    exposure_gain,
)

NEAR_S, FAR_S = 0.5, 3.0
NEAR_TRAVEL, FAR_TRAVEL = 0.25, 1.0
"""In standard deviations of the joints."""
SAME_LEVELS = 8
LEAST_FLOW_PX = 0.7
TEXTURED = 0.04
PAUSES, PAUSE_FRAMES = 2, 4
RESTING_SHARE = 0.1
"""Of the joints' usual speed."""


def motion_cues(frames: PairedFrames, camera: Camera, row: int) -> Array:
    """float32, at the working size: 1 where texture moved with the joints, down to -1 where it
    stood still or moved by itself. Standing still says more, the farther the joints went meanwhile.
    """
    picture = frames.images[row]
    tolerance = SAME_LEVELS + edge_contrast(picture) / np.float32(5)
    moving, still = np.zeros((2, *picture.shape[:2]), np.float32)
    for direction in -1, 1:
        near, _ = _partner(frames, row, direction, NEAR_TRAVEL, NEAR_S)
        moving = np.maximum(moving, _flowing(picture, _aligned(frames, camera, near, row)))
        far, travel = _partner(frames, row, direction, FAR_TRAVEL, FAR_S)
        change = difference(picture, _aligned(frames, camera, far, row)) / tolerance
        same = dilate(erode((cv2.blur(change, (3, 3)) < 1).view(np.uint8), 1), 1)
        still = np.maximum(still, same * np.float32(min(travel / FAR_TRAVEL, 1) ** 2))
    # A blank surface looks the same whether it moves or not.
    textured = cv2.blur(np.abs(_texture(picture)).mean(axis=2), (5, 5)) / TEXTURED
    cues = moving * (1 - still) - (1 - moving) * still * textured.clip(0.2, 1)
    return np.where(_moves_by_itself(frames, camera, row), -np.abs(cues), cues)


def _moves_by_itself(frames: PairedFrames, camera: Camera, row: int) -> Array:
    """Where the picture also moved in each of the nearest pauses of the joints."""
    speeds = np.abs(frames.movements / frames.poses.std(axis=0).clip(1e-12)).max(axis=1)
    resting = (speeds < RESTING_SHARE * np.quantile(speeds, 0.75)) & (frames.intervals_s > 0)
    pauses = [span for (span,) in find_objects(label(resting)[0]) if span.stop - span.start > 1]
    if len(pauses) < PAUSES:
        return np.zeros(frames.images.shape[1:3], bool)
    moved = []
    for pause in sorted(pauses, key=lambda span: abs(span.start - row))[:PAUSES]:
        ends = pause.start, min(pause.stop - 1, pause.start + PAUSE_FRAMES)
        flowing = _flowing(*(_aligned(frames, camera, end, row) for end in ends))
        moved.append(dilate(flowing.view(np.uint8), 2))
    return np.all(moved, axis=0)


def _partner(
    frames: PairedFrames, row: int, direction: int, travel: float, within_s: float
) -> tuple[int, float]:
    """The first frame of the same run by which the joints have gone so far, or the farthest."""
    standard = frames.poses / frames.poses.std(axis=0).clip(1e-12)
    best, most, other, elapsed_s = row, 0.0, row, 0.0
    while most < travel and elapsed_s < within_s and 0 <= other + direction < len(standard):
        if not (interval_s := frames.intervals_s[max(other, other + direction)]):
            break
        other, elapsed_s = other + direction, elapsed_s + interval_s
        gone = float(np.sqrt(np.mean(np.square(standard[other] - standard[row]))))
        if gone > most:
            best, most = other, gone
    return best, most


def _aligned(frames: PairedFrames, camera: Camera, source: int, row: int) -> Image:
    """The picture of the frame `source`, in the view and exposure of the frame `row`."""
    picture, size = grey(frames.images[row]), frames.images.shape[2:0:-1]
    views = (camera.homography(camera.rotation(frames.poses[each])) for each in (source, row))
    back = np.linalg.solve(*views)
    turned = grey(warp(frames.images[source], back, size))
    gain = exposure_gain(turned, picture)
    shift = shift_between(picture, brighten(turned, gain), corners(picture, None), camera.lens())
    return brighten(
        warp(frames.images[source], back if shift is None else back @ shift, size), gain
    )


def _flowing(picture: Image, other: Image) -> Array:
    """Where texture has moved. A shadow passes over texture that stays."""
    dis: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    flow = dis.calc(grey(picture), grey(other), None)
    places = np.dstack(np.meshgrid(*map(np.arange, picture.shape[1::-1]))).astype(np.float32)
    now, then = _texture(picture), _texture(other)
    followed = cv2.remap(then, places + flow, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    at_rest, in_flow = (cv2.blur(np.abs(now - x).mean(axis=2), (5, 5)) for x in (then, followed))
    return (np.linalg.norm(flow, axis=2) > LEAST_FLOW_PX) & (at_rest > 1.4 * in_flow + 0.012)


def _texture(picture: Image) -> Array:
    levels = np.log(picture + np.float32(24))
    return levels - cv2.blur(levels, (5, 5))
