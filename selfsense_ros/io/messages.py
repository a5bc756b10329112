"""Samples and results to and from messages, for both rclpy's and rosbags' message classes.

Reading is duck-typed. Writing takes `make`: `live_message` here, or `bag_types.bag_message`.
"""

import array
import importlib
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Literal

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Command, Frame, JointSample, Sample, Setpoint
from selfsense_ros.io.images import BitDepth, decode_image

type Make = Callable[..., Any]
"""Builds a message from its type's name and all of its fields."""

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
JOINT_STATE = "sensor_msgs/msg/JointState"
JOINT_TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
LATEST_NS = 2**31 * SECOND_NS - 1
JPEG_QUALITY = 90
NO_VALUES = np.empty(0)


@cache
def _live_class(type_name: str) -> type:
    module, _, name = type_name.replace("/", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


def live_message(type_name: str, /, **values: Any) -> Any:
    """An rclpy message. rclpy checks every element of a sequence unless it is an `array.array`."""
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            values[name] = array.array(value.dtype.char)
            values[name].frombytes(np.ascontiguousarray(value).view(np.uint8).data)
    return _live_class(type_name)(**values)


def to_ns(time: Any) -> int:
    """A Time or Duration message in nanoseconds."""
    return time.sec * SECOND_NS + time.nanosec


def to_frame(message: Any, received_ns: int, depth: BitDepth | None = None) -> Frame:
    return Frame(to_ns(message.header.stamp), received_ns, decode_image(message, depth))


def to_joint_sample(message: Any, received_ns: int) -> JointSample:
    positions = np.array(message.position, np.float64)
    return JointSample(to_ns(message.header.stamp), received_ns, tuple(message.name), positions)


def to_command(message: Any, received_ns: int) -> Command:
    names = tuple(message.joint_names)
    if any(len(point.positions) != len(names) for point in message.points):
        raise SelfsenseError(
            f"A trajectory point lacks a position for each of its {len(names)} joints; "
            "send position commands."
        )
    times_s = np.array([to_ns(point.time_from_start) / SECOND_NS for point in message.points])
    positions = np.array([point.positions for point in message.points], np.float64)
    positions = positions.reshape(len(times_s), len(names))
    return Command(to_ns(message.header.stamp), received_ns, names, times_s, positions)


def to_setpoint(message: Any, received_ns: int) -> Setpoint:
    names, positions = tuple(message.joint_names), message.reference.positions
    points = np.array([positions] * (len(positions) == len(names)), np.float64)
    times_s, stamp_ns = np.zeros(len(points)), to_ns(message.header.stamp)
    return Setpoint(stamp_ns, received_ns, names, times_s, points.reshape(len(points), len(names)))


def time_message(make: Make, time_ns: int, kind: Literal["Time", "Duration"] = "Time") -> Any:
    sec, nanosec = divmod(min(int(time_ns), LATEST_NS), SECOND_NS)
    return make(f"builtin_interfaces/msg/{kind}", sec=sec, nanosec=nanosec)


def header_message(make: Make, stamp_ns: int, frame_id: str = "") -> Any:
    return make("std_msgs/msg/Header", stamp=time_message(make, stamp_ns), frame_id=frame_id)


def image_message(make: Make, image: Array, header: Any) -> Any:
    """A colour image as bgr8, a mask as mono8, or a float32 map as 32FC1."""
    encoding = "bgr8" if image.ndim == 3 else "mono8" if image.dtype == np.uint8 else "32FC1"
    data = np.ascontiguousarray(image).reshape(-1).view(np.uint8)
    height, width = image.shape[:2]
    return make(
        IMAGE,
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=0,
        step=len(data) // height,
        data=data,
    )


def compressed_image_message(make: Make, image: Array, header: Any) -> Any:
    """A colour image as JPEG, or a mask as lossless one-bit PNG."""
    if image.ndim == 3:
        format_ = "bgr8; jpeg compressed bgr8"
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    else:
        format_ = "mono8; png compressed "
        data = _png(image) if cv2.countNonZero(image) else _blank_png(image.shape)
    return make(COMPRESSED_IMAGE, header=header, format=format_, data=data.reshape(-1))


def _png(mask: Array) -> Array:
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1]


@lru_cache(maxsize=1)
def _blank_png(shape: tuple[int, ...]) -> Array:
    return _png(np.zeros(shape, np.uint8))


def sample_message(make: Make, sample: Sample, frame_id: str = "") -> Any:
    """The Image, JointState or JointTrajectory that a sample would have come from."""
    header = header_message(make, sample.stamp_ns, frame_id)
    if isinstance(sample, Frame):
        return image_message(make, sample.image, header)
    names, positions = list(sample.names), np.ascontiguousarray(sample.positions, np.float64)
    if isinstance(sample, JointSample):
        unused = {"velocity": NO_VALUES, "effort": NO_VALUES}
        return make(JOINT_STATE, header=header, name=names, position=positions, **unused)
    points = [
        make(
            "trajectory_msgs/msg/JointTrajectoryPoint",
            positions=pose,
            velocities=NO_VALUES,
            accelerations=NO_VALUES,
            effort=NO_VALUES,
            time_from_start=time_message(make, round(time_s * SECOND_NS), "Duration"),
        )
        for time_s, pose in zip(sample.times_s, positions, strict=True)
    ]
    return make(JOINT_TRAJECTORY, header=header, joint_names=names, points=points)
