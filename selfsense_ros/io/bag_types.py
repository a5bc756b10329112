"""Message classes for bags, which need no ROS: Jazzy's and this package's own."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from selfsense_ros.io.resources import share_path


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    types = {}
    for path in share_path("msg").glob("*.msg"):
        types.update(get_types_from_msg(path.read_text(), f"selfsense_ros/msg/{path.stem}"))
    store.register(types)
    return store


def bag_message(type_name: str, /, **values: Any) -> Any:
    return typestore().types[type_name](**values)
