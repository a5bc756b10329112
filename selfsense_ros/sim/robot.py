"""A simulated robot: commands in, joint readings and camera frames out."""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.sim.camera import CameraEffects
from selfsense_ros.sim.chance import Occurrences, generator
from selfsense_ros.sim.settings import SceneSettings

START_NS = 1_000_000_000
"""A stamp of zero would mean "no stamp"."""
JOINT_PERIOD_NS = 20_000_000
SERVO_TIME_CONSTANT_S = 0.04
TOP_SPEED = 7.0
ENCODER_NOISE = 0.0003
PUSH_LENGTH_S = 2.5


@dataclass(frozen=True)
class Truth:
    """What the frame with the same stamp really shows. For scoring only."""

    stamp_ns: int
    pictures: dict[str, Array] = field(default_factory=dict)
    """Masks and colour images, by name."""
    facts: dict[str, float] = field(default_factory=dict)


class Stage(Protocol):
    """A robot's looks and surroundings. Poses follow `limits`; time counts from the start."""

    limits: dict[str, tuple[float, float]]
    """Every joint, with its end stops."""
    ranges: dict[str, tuple[float, float]]
    """The joints that babble in this scene, and how far."""
    home: Array

    def picture(self, pose: Array, time_s: float, alone: bool = False) -> Image: ...

    def truth(self) -> tuple[dict[str, Array], dict[str, float]]:
        """The `Truth.pictures` and `Truth.facts` of the latest picture."""


class SimulatedRobot:
    def __init__(self, stage: Stage, seed: int, settings: SceneSettings) -> None:
        self._seed = seed
        self.alone = False
        """Holds off the visitors and pushes that the settings ask for."""
        self.restage(stage, settings)
        self.joint_names = tuple(stage.limits)
        self._check_joints(settings.joints)
        self.ranges = {
            name: stage.ranges.get(name, stage.limits[name])
            for name in settings.joints or stage.ranges
        }
        self.time_ns = START_NS
        self.pose = np.array(stage.home, float)
        self._stops = np.array(list(stage.limits.values())).T
        self._plans = [(np.zeros(1), np.array([position])) for position in self.pose]
        self._history = deque([(START_NS, self.pose)])
        self._last_view: tuple[Image, Truth | None] | None = None
        self._rng = generator("encoders", seed, settings.take)

    def restage(self, stage: Stage, settings: SceneSettings) -> None:
        """Change the surroundings of the same robot. Its clock, pose and plans carry on."""
        self.stage, self.settings = stage, settings
        self._camera = CameraEffects(self._seed, settings)
        take = self._seed, settings.take
        self._pushes = Occurrences("push", take, settings.arm_pushes, PUSH_LENGTH_S)

    def command(self, command: Command) -> None:
        """Follow a trajectory linearly, as ros2_control does. Joints that it omits carry on."""
        self._check_joints(command.names)
        shape = (len(command.times_s), len(command.names))
        if np.shape(command.positions) != shape or not np.isfinite(command.positions).all():
            raise SelfsenseError("A trajectory needs one finite position per joint and point.")
        times_ns = (command.stamp_ns or self.time_ns) + np.asarray(command.times_s) * 1e9
        ahead = times_ns > self.time_ns
        ahead[-1:] = True
        targets = self._targets(self.time_ns)
        for name, positions in zip(command.names, np.transpose(command.positions), strict=True):
            joint = self.joint_names.index(name)
            self._plans[joint] = (
                np.r_[self.time_ns, np.maximum(times_ns[ahead], self.time_ns + 1)],
                np.r_[targets[joint], positions[ahead]],
            )

    def advance(self) -> list[Frame | JointSample | Truth]:
        """Run until the next camera frame. Its truth, if asked for, comes right after it."""
        period_ns = 1e9 / self.settings.fps
        end_ns = START_NS + round((round((self.time_ns - START_NS) / period_ns) + 1) * period_ns)
        samples: list[Frame | JointSample | Truth] = []
        first_ns = (self.time_ns // JOINT_PERIOD_NS + 1) * JOINT_PERIOD_NS
        for tick_ns in range(first_ns, end_ns + 1, JOINT_PERIOD_NS):
            self._move_until(tick_ns)
            reading = self.pose + self._rng.normal(0, ENCODER_NOISE, len(self.pose))
            samples.append(JointSample(tick_ns, tick_ns, self.joint_names, reading))
        self._move_until(end_ns)

        if self._last_view is None or not self._camera.repeats_frame():
            self._last_view = self._look(end_ns - round(self.settings.lag_s * 1e9))
        image, truth = self._last_view
        samples.append(Frame(end_ns, end_ns, image))
        if truth:
            samples.append(replace(truth, stamp_ns=end_ns))
        return samples

    def _check_joints(self, names: tuple[str, ...]) -> None:
        if unknown := [name for name in names if name not in self.joint_names]:
            raise SelfsenseError(
                f"This robot has no joint {unknown[0]!r}. It has: {', '.join(self.joint_names)}."
            )

    def _targets(self, time_ns: int) -> Array:
        return np.array([np.interp(time_ns, *plan) for plan in self._plans])

    def _push(self, time_s: float) -> Array:
        """How far a hand holds each joint from its target: one way, then the other."""
        offsets = np.zeros(len(self.pose))
        if not self.alone and (push := self._pushes.at(time_s)):
            for name, (low, high) in self.ranges.items():
                reach = (high - low) * push.rng.uniform(0.1, 0.25) * push.rng.choice((-1, 1))
                offsets[self.joint_names.index(name)] = reach * math.sin(2 * math.pi * push.done)
        return offsets

    def _move_until(self, time_ns: int) -> None:
        step_s = (time_ns - self.time_ns) / 1e9
        target = self._targets(time_ns) + self._push((time_ns - START_NS) / 1e9)
        gap = np.clip(target, *self._stops) - self.pose
        change = gap * -math.expm1(-step_s / SERVO_TIME_CONSTANT_S)
        self.pose = self.pose + np.clip(change, -TOP_SPEED * step_s, TOP_SPEED * step_s)
        self.time_ns = time_ns
        self._history.append((time_ns, self.pose))

    def _pose_at(self, time_ns: int) -> Array:
        while len(self._history) > 2 and self._history[1][0] <= time_ns:
            self._history.popleft()
        (before_ns, before), (after_ns, after) = self._history[0], self._history[1]
        return before + (after - before) * max(time_ns - before_ns, 0) / max(
            after_ns - before_ns, 1
        )

    def _look(self, time_ns: int) -> tuple[Image, Truth | None]:
        time_s = (time_ns - START_NS) / 1e9
        picture = self.stage.picture(self._pose_at(time_ns), time_s, self.alone)
        image = self._camera.capture(picture, time_s)
        if self.settings.truth == "none":
            return image, None
        pictures, facts = self.stage.truth()
        for name, picture in pictures.items():
            if picture.ndim == 3:
                pictures[name] = self._camera.expose(picture, time_s)
        facts["arm_pushed"] = float(not self.alone and self._pushes.at(time_s) is not None)
        return image, Truth(time_ns, pictures, facts)
