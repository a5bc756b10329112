"""The `maestro` node."""

from typing import Any, ClassVar

import numpy as np

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.core.streams.samples import JointSample
from selfsense_ros.io.messages import live_message, sample_message
from selfsense_ros.nodes.topics import JOINT_STATES
from selfsense_ros.robots.adapter import Adapter
from selfsense_ros.robots.maestro_board import MaestroBoard, Servo


class MaestroSettings(Settings):
    port: str = setting("/dev/ttyACM0", "The Maestro's command port.")
    servos: dict[str, Servo] = setting({}, "Each joint's channel and calibration. Required.")


class MaestroNode(Adapter):
    """Runs a `babbler` for PWM servos on a Pololu Maestro. Its joint states are only pulses."""

    groups = (MaestroSettings,)
    gives = (JOINT_STATES,)
    serves: ClassVar = {"~/wake": "Switch on the servos that are off. Each jumps to mid-range."}

    def __init__(self, **options: Any) -> None:
        super().__init__("maestro", **options)
        settings = self.settings(MaestroSettings)
        self._servos = settings.servos
        self._board = MaestroBoard(settings.port, settings.servos)
        limits = self.limits
        for name, low, high in zip(limits.names, limits.low, limits.high, strict=True):
            servo = self._servos.get(name)
            if servo is None or low < servo.low or high > servo.high:
                raise SelfsenseError(f"the babbler's {name!r} needs a servo whose angles cover it")
        self._pose: dict[str, float] = {}
        self._fault = ""
        self.serve("~/wake", self._wake)

    def send(self, targets: dict[str, float]) -> None:
        self._board.move(targets)

    def health(self) -> dict[str, str]:
        health = {"feedback": "none: PWM servos cannot report their position, or a collision"}
        if off := ", ".join(name for name in self._servos if name not in self._pose):
            wake = f"no pulses for {off}; {self.get_fully_qualified_name()}/wake switches them on"
            health["warning"] = self._fault or wake
        return health

    def destroy_node(self) -> None:
        self._board.close()
        super().destroy_node()

    def drive(self) -> None:
        try:
            self._pose, self._fault = self._board.read(), ""
            if self._pose.keys() >= {*self.limits.names}:
                super().drive()
            else:
                self.follower.reset()
        except SelfsenseError as error:
            self._pose, self._fault = {}, str(error)
            self.follower.reset()
        if self._pose:
            sample = JointSample(self.now_ns(), 0, (*self._pose,), np.array([*self._pose.values()]))
            self.publish(JOINT_STATES, sample_message(live_message, sample))

    def _wake(self) -> str:
        on = self._board.read()
        off = {name: servo for name, servo in self._servos.items() if name not in on}
        self._board.move({name: (servo.low + servo.high) / 2 for name, servo in off.items()})
        return f"switched on {len(off)} servos"


NODE = MaestroNode
