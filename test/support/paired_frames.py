"""Frames and poses made up at the working size, whose right answers are known."""

import cv2
import numpy as np

from selfsense_ros.core.body.data.codec import to_jpeg
from selfsense_ros.core.body.data.frames import PairedFrames
from support.pictures import SHAPE, SIZE


def frames_of(images, poses, **changes):
    count = len(poses)
    fields = {
        "joint_names": tuple(f"joint{index}" for index in range(poses.shape[1])),
        "image_size": SIZE,
        "lag_s": 0.0,
        "images": np.array(images),
        "poses": poses,
        "movements": np.diff(poses, axis=0, prepend=poses[:1]),
        "grids": np.zeros((count, 20, 20), np.float32),
        "intervals_s": np.r_[0, np.full(count - 1, 1 / 15)],
        "stamps_ns": 1_750_000_000_000_000_001 + np.arange(count) * 10**9 // 15,
        "details": {row: to_jpeg(images[row]) for row in range(0, count, 3)},
    }
    return PairedFrames(**fields | changes)


def stick(angle, offset=0):
    tip = (round(60 + offset + 90 * np.sin(angle)), round(125 - 90 * np.cos(angle)))
    return cv2.line(np.zeros(SHAPE, np.uint8), (60 + offset, 125), tip, 255, 11)
