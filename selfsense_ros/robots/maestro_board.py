"""A Pololu Maestro's compact serial protocol, in joint angles."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import serial

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting

SET_TARGET, GET_POSITION = 0x84, 0x90
TICKS_PER_US = 4
TIMEOUT_S = 0.2


class Servo(Settings):
    """Two calibration points. A servo that starts beyond them is only ever driven back."""

    channel: int = setting(..., "The Maestro channel.", low=0, high=23)
    low: float = setting(..., "The joint's lowest angle.", unit="rad")
    high: float = setting(..., "The joint's highest angle.", unit="rad")
    low_us: float = setting(..., "The pulse that gives `low`.", unit="µs", low=400, high=2600)
    high_us: float = setting(..., "The pulse that gives `high`.", unit="µs", low=400, high=2600)

    def ticks(self, angle: float) -> int:
        share = (angle - self.low) / (self.high - self.low)
        return round((self.low_us + share * (self.high_us - self.low_us)) * TICKS_PER_US)

    def angle(self, ticks: int) -> float:
        share = (ticks / TICKS_PER_US - self.low_us) / (self.high_us - self.low_us)
        return self.low + share * (self.high - self.low)


class MaestroBoard:
    """Opens the port when it is first needed, and again after the cable has been pulled."""

    def __init__(self, port: str, servos: Mapping[str, Servo]) -> None:
        if not servos:
            raise SelfsenseError("no servo is calibrated; list them under `servos`")
        if len({servo.channel for servo in servos.values()}) < len(servos):
            raise SelfsenseError("two servos have the same channel; give each its own")
        for name, servo in servos.items():
            if servo.low >= servo.high or servo.low_us == servo.high_us:
                raise SelfsenseError(f"servo {name!r} needs low below high, and two pulse widths")
        self._servos = servos
        self._port = serial.Serial(timeout=TIMEOUT_S, write_timeout=TIMEOUT_S, exclusive=True)
        self._port.port = port

    def move(self, targets: Mapping[str, float]) -> None:
        with self._opened():
            for name, angle in targets.items():
                servo = self._servos[name]
                high, low = divmod(servo.ticks(angle), 128)
                self._port.write(bytes([SET_TARGET, servo.channel, low, high]))

    def read(self) -> dict[str, float]:
        """The angles that the present pulses ask for. A servo that gets none is left out."""
        with self._opened():
            for servo in self._servos.values():
                self._port.write(bytes([GET_POSITION, servo.channel]))
            reply = self._port.read(2 * len(self._servos))
            if len(reply) < 2 * len(self._servos):
                raise serial.SerialException("no reply")
        pulses = zip(self._servos.items(), np.frombuffer(reply, "<u2").tolist(), strict=True)
        return {name: servo.angle(ticks) for (name, servo), ticks in pulses if ticks}

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _opened(self) -> Iterator[None]:
        try:
            if not self._port.is_open:
                self._port.open()
            yield
        except OSError as error:
            # Opening the port again also discards a late reply, which would shift all later ones.
            self._port.close()
            raise SelfsenseError(
                f"no Maestro on {self._port.port} ({error}); "
                "check the cable, that this is its command port, and USB Dual Port mode"
            ) from error
