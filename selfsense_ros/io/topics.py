"""Finding the camera, the joints and the commands among a bag's topics."""

import re
from collections.abc import Sequence
from itertools import islice

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag import Bag, RecordedTopic
from selfsense_ros.io.camera_decoder import CameraDecoder
from selfsense_ros.io.depth_messages import POINT_CLOUD
from selfsense_ros.io.messages import (
    COMPRESSED_IMAGE,
    COMPRESSED_VIDEO,
    CONTROLLER_STATE,
    FFMPEG_PACKET,
    IMAGE,
    JOINT_STATE,
    JOINT_TRAJECTORY,
)

# The simulator's ground truth, and all in the graph's namespace but the robot's own topics.
NOT_AN_INPUT = re.compile(
    r"^/(ground_)?truth/"
    r"|/selfsense/(?!(image|image/compressed|joint_states|joint_trajectory|controller_state)$)"
)
MESSAGES_TO_TRY = 5
# Of one camera's streams the least compressed is used, unless it lost many frames.
CAMERA_WEIGHTS = {IMAGE: 1.05, COMPRESSED_IMAGE: 1, FFMPEG_PACKET: 0.95, COMPRESSED_VIDEO: 0.95}
TRANSPORT = re.compile(r"/(compressed|compressedDepth|ffmpeg|foxglove)$")


def find_camera(bag: Bag, name: str | None = None) -> RecordedTopic:
    types = tuple(CAMERA_WEIGHTS)
    if name:
        return _named(bag, types, "image", name)
    topics = _inputs(bag, types, "image")
    if len(topics) > 1:
        topics = [topic for topic in topics if _shows_pictures(bag, topic)] or topics
    if len({TRANSPORT.sub("", topic.name) for topic in topics}) > 1:
        raise SelfsenseError(
            f"{bag.path} has several cameras: {_names(topics)}; choose one with --image."
        )
    return max(topics, key=lambda topic: topic.count * CAMERA_WEIGHTS[topic.type_name])


def find_joints(bag: Bag, names: Sequence[str] = ()) -> list[RecordedTopic]:
    if names:
        return [_named(bag, (JOINT_STATE,), "joint state", name) for name in names]
    topics = _inputs(bag, (JOINT_STATE,), "joint state")
    if len(topics) > 1:
        raise SelfsenseError(
            f"{bag.path} has several joint state topics: {_names(topics)}; "
            "choose with --joints, once for each that you want."
        )
    return topics


def find_depth(bag: Bag, name: str) -> RecordedTopic:
    return _named(bag, (IMAGE, COMPRESSED_IMAGE, POINT_CLOUD), "depth", name)


def find_commands(bag: Bag) -> list[RecordedTopic]:
    """All of them: a robot may have a controller for each limb."""
    return _of_type(bag, (JOINT_TRAJECTORY, CONTROLLER_STATE))


def _of_type(bag: Bag, types: Sequence[str]) -> list[RecordedTopic]:
    return [t for t in bag.topics if t.type_name in types and not NOT_AN_INPUT.search(t.name)]


def _inputs(bag: Bag, types: Sequence[str], what: str) -> list[RecordedTopic]:
    if topics := _of_type(bag, types):
        return topics
    raise SelfsenseError(
        f"{bag.path} has no {what} topic from a robot, only {_names(bag.topics)}; "
        "record the camera and the joint states together."
    )


def _named(bag: Bag, types: Sequence[str], what: str, name: str) -> RecordedTopic:
    topics = [topic for topic in bag.topics if topic.type_name in types]
    key = name.strip("/")
    exact = [topic for topic in topics if topic.name.strip("/") == key]
    if found := exact or [t for t in topics if TRANSPORT.sub("", t.name).strip("/") == key]:
        return found[0]
    raise SelfsenseError(
        f"{bag.path} has no {what} topic {name}; choose from {_names(_inputs(bag, types, what))}."
    )


def _shows_pictures(bag: Bag, topic: RecordedTopic) -> bool:
    decoder = CameraDecoder()
    for _, time_ns, data in islice(bag.records([topic]), MESSAGES_TO_TRY):
        try:
            decoder.decode(bag.message(topic, data), time_ns)
        except SelfsenseError:
            continue
        return True
    # A video shows nothing until its first key frame.
    return decoder.is_video


def _names(topics: Sequence[RecordedTopic]) -> str:
    return ", ".join(topic.name for topic in topics)
