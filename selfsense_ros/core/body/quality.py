"""What a learned body model's own test says of it, in words."""

from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.model import Model

MASK_IOU = "Estimated mask IoU"
GOOD_IOU, LEAST_IOU = 0.65, 0.4


def check_quality(model: Model) -> None:
    if (iou := model.quality[MASK_IOU]) >= LEAST_IOU:
        return
    if model.settings["effort"] < 1:
        cause = "it trained too briefly: raise --effort"
    elif len(model.dropped_joints) > 4 * len(model.joint_names):
        cause = "too many joints move out of view: name those in view with --joint-names"
    else:
        cause = (
            "the body is hard to tell from the room: record it moving across more of the "
            "picture, or mark it in one frame with --hints"
        )
    raise NothingToLearnError(
        f"The model fails its own test, with an estimated mask IoU of {iou:.2f} where "
        f"{LEAST_IOU} is the least. Most likely {cause}."
    )


def grade(model: Model) -> str:
    if model.quality[MASK_IOU] >= GOOD_IOU:
        return "good, for the parts that it found; it can't know of one that never moves"
    return "doubtful; review it, and correct it with a few clicks"
