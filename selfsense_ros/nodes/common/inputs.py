"""A subscription that suits its publishers and knows when it is silent."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from selfsense_ros.nodes.topics import Topic

OVERRIDES = QoSOverridingOptions(
    [QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY, QoSPolicyKind.DEPTH]
)


def qos_profile(topic: Topic) -> QoSProfile:
    """A new object each time, because rclpy writes overrides into it."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, durability=durability)


class Input:
    """Reliable while all publishers are, since large frames get lost otherwise."""

    def __init__(
        self, node: Node, topic: Topic, callback: Callable[[Any], None], required: bool, fixed: bool
    ) -> None:
        """`topic` has its resolved name. If `fixed`, the user has chosen the reliability."""
        self.name, self._type = topic.name, topic.type
        self.required, self._fixed = required, fixed
        self.received = 0
        self._batch = topic.depth if topic.batched else 0
        self._node, self._callback = node, callback
        self._heard_s = time.monotonic()
        self._qos = qos_profile(topic)
        self._subscription = self._subscribe(OVERRIDES)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_s

    def suit_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.name)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        wanted = ReliabilityPolicy.RELIABLE
        if ReliabilityPolicy.BEST_EFFORT in offered:
            wanted = ReliabilityPolicy.BEST_EFFORT
        if offered and wanted != self._qos.reliability and not self._fixed:
            self.close()
            self._qos.reliability = wanted
            self._subscription = self._subscribe(None)

    def silence(self) -> str:
        """Names the topic, and the likeliest cause."""
        if self._node.count_publishers(self.name):
            return f"{self.name} is silent"
        if self._node.count_publishers(f"{self.name}/compressed"):
            return f"{self.name} is silent: it is compressed, so set image_transport:=compressed"
        return f"{self.name} is silent: nothing publishes it"

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self, overrides: Any) -> Any:
        return self._node.create_subscription(
            self._type,
            self.name,
            self._take,
            self._qos,
            qos_overriding_options=overrides,
            # Each default event handler would add to the cost of every wait in the executor.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _take(self, message: Any) -> None:
        """Takes the backlog too, for which rclpy has no public call.

        Its executor takes one message a topic in each round. In a busy process such as the demo,
        that delivers half the joint states, and the babbler takes the robot for blocked.
        """
        self._deliver(message)
        for _ in range(self._batch):
            with self._subscription.handle:
                taken = self._subscription.handle.take_message(self._type, False)
            if taken is None:
                break
            self._deliver(taken[0])

    def _deliver(self, message: Any) -> None:
        self.received += 1
        self._heard_s = time.monotonic()
        self._callback(message)
