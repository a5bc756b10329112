"""The start of a recorded control_msgs/JointTrajectoryControllerState.

In every release it begins with the header, the joint names and the reference, once called
`desired`. What follows has changed even within Jazzy, so no one definition reads all bags.
"""

import struct
from types import SimpleNamespace
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_joint_limit

CDR_HEADER = ROS1_SEQUENCE = 4


def read_controller_state(data: bytes, is_ros1: bool) -> Any:
    order = ">" if not is_ros1 and data[:2] == b"\0\0" else "<"
    body, place = memoryview(data)[ROS1_SEQUENCE if is_ros1 else CDR_HEADER :], 0

    def read(kind: str, count: int = 1) -> tuple[Any, ...]:
        nonlocal place
        size = struct.calcsize(order + kind)
        start = place if is_ros1 or not count else place + -place % size
        place = start + count * size
        return struct.unpack_from(f"{order}{count}{kind}", body, start)

    def text() -> str:
        return read("s", *read("I"))[0].rstrip(b"\0").decode()

    try:
        (sec,), (nanosec,), _ = read("i"), read("I"), text()
        (count,) = read("I")
        check_joint_limit(count)
        names = [text() for _ in range(count)]
        positions = read("d", *read("I"))
    except (struct.error, UnicodeDecodeError) as error:
        raise SelfsenseError("A controller state is not readable; check its publisher.") from error
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec)),
        joint_names=names,
        reference=SimpleNamespace(positions=positions),
    )
