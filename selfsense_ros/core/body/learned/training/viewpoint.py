"""Refuses to extend a model with frames from another viewpoint."""

import numpy as np

from selfsense_ros.core.body.aspect import check_same_shape
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.flow import drift
from selfsense_ros.core.body.learned.inference.alignment import JUMP_PX
from selfsense_ros.core.body.learned.inference.room import shift_since_learning
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.working_size import shrink
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model

SAMPLES = 9


def check_same_viewpoint(base: Model, frames: PairedFrames) -> None:
    """A frame in which the room's landmarks are not found counts as unmoved."""
    check_same_shape(frames.image_size, base.image_size, "the model was learned on")
    model, poses = SelfModel.stored_in(base), frames.with_joints(base.joint_names).poses
    shifts_px = []
    for row in np.linspace(0, len(poses) - 1, SAMPLES).astype(int):
        turned = model.camera.homography(model.camera.rotation(poses[row]))
        offset = shift_since_learning(model, shrink(frames.images[row], model.size), turned)
        shift = (0, 0) if offset is None else drift(offset, model.size).mean(axis=0)
        shifts_px.append(np.hypot(*shift))
    if (shift_px := np.median(shifts_px)) > JUMP_PX:
        raise SelfsenseError(
            f"The camera has moved since the model was learned, by {shift_px / model.size[0]:.0%} "
            "of the picture's width. Put it back and record again, or learn a new model."
        )
