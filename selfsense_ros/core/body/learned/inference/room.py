"""Compares a frame with the room that the model was learned in."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import drift, translation, warp
from selfsense_ros.core.body.learned.inference.stabilizer import NO_OFFSET
from selfsense_ros.core.body.learned.landmarks import Landmarks
from selfsense_ros.core.body.learned.self_model import SelfModel

LEAST_SHIFT_PX = 1.0
ALIKE = 0.6
"""A correlation at which two pictures show one room."""
FLIPS = {"mirrored": 1, "mirrored top to bottom": 0, "upside down": -1}


@dataclass(frozen=True)
class RoomMatch:
    offset: Array
    """Takes the frame's pixels to the view that the joints account for."""
    is_room: bool = False
    complaint: str = ""


def recognise(model: SelfModel, picture: Image, turned: Array, clear: Mask) -> RoomMatch:
    """`turned` is the homography to the reference view that the joints account for."""
    # The body may fill much of the picture, and be where it is not expected.
    found = shift_since_learning(model, picture, turned)
    offset, has_landmarks = NO_OFFSET if found is None else found, found is not None
    room = learned_room(model, turned @ offset)
    shared = (room[..., 3] == 255) & (clear > 0)
    if shared.mean() < 0.1:
        return RoomMatch(offset, has_landmarks)

    def alike(image: Image) -> float:
        return _correlation(*(_shapes(each)[shared] for each in (image, room[..., :3])))

    upright = alike(picture)
    for name, code in FLIPS.items():
        if alike(cv2.flip(picture, code)) > max(upright + 0.15, ALIKE):
            return RoomMatch(offset, False, f"the picture is {name}, unlike in learning")
    if upright < ALIKE and not has_landmarks:
        return RoomMatch(offset)
    now, learned = (_hues(each[shared, :3]) for each in (picture, room))
    if not now.any() and learned.std() > 0.01:
        return RoomMatch(offset, True, "the picture is grey, and the model was learned in colour")
    if _correlation(now, learned) < -ALIKE / 2:
        return RoomMatch(offset, True, "red and blue are swapped: check the image's encoding")
    return RoomMatch(offset, True)


def learned_room(model: SelfModel, view: Array) -> Array:
    """In a frame's `view`: the room's colours, and 255 where it was seen."""
    return warp(model.room, translation(*-model.reach[:2]) @ view, model.size, 0)


def shift_since_learning(model: SelfModel, picture: Image, turned: Array) -> Array | None:
    """As `RoomMatch.offset`; None if the room's landmarks are not found."""
    if (offset := model.landmarks.offset(Landmarks.of(picture, turned), model.size)) is None:
        return None
    offset = np.linalg.solve(turned, offset @ turned)
    return NO_OFFSET if np.abs(drift(offset, model.size)).max() < LEAST_SHIFT_PX else offset


def _shapes(image: Image) -> Array:
    """Without the slopes of light, which a flip or another lamp would keep or change at will."""
    levels = np.log(image.sum(axis=2, dtype=np.float32) + 30)
    return cv2.GaussianBlur(levels, (0, 0), 1.5) - cv2.GaussianBlur(levels, (0, 0), 16)


def _hues(colours: Array) -> Array:
    return np.log((colours[:, 0] + 10.0) / (colours[:, 2] + 10.0))


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))
