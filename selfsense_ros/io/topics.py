"""Finding the camera, the joints and the commands among a bag's topics."""

import re
from collections.abc import Sequence
from itertools import islice

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag import Bag, Topic
from selfsense_ros.io.images import decode_image
from selfsense_ros.io.messages import COMPRESSED_IMAGE, IMAGE, JOINT_STATE, JOINT_TRAJECTORY

# The simulator's ground truth, and all in the graph's namespace but the robot's own three topics.
NOT_AN_INPUT = re.compile(
    r"^/(ground_)?truth/|/selfsense/(?!(image|image/compressed|joint_states|joint_trajectory)$)"
)
MESSAGES_TO_TRY = 5


def find_camera(bag: Bag, name: str | None = None) -> Topic:
    types = (IMAGE, COMPRESSED_IMAGE)
    if name:
        return _named(bag, types, "image", name)
    topics = _inputs(bag, types, "image")
    if len(topics) > 1:
        topics = [topic for topic in topics if _shows_pictures(bag, topic)] or topics
    if len({topic.name.removesuffix("/compressed") for topic in topics}) > 1:
        raise SelfsenseError(
            f"{bag.path} has several cameras: {_names(topics)}; choose one with --image."
        )
    # Of one camera's raw and compressed streams, the raw one unless it lost many frames.
    return max(topics, key=lambda topic: topic.count * (1.05 if topic.type_name == IMAGE else 1))


def find_joints(bag: Bag, names: Sequence[str] = ()) -> list[Topic]:
    if names:
        return [_named(bag, (JOINT_STATE,), "joint state", name) for name in names]
    topics = _inputs(bag, (JOINT_STATE,), "joint state")
    if len(topics) > 1:
        raise SelfsenseError(
            f"{bag.path} has several joint state topics: {_names(topics)}; "
            "choose with --joints, once for each that you want."
        )
    return topics


def find_commands(bag: Bag) -> list[Topic]:
    """All of them: a robot may have a controller for each limb."""
    return _of_type(bag, (JOINT_TRAJECTORY,))


def _of_type(bag: Bag, types: Sequence[str]) -> list[Topic]:
    return [t for t in bag.topics if t.type_name in types and not NOT_AN_INPUT.search(t.name)]


def _inputs(bag: Bag, types: Sequence[str], what: str) -> list[Topic]:
    if topics := _of_type(bag, types):
        return topics
    raise SelfsenseError(
        f"{bag.path} has no {what} topic from a robot, only {_names(bag.topics)}; "
        "record the camera and the joint states together."
    )


def _named(bag: Bag, types: Sequence[str], what: str, name: str) -> Topic:
    topics = [topic for topic in bag.topics if topic.type_name in types]
    by_name = {topic.name.strip("/"): topic for topic in topics}
    key = name.strip("/")
    if topic := by_name.get(key) or by_name.get(f"{key}/compressed"):
        return topic
    raise SelfsenseError(
        f"{bag.path} has no {what} topic {name}; choose from {_names(_inputs(bag, types, what))}."
    )


def _shows_pictures(bag: Bag, topic: Topic) -> bool:
    for _, _, data in islice(bag.records([topic]), MESSAGES_TO_TRY):
        try:
            decode_image(bag.message(topic, data))
        except SelfsenseError:
            continue
        return True
    return False


def _names(topics: Sequence[Topic]) -> str:
    return ", ".join(topic.name for topic in topics)
