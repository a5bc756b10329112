"""Depth for a drawn robot on a table, and the messages that carry it."""

import cv2
import numpy as np

from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.depth_messages import POINT_CLOUD
from selfsense_ros.io.messages import IMAGE, header_message

ENCODINGS = {"16UC1": "u2", "32FC1": "f4"}
POINT = np.dtype({"names": [*"xyz", "rgb"], "formats": ["f4"] * 4, "offsets": [0, 4, 8, 16]})


def room(shape):
    """Metres: a table that runs from 0.8 at the bottom up to a wall at 2."""
    rows = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None].repeat(shape[1], axis=1)
    return 1 / np.maximum(1.5 * rows - 0.25, 0.5)


def before_the_room(mask, distance_m=0.6):
    return np.where(mask > 0, np.float32(distance_m), room(mask.shape))


def drawn(shape, *boxes):
    mask = np.zeros(shape, np.uint8)
    for left, top, right, bottom in boxes:
        cv2.rectangle(mask, (left, top), (right - 1, bottom - 1), 255, -1)
    return mask


def depth_message(metres, stamp_ns, form="16UC1", frame_id="camera", make=bag_message, **layout):
    """`form` is an encoding or `cloud`. Each row ends in `padding` bytes of 7."""
    order, padding = layout.get("order", "<"), layout.get("padding", 0)
    if form == "cloud":
        values = np.zeros(metres.shape, POINT.newbyteorder(order))
        values["x"], values["y"], values["z"], values["rgb"] = 1, 2, metres, 3
    else:
        values = (metres * (1000 if form == "16UC1" else 1)).astype(order + ENCODINGS[form])
    rows = np.pad(values.view(np.uint8), ((0, 0), (0, padding)), constant_values=7)
    common = {"header": header_message(make, stamp_ns, frame_id), "data": rows.ravel()}
    common |= {"height": len(metres), "width": metres.shape[1]}
    if form != "cloud":
        big = int(order == ">")
        return make(IMAGE, encoding=form, step=rows.shape[1], is_bigendian=big, **common)
    fields = [
        make("sensor_msgs/msg/PointField", name=name, offset=offset, datatype=7, count=1)
        for name, (_, offset) in POINT.fields.items()
    ]
    steps = {"point_step": POINT.itemsize, "row_step": rows.shape[1]}
    return make(
        POINT_CLOUD, fields=fields, is_bigendian=order == ">", is_dense=True, **steps, **common
    )


def missing(message):
    """Where a little-endian message without padding has no reading."""
    if hasattr(message, "fields"):
        values = np.frombuffer(message.data, POINT)["z"]
    else:
        values = np.frombuffer(message.data, ENCODINGS[message.encoding])
    return ~(values > 0).reshape(message.height, message.width)
