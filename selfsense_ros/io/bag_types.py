"""Message classes for bags, which need no ROS: Jazzy's, video packets, and this package's own."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from selfsense_ros.io.messages import COMPRESSED_VIDEO, FFMPEG_PACKET
from selfsense_ros.io.resources import share_path

VIDEO_FIELDS = {
    FFMPEG_PACKET: "std_msgs/Header header, int32 width, int32 height, string encoding, "
    "uint64 pts, uint8 flags, bool is_bigendian, uint8[] data",
    COMPRESSED_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, "
    "string format",
}


@cache
def typestore(distribution: Stores = Stores.ROS2_JAZZY) -> Typestore:
    store = get_typestore(distribution)
    types = {}
    for type_name, fields in VIDEO_FIELDS.items():
        types.update(get_types_from_msg(fields.replace(", ", "\n"), type_name))
    for path in share_path("msg").glob("*.msg"):
        types.update(get_types_from_msg(path.read_text(), f"selfsense_ros/msg/{path.stem}"))
    store.register(types)
    return store


def bag_message(type_name: str, /, **values: Any) -> Any:
    return typestore().types[type_name](**values)
