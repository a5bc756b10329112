"""The head as a simulated robot: slow servos, and whoever it is looking at."""

import itertools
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
HOLD_S, PAUSE_S = (1.2, 1.8), 0.6
END_OF_TIME_NS = 2**62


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
    """Its `settings` may be replaced while it runs, to swap the partner or put a mark on."""

    stage: FaceStage

    def __init__(self, stage: FaceStage, seed: int, settings: SceneSettings) -> None:
        super().__init__(stage, seed, settings)
        self._servos, self._partner_servos = Servos(self.pose), Servos(self.pose)
        self._partners = {
            name: kind(generator("partner", seed, settings.take)) for name, kind in PARTNERS.items()
        }

    def command(self, command: Command) -> None:
        super().command(command)
        for partner in self._partners.values():
            partner.hear(self._targets(END_OF_TIME_NS))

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
        target, partner = self._targets(time_ns), self._partners[self.settings.partner]
        self.pose = self._servos.follow(target, step_s)
        self.time_ns = time_ns
        in_view = self._partner_servos.follow(partner.target(target, time_s), step_s)
        self._history.append((time_ns, in_view))

    def _look(self, time_ns: int) -> tuple[Image, Truth | None]:
        self.stage.own_turn = self.pose[-1]
        return super()._look(time_ns - round(self.settings.partner_delay_s * 1e9))


def make_faces(
    robot: SimulatedRobot, seed: int, count: int | None = None
) -> Iterator[Sample | Truth]:
    """The robot makes random expressions at irregular moments: `count`, or without end."""
    rng = generator("expressions", seed, robot.settings.take)
    low, high = np.transpose(list(robot.ranges.values()))
    yield from _hold(robot, PAUSE_S)
    for _ in itertools.islice(itertools.count(), count):
        pose = rng.uniform(low, high, (1, len(low)))
        command = Command(0, robot.time_ns, tuple(robot.ranges), np.zeros(1), pose)
        robot.command(command)
        yield command
        yield from _hold(robot, rng.uniform(*HOLD_S))
    yield from _hold(robot, PAUSE_S)


def _hold(robot: SimulatedRobot, seconds: float) -> Iterator[Sample | Truth]:
    until_ns = robot.time_ns + seconds * 1e9
    while robot.time_ns < until_ns:
        yield from robot.advance()
