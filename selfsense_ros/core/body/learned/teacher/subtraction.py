"""Background subtraction among the key frames, at their own resolution.

It knows nothing of what a thing is, and is sharp where SAM is not: on fingers, and in gaps.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import grey, warp
from selfsense_ros.core.body.learned.pixels import (
    above,
    brighten,
    difference,
    dilate,
    edge_contrast,
    exposure_gain,
    shaded,
)

OTHERS = 10
SAME_LEVELS, FOREIGN_LEVELS = 8, 24
CLEARANCE = 0.01
"""Of the picture's width: how far from the body a pixel surely shows the room."""


def foreground(
    pictures: Sequence[Image], bodies: Sequence[Mask], places: Sequence[Array], own: int
) -> Array:
    """float32: 1 where a picture is unlike the room, lit or shaded, and -1 where it is the same.

    The room is what the other pictures show clear of their `bodies`. `places` take each
    picture's pixels to one common view.
    """
    picture, size = pictures[own], pictures[own].shape[1::-1]
    least, shadow = np.full(size[::-1], 255, np.uint8), np.zeros(size[::-1], np.uint8)
    seen = np.zeros_like(shadow)
    for other in np.argsort(np.abs(np.arange(len(pictures)) - own))[1 : OTHERS + 1]:
        carry = np.linalg.solve(places[other], places[own])
        covered = dilate(bodies[other], round(CLEARANCE * size[0]))
        covered = above(warp(covered, carry, size, 255), 0)
        room = warp(pictures[other], carry, size)
        room = brighten(room, exposure_gain(room[::4, ::4], picture[::4, ::4]))
        least = cv2.min(least, difference(picture, room) | covered)
        shadow |= shaded(picture, room) & ~covered
        seen |= ~covered
    # A black gripper differs from a dark room by few levels.
    sensitivity = np.interp(grey(picture), (20, 90), (2, 1))
    levels = sensitivity * (least - edge_contrast(picture) / 6)
    verdict = np.interp(levels, (SAME_LEVELS / 2, SAME_LEVELS, FOREIGN_LEVELS), (-1, 0, 1))
    verdict = np.where(shadow, verdict.clip(max=0), verdict) * (seen > 0)
    return cv2.blur(verdict.astype(np.float32), (3, 3))
