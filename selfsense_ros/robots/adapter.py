"""The base of adapters for real robots that take positions and not trajectories."""

from typing import Any, ClassVar

from selfsense_ros.core.babbling.follower import Follower
from selfsense_ros.nodes.babbler import BabblerNode
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import Topic


class Adapter(SelfsenseNode):
    """Runs its `babbler` in the same process, so that there is no topic that could move it."""

    shares = BabblerNode.groups
    output: ClassVar[Topic | None] = None
    """Where its targets go, if to a topic."""
    period_s: ClassVar[float] = 0.02
    response_s: ClassVar[float] = 0.1
    """How soon the joint states show that a moving robot moves."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.babbler = BabblerNode(**options)
        self.companions = (self.babbler,)
        self.limits = self.babbler.core.limits
        feedback = self.babbler.core.feedback
        self.follower = Follower(self.limits, feedback, self.period_s, self.response_s)
        topic = self.resolve_topic_name(self.output.name) if self.output else None
        self.babbler.connect(self.follower, topic)
        self.every(self.period_s, self.drive)

    def send(self, targets: dict[str, float]) -> None:
        raise NotImplementedError

    def drive(self) -> None:
        if (targets := self.follower.take(self.now_ns())) is not None:
            self.send(dict(zip(self.limits.names, targets.tolist(), strict=True)))

    def wind_down(self) -> bool:
        self.babbler.stop()
        return not self.follower.moving
