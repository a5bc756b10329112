"""The `maestro` node."""

from typing import Any, ClassVar

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.nodes.topics import JOINT_STATES, JOINT_TRAJECTORY
from selfsense_ros.robots.adapter import Adapter
from selfsense_ros.robots.maestro_board import MaestroBoard, Servo

PERIOD_S = 0.02


class MaestroSettings(Settings):
    port: str = setting("/dev/ttyACM0", "The Maestro's command port.")
    servos: dict[str, Servo] = setting({}, "Each joint's channel and calibration. Required.")


class MaestroNode(Adapter):
    """Drives PWM servos on a Pololu Maestro. Its joint states are pulses, not measurements."""

    groups = (MaestroSettings,)
    takes = (JOINT_TRAJECTORY,)
    gives = (JOINT_STATES,)
    serves: ClassVar = {"~/wake": "Switch on the servos that are off. Each jumps to mid-range."}

    def __init__(self, **options: Any) -> None:
        super().__init__("maestro", **options)
        settings = self.settings(MaestroSettings)
        self._servos = settings.servos
        self._board = MaestroBoard(settings.port, settings.servos)
        self._fault = ""
        self.serve("~/wake", self._wake)
        self.every(PERIOD_S, self._exchange)

    def send(self, targets: dict[str, float]) -> None:
        self._board.move(targets)

    def health(self) -> dict[str, str]:
        health = {"feedback": "none: PWM servos cannot report their position, or a collision"}
        if off := ", ".join(name for name in self._servos if name not in self.pose):
            wake = f"no pulses for {off}; {self.get_fully_qualified_name()}/wake switches them on"
            health["warning"] = self._fault or wake
        return health

    def destroy_node(self) -> None:
        self._board.close()
        super().destroy_node()

    def _exchange(self) -> None:
        try:
            self.drive()
            self.pose, self._fault = self._board.read(), ""
        except SelfsenseError as error:
            self.pose, self._fault = {}, str(error)
            self.abandon()
        if self.pose:
            self.publish(JOINT_STATES, self.pose_message())

    def _wake(self) -> str:
        on = self._board.read()
        off = {name: servo for name, servo in self._servos.items() if name not in on}
        self._board.move({name: (servo.low + servo.high) / 2 for name, servo in off.items()})
        return f"switched on {len(off)} servos"


NODE = MaestroNode
