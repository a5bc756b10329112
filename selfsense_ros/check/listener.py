"""Listens to a live robot for `selfsense check`. It has no publisher that could move one."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage, Image, JointState

from selfsense_ros.check.inspection import Finding, Inspection
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.progress import Progress
from selfsense_ros.io import messages
from selfsense_ros.io.topics import NOT_AN_INPUT
from selfsense_ros.launching.parameter_files import parameters_of, read_sections
from selfsense_ros.nodes.babbler import BabblerNode, BabblerSettings, has_controller
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.common.parameters import foreign_names, read_settings
from selfsense_ros.nodes.common.spinning import spin_until
from selfsense_ros.nodes.environment import configure_dds
from selfsense_ros.nodes.graph import absolute_name
from selfsense_ros.nodes.topics import Topic

DISCOVERY_S = 4.5
"""A driver that misses our first announcements is found by its own, which come every 3 s."""
TYPES = {
    messages.IMAGE: Image,
    messages.COMPRESSED_IMAGE: CompressedImage,
    messages.JOINT_STATE: JointState,
}


class Listener(SelfsenseNode):
    def __init__(self, inspection: Inspection, **options: Any) -> None:
        super().__init__("selfsense_check", **options)
        self._inspection = inspection
        self._refusals: dict[Topic, str] = {}

    def listen(
        self, subject: str, wanted: str | None, types: Sequence[str], convert: Callable[..., Any]
    ) -> Finding:
        found = {
            name: kinds[0]
            for name, kinds in self.get_topic_names_and_types()
            if kinds[0] in types and self.count_publishers(name)
        }
        listed = [name for name in sorted(found) if not NOT_AN_INPUT.search(name)]
        names = [
            name for name in listed if name.removesuffix("/compressed") not in found.keys() - {name}
        ]
        if wanted:
            names = [name for name in (wanted, f"{wanted}/compressed") if name in found][:1]
        option = "--image" if subject == "camera" else "--joints"
        if len(names) > 1:
            return Finding("mend", subject, f"Choose with {option}: {', '.join(names)}.")
        if not names:
            way_out = "start the driver, with the same ROS_DOMAIN_ID as here"
            if server := os.environ.get("ROS_DISCOVERY_SERVER"):
                way_out += f", and the discovery server {server}, which was asked as a super client"
            way_out = f"choose from {', '.join(listed)}" if listed else way_out
            return Finding("mend", subject, f"Nothing publishes {wanted or types[0]}; {way_out}.")

        topic = Topic(names[0], TYPES[found[names[0]]], subject, depth=100)

        def take(message: Any) -> None:
            try:
                self._inspection.add(convert(message, self.now_ns()))
            except SelfsenseError as error:
                self._refusals[topic] = str(error)

        self.subscribe(topic, take).suit_publishers()
        return Finding("ok", subject, f"Listened to {topic.name}.")

    def troubles(self) -> Iterator[Finding]:
        for topic, each in self._inputs.items():
            if not each.received:
                text = f"{topic.name} has a publisher but is silent; check its driver and the link."
                yield Finding("mend", topic.description, text)
            elif topic in self._refusals:
                yield Finding("mend", topic.description, self._refusals[topic])

    def controller(self, wanted: str | None) -> Iterator[Finding]:
        names = [
            name
            for name, kinds in self.get_topic_names_and_types()
            if messages.JOINT_TRAJECTORY in kinds and has_controller(self, name)
        ]
        listed = ", ".join(sorted(names)) or "none; start the controller, or only watch"
        if wanted is None or wanted in names:
            yield Finding("ok" if names else "note", "command", f"Taken on: {wanted or listed}.")
        else:
            yield Finding("mend", "command", f"Nothing takes {wanted}. Controllers: {listed}.")


def babbler_ranges(path: Path, namespace: str) -> list[JointRange]:
    """Refuses a file that the babbler would refuse."""
    values = parameters_of(f"{absolute_name(namespace)}/babbler", read_sections(path))
    foreign_names(BabblerNode.groups, values)
    settings = read_settings(BabblerNode.groups, values)[BabblerSettings]
    ranges = BabblerSettings.model_validate(settings).ranges()
    Limits(ranges)
    return ranges


def check_robot(
    topics: Sequence[str | None], ranges: Sequence[JointRange], seconds: float, progress: Progress
) -> list[Finding]:
    """`topics` are the camera's, the joints' and the controller's; None finds one by its type."""
    image, joints, command = (name and absolute_name(name) for name in topics)
    inspection, context = Inspection(ranges), rclpy.Context()
    configure_dds(sends_images=False)
    # A discovery server tells an ordinary client only of the topics that it already uses.
    os.environ["ROS_SUPER_CLIENT"] = "TRUE"
    arguments = ["--ros-args", "--log-level", "error"]
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    try:
        listener = Listener(inspection, context=context)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(listener)
        _spin(executor, DISCOVERY_S, "Looking for topics", progress)
        cameras = (messages.IMAGE, messages.COMPRESSED_IMAGE)
        findings = [
            listener.listen("camera", image, cameras, messages.to_frame),
            listener.listen("joints", joints, [messages.JOINT_STATE], messages.to_joint_sample),
        ]
        if any(finding.level == "ok" for finding in findings):
            _spin(executor, seconds, "Listening", progress)
        findings += [*listener.troubles(), *inspection.findings(), *listener.controller(command)]
    finally:
        context.try_shutdown()
    subjects = [finding.subject for finding in findings]
    return sorted(findings, key=lambda finding: subjects.index(finding.subject))


def _spin(executor: Any, seconds: float, step: str, progress: Progress) -> None:
    start_s = time.monotonic()

    def is_over() -> bool:
        done = (time.monotonic() - start_s) / seconds
        progress(step, min(done, 1.0))
        return done >= 1

    spin_until(executor, is_over)
