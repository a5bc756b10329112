"""Ground truth in a bag, on topics that no command takes as input."""

import cv2

from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.messages import COMPRESSED_IMAGE, header_message
from selfsense_ros.sim.robot import Truth


def write_truth(bag: BagWriter, truth: Truth) -> None:
    """Pictures are PNG, so that they are small and still exact."""
    header = header_message(bag_message, truth.stamp_ns, "camera")
    for name, picture in truth.pictures.items():
        format_ = "bgr8; png compressed bgr8" if picture.ndim == 3 else "mono8; png compressed "
        data = cv2.imencode(".png", picture)[1].reshape(-1)
        message = bag_message(COMPRESSED_IMAGE, header=header, format=format_, data=data)
        bag.write(f"/truth/{name}/compressed", message, truth.stamp_ns)
    status = bag_message(
        "diagnostic_msgs/msg/DiagnosticStatus",
        level=0,
        name="truth",
        message="",
        hardware_id="",
        values=[
            bag_message("diagnostic_msgs/msg/KeyValue", key=name, value=f"{value:g}")
            for name, value in truth.facts.items()
        ],
    )
    facts = bag_message("diagnostic_msgs/msg/DiagnosticArray", header=header, status=[status])
    bag.write("/truth/facts", facts, truth.stamp_ns)
