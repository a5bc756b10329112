"""The head as a simulated robot: slow servos, and whoever it is looking at."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.streams.samples import Command, Frame, JointSample, Sample
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.face.partners import HIGH, LOW, PARTNERS
from selfsense_ros.sim.face.stage import FaceStage
from selfsense_ros.sim.robot import START_NS, SimulatedRobot, Truth
from selfsense_ros.sim.settings import SceneSettings

SETTLE_S = np.array([0.5, 0.3, 0.35, 0.6, 0.7, 1.0])
"""How long each servo takes to cover 98% of a step."""
HOLD_S = (1.2, 1.8)


class Servos:
    """Critically damped."""

    def __init__(self, pose: Array) -> None:
        self.pose = pose
        self._speed = np.zeros(len(pose))

    def follow(self, target: Array, step_s: float) -> Array:
        rate = 5.83 / SETTLE_S
        target = np.clip(target, LOW, HIGH)
        gap, decay = self.pose - target, np.exp(-rate * step_s)
        drift = self._speed + rate * gap
        self.pose = target + (gap + drift * step_s) * decay
        self._speed = (self._speed - rate * drift * step_s) * decay
        return self.pose


class FaceRobot(SimulatedRobot):
    stage: FaceStage

    def __init__(self, seed: int, settings: SceneSettings) -> None:
        super().__init__(FaceStage(seed, settings), seed, settings)
        self._servos, self._partner_servos = Servos(self.pose), Servos(self.pose)
        self._partner = PARTNERS[settings.partner](generator("partner", seed, settings.take))
        self.mirror_until_s = settings.partner_after_s
        self.mark_after_s = settings.mark_after_s if settings.marked else math.inf

    def command(self, command: Command) -> None:
        super().command(command)
        self._partner.hear(self._targets(2**62), (self.time_ns - START_NS) / 1e9)

    def advance(self) -> list[Frame | JointSample | Truth]:
        samples = super().advance()
        if self.settings.feedback == "measured":
            return samples
        return [
            replace(s, positions=self._targets(s.stamp_ns)) if isinstance(s, JointSample) else s
            for s in samples
        ]

    def _move_until(self, time_ns: int) -> None:
        step_s, time_s = (time_ns - self.time_ns) / 1e9, (time_ns - START_NS) / 1e9
        target = self._targets(time_ns)
        self.pose = in_view = self._servos.follow(target, step_s)
        if self.settings.partner != "mirror":
            partner = self._partner_servos.follow(self._partner.target(target, time_s), step_s)
            in_view = partner if time_s >= self.mirror_until_s else in_view
        self.time_ns = time_ns
        self._history.append((time_ns, in_view))

    def _look(self, time_ns: int) -> tuple[Image, Truth | None]:
        time_s = (self.time_ns - START_NS) / 1e9
        met = time_s >= self.mirror_until_s
        self.stage.sight = self.settings.partner if met else "mirror"
        self.stage.marked = time_s >= self.mark_after_s
        self.stage.own_turn = self.pose[-1]
        return super()._look(time_ns - round(self.settings.partner_delay_s * 1e9) * met)


def make_faces(robot: SimulatedRobot, count: int, seed: int) -> Iterator[Sample | Truth]:
    """The robot makes random expressions at irregular moments, and holds the last a while."""
    rng = generator("expressions", seed, robot.settings.take)
    low, high = np.transpose(list(robot.ranges.values()))
    for number in range(count + 2):
        if 0 < number <= count:
            pose = rng.uniform(low, high)[None]
            command = Command(0, robot.time_ns, tuple(robot.ranges), np.zeros(1), pose)
            robot.command(command)
            yield command
        until_ns = robot.time_ns + (rng.uniform(*HOLD_S) if 0 < number <= count else 0.6) * 1e9
        while robot.time_ns < until_ns:
            yield from robot.advance()
