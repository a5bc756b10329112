"""Depth images and organised clouds, from rclpy or a bag, and taking pixels out of them."""

import io
import struct
from typing import Any

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.depth.pairing import DepthFrame
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_image_limit
from selfsense_ros.io.images import open_picture
from selfsense_ros.io.messages import IMAGE, Make, to_ns

POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGE_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
FIELD_TYPES = {7: "f4", 8: "f8"}
COMPRESSION_HEADER = struct.Struct("<iff")


def to_depth_frame(message: Any, received_ns: int) -> DepthFrame:
    """Its depth is a view of the message's data."""
    header = message.header
    stamp_ns = to_ns(header.stamp) or received_ns
    return DepthFrame(stamp_ns, header.frame_id, _coordinates(message)[-1], message)


def remove_pixels(message: Any, pixels: Mask) -> None:
    """In place. They become "no reading": 0 in millimetres, and otherwise NaN."""
    places = np.divmod(np.flatnonzero(pixels > 0), message.width)
    for values in _coordinates(message):
        values[places] = 0 if values.dtype.kind == "u" else np.nan
    if hasattr(message, "is_dense"):
        message.is_dense = False


def decompressed(make: Make, message: Any) -> Any:
    """The Image that image_transport's `compressedDepth` was made from."""
    encoding, data = message.format.partition(";")[0].strip(), message.data.tobytes()
    png = data[COMPRESSION_HEADER.size :] if "compressedDepth" in message.format else data
    if encoding not in IMAGE_TYPES or not png.startswith(b"\x89PNG"):
        raise SelfsenseError(
            f"The format {message.format!r} is not depth as PNG; record it so, or raw."
        )
    open_picture(io.BytesIO(png), message.format)
    depth = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    if depth is None or depth.dtype != np.uint16 or depth.ndim != 2:
        raise SelfsenseError(f"A {message.format!r} image is damaged; check the camera driver.")
    if encoding == "32FC1":
        _, scale, offset = COMPRESSION_HEADER.unpack_from(data)
        depth = (scale / np.where(depth > 0, depth - offset, np.nan)).astype(np.float32)
    layout = {"height": depth.shape[0], "width": depth.shape[1], "step": depth.strides[0]}
    pixels = depth.reshape(-1).view(np.uint8)
    return make(
        IMAGE, header=message.header, encoding=encoding, is_bigendian=0, data=pixels, **layout
    )


def _coordinates(message: Any) -> list[Array]:
    """An image's depth, or a cloud's x, y and z."""
    check_image_limit(message.width, message.height)
    if hasattr(message, "encoding"):
        if not (kind := IMAGE_TYPES.get(message.encoding)):
            raise SelfsenseError(
                f"The encoding {message.encoding!r} is not depth; use 16UC1 or 32FC1."
            )
        return [_view(message, kind, 0, message.step, int(kind[1]))]
    if message.height < 2:
        raise SelfsenseError(
            "The cloud is not organised: its height is 1. Have it published with a point for "
            "each pixel, or filter the depth image."
        )
    fields = {field.name: field for field in message.fields if field.datatype in FIELD_TYPES}
    if not fields.keys() >= {"x", "y", "z"}:
        raise SelfsenseError("The cloud lacks float fields x, y and z; filter the depth image.")
    return [
        _view(message, FIELD_TYPES[x.datatype], x.offset, message.row_step, message.point_step)
        for x in map(fields.__getitem__, "xyz")
    ]


def _view(message: Any, kind: str, offset: int, row_step: int, step: int) -> Array:
    width, height = message.width, message.height
    dtype = np.dtype(("<", ">")[bool(message.is_bigendian)] + kind)
    fits = offset + dtype.itemsize <= step and 0 < width * step <= row_step
    if not fits or not 0 < height * row_step <= len(message.data):
        raise SelfsenseError(
            f"Depth of {width}x{height} with rows of {row_step} bytes does not fit its "
            f"{len(message.data)} bytes; check the camera driver."
        )
    return np.ndarray((height, width), dtype, message.data, offset, (row_step, step))
