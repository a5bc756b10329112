"""What every node shares: settings, topics, services and diagnostics."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, cast

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import Trigger

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io import messages
from selfsense_ros.io.images import BitDepth
from selfsense_ros.nodes.common import parameters
from selfsense_ros.nodes.common.inputs import OVERRIDES, Input, qos_profile
from selfsense_ros.nodes.topics import Topic

DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, "The node's health, once a second.")
SKIP_WARNS_S = 5.0


class NodeSettings(Settings):
    image_transport: Literal["raw", "compressed"] = setting(
        "raw", "With `compressed`, the camera is read from `<image>/compressed`."
    )
    silence_s: float = setting(
        1.0, "How long an input may be quiet before it is reported.", unit="s", low=0.1, high=3600
    )


class SelfsenseNode(Node):
    """The class attributes are a node's whole interface; the reference page is made from them."""

    groups: ClassVar[tuple[type[Settings], ...]] = ()
    """Their fields become the node's parameters."""
    shares: ClassVar[tuple[type[Settings], ...]] = ()
    """The groups of its `companions`, whose parameters reach it too."""
    writable: ClassVar[tuple[str, ...]] = ()
    """The parameters that may be set while it runs."""
    takes: ClassVar[tuple[Topic, ...]] = ()
    gives: ClassVar[tuple[Topic, ...]] = ()
    serves: ClassVar[dict[str, str]] = {}
    """The names of its Trigger services, with what each does."""

    def __init__(self, name: str, **options: Any) -> None:
        """`options` are those of `rclpy.node.Node`."""
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self._declare_settings()
        self.companions: tuple[SelfsenseNode, ...] = ()
        """Further nodes that run in its process."""
        self.common = self.settings(NodeSettings)
        self._inputs: dict[Topic, Input] = {}
        self._outputs: dict[Topic, Any] = {}
        self._compressed: dict[Topic, Any] = {}
        for topic in (*self.gives, DIAGNOSTICS):
            self.advertise(topic)
        self._bit_depth = BitDepth()
        self._skipped = 0
        self._last_skip = (-SKIP_WARNS_S, "")
        self._logged: list[str] = []
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.every(1.0, self._diagnose)

    def declare_parameters(self, namespace: str, parameters: Any, *more: Any, **named: Any) -> Any:
        """rclpy's first call brings all that the node was given, to be checked before declaring."""
        if hasattr(self, "_given"):
            return super().declare_parameters(namespace, parameters, *more, **named)
        self._given: dict[str, Any] = {name: value for name, value, _ in parameters}
        return []

    def health(self) -> dict[str, str]:
        """Facts for /diagnostics. Keys that start with `warning` raise its level and are logged."""
        return {}

    def reconfigure(self, settings: dict[type[Settings], Settings]) -> None:
        """Take on a change of `writable` parameters, or refuse it with a `SelfsenseError`."""
        self._settings = settings

    def wind_down(self) -> bool:
        """Called after Ctrl-C, between callbacks, until it returns True or time is up."""
        return True

    def settings[Group: Settings](self, group: type[Group]) -> Group:
        return cast(Group, self._settings[group])

    def was_given(self, name: str) -> bool:
        return name in self._given

    def now_ns(self) -> int:
        """The clock of `received_ns`: ROS time, or wall time while /clock is missing."""
        return self.get_clock().now().nanoseconds or time.time_ns()

    def to_frame(self, message: Any) -> Frame:
        """An image of the camera that has just arrived."""
        return messages.to_frame(message, self.now_ns(), self._bit_depth)

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """A timer that runs whether or not /clock does."""
        return self.create_timer(period_s, callback, clock=self._steady_clock)

    def subscribe(
        self, topic: Topic, callback: Callable[[Any], None], required: bool = True
    ) -> Input:
        """A `SelfsenseError` from `callback` skips the message. Silence counts if `required`."""
        if topic in self._inputs:
            return self._inputs[topic]
        source = replace(topic, name=self.resolve_topic_name(topic.name))
        if topic.is_image and self.common.image_transport == "compressed":
            source = replace(source, name=f"{source.name}/compressed", type=CompressedImage)

        def deliver(message: Any) -> None:
            try:
                callback(message)
            except (SelfsenseError, ValueError, OSError) as error:
                self.skip(f"a message on {source.name}", str(error))

        fixed = self.was_given(f"qos_overrides.{source.name}.subscription.reliability")
        self._inputs[topic] = Input(self, source, deliver, required and not topic.latched, fixed)
        return self._inputs[topic]

    def unsubscribe(self, topic: Topic) -> None:
        if subscribed := self._inputs.pop(topic, None):
            subscribed.close()

    def advertise(self, topic: Topic) -> None:
        """Done at the start for all that the node `gives`."""
        if topic not in self._outputs:
            name = self.resolve_topic_name(topic.name)
            self._outputs[topic] = self._publisher(topic.type, name, topic)
            if topic.is_image and topic.compressible:
                self._compressed[topic] = self._publisher(
                    CompressedImage, f"{name}/compressed", topic
                )

    def publish(self, topic: Topic, message: Any) -> None:
        self._outputs[topic].publish(message)

    def is_watched(self, topic: Topic) -> bool:
        return self._outputs[topic].get_subscription_count() > 0

    def publish_image(self, topic: Topic, header: Any, draw: Callable[[], Array]) -> None:
        """Publish raw and compressed, each only to subscribers. Without any, nothing is drawn."""
        image = None
        for publisher, convert in (
            (self._outputs[topic], messages.image_message),
            (self._compressed.get(topic), messages.compressed_image_message),
        ):
            if publisher and publisher.get_subscription_count():
                image = draw() if image is None else image
                publisher.publish(convert(messages.live_message, image, header))

    def serve(self, name: str, action: Callable[[], str]) -> None:
        """A Trigger service. `action` returns its answer, or fails with a `SelfsenseError`."""

        def respond(request: Any, response: Any) -> Any:
            try:
                response.message, response.success = action(), True
            except (SelfsenseError, OSError) as error:
                response.message, response.success = str(error), False
            return response

        self.create_service(Trigger, name, respond)

    def skip(self, what: str, why: str) -> None:
        self._skipped += 1
        if time.monotonic() - self._last_skip[0] > SKIP_WARNS_S:
            self._last_skip = (time.monotonic(), f"skipped {what}: {why}")

    def _declare_settings(self) -> None:
        groups: list[type[Settings]] = [*self.groups, NodeSettings]
        if foreign := parameters.foreign_names([*groups, *self.shares], self._given):
            self.get_logger().warning(f"Ignoring parameters it does not have: {', '.join(foreign)}")
        self._settings = parameters.read_settings(groups, self._given)
        for group in self._settings.values():
            for name, value, field in parameters.flatten(group):
                if not self.has_parameter(name):
                    descriptor = parameters.describe(value, field, name in self.writable)
                    self.declare_parameter(name, value, descriptor, ignore_override=True)
        self.add_on_set_parameters_callback(self._set_parameters_live)

    def _set_parameters_live(self, changed: list[Any]) -> SetParametersResult:
        values = {each.name: each.value for each in changed if each.name in self.writable}
        try:
            if values:
                self.reconfigure(parameters.read_settings([*self._settings], self._given | values))
        except SelfsenseError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._given |= values
        return SetParametersResult(successful=True)

    def _publisher(self, message_type: type, name: str, topic: Topic) -> Any:
        return self.create_publisher(
            message_type,
            name,
            qos_profile(topic),
            qos_overriding_options=OVERRIDES,
            event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
        )

    def _common_problems(self) -> list[str]:
        problems = [
            each.silence()
            for each in self._inputs.values()
            if each.required and each.silent_s > self.common.silence_s
        ]
        clock = self.resolve_topic_name("/clock")
        if self.get_parameter("use_sim_time").value and not self.count_publishers(clock):
            problems.append(f"use_sim_time is set, but nothing publishes {clock}")
        if time.monotonic() - self._last_skip[0] < SKIP_WARNS_S:
            problems.append(self._last_skip[1])
        return problems

    def _diagnose(self) -> None:
        for each in self._inputs.values():
            each.suit_publishers()
        health = self.health()
        warnings = [text for key, text in health.items() if key.startswith("warning")]
        problems = self._common_problems() + warnings
        for problem in problems:
            if problem not in self._logged:
                self.get_logger().warning(problem)
        self._logged = problems
        facts = {f"received on {each.name}": str(each.received) for each in self._inputs.values()}
        facts |= {"skipped messages": str(self._skipped)} | health
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message="; ".join(problems) or "OK",
            hardware_id="selfsense",
            values=[KeyValue(key=key, value=value) for key, value in facts.items()],
        )
        header = messages.header_message(messages.live_message, self.now_ns())
        self.publish(DIAGNOSTICS, DiagnosticArray(header=header, status=[status]))
