"""The second stage: pairs each frame with the joints and says what it should show."""

import math
from collections import Counter
from itertools import compress

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.methods import learned_poses, open_predictor
from selfsense_ros.core.body.prediction.disturbance import DisturbanceDetector
from selfsense_ros.core.body.prediction.freeze import FROZEN, FreezeDetector
from selfsense_ros.core.body.prediction.lag_tracker import LagTracker
from selfsense_ros.core.body.results import Commanded, MotionGrid, Prediction
from selfsense_ros.core.body.settings import CommandSettings, PairingSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.command_history import CommandHistory
from selfsense_ros.core.streams.health import Faults
from selfsense_ros.core.streams.joint_history import JointHistory
from selfsense_ros.core.streams.joint_track import short_way
from selfsense_ros.core.streams.pairing import Paired, Pairing
from selfsense_ros.core.streams.samples import Command, JointSample, Setpoint
from selfsense_ros.core.streams.servos import AGES_S
from selfsense_ros.core.streams.setpoint_history import SetpointHistory
from selfsense_ros.core.streams.units import radians_of

GAP = "no earlier frame to compare with"
FAR_POSE = "the pose is far from all that was learned"


class ForwardModel:
    def __init__(
        self,
        model: Model,
        settings: PairingSettings = PairingSettings(),
        commands: CommandSettings = CommandSettings(),
    ) -> None:
        self._predictor = open_predictor(model)
        self._faults = Faults()
        self._radians = radians_of(learned_poses(model))
        self.joints = JointHistory(model.joint_names, self._faults, self._radians)
        self._pairing: Pairing[MotionGrid] = Pairing(
            self.joints, to_ns(settings.joint_wait_s), self._faults
        )
        self._lag = LagTracker(self._predictor, to_ns(model.lag_s))
        self._commands = CommandHistory(model.joint_names, self._faults, commands.topic_only)
        self._setpoints = SetpointHistory(model.joint_names)
        self._disturbance = DisturbanceDetector(len(model.joint_names))
        self._freeze = FreezeDetector(self._predictor, self._radians)
        self._failed = ""
        """The input to blame if the latest frame has no pose."""
        self._epoch = 0
        self._learned_lag_s = model.lag_s
        self._latest: Prediction | None = None
        self._counts: Counter[str] = Counter()

    def add(self, sample: JointSample | Command | MotionGrid) -> None:
        if isinstance(sample, JointSample):
            self.joints.add(sample)
        elif isinstance(sample, MotionGrid):
            self._pairing.add(sample, sample.stamp_ns if sample.stamped else 0, sample.received_ns)
        elif isinstance(sample, Setpoint):
            self._setpoints.add(sample)
        else:
            self._commands.add(sample)

    def take_ready(self, now_ns: int) -> list[Prediction]:
        """A prediction for each grid whose joints are in or whose wait is over, in order."""
        return self._take(now_ns)

    def flush(self) -> list[Prediction]:
        """Predictions for all the grids that are left, without waiting."""
        return self._take(None)

    def health(self) -> dict[str, str]:
        """Counts, the lag, and warnings under keys that start with `warning`."""
        health = {
            "lag": f"{self._lag.lag_ns / SECOND_NS:.3f} s",
            "lag when learned": f"{self._learned_lag_s:.3f} s",
            "joint states": str(self.joints.message_count),
            "commands": str(
                self._commands.count + self._setpoints.count or "none; measured movement stands in"
            ),
            **{name: str(count) for name, count in self._counts.items()},
            **self._faults.health(),
        }
        if self._latest is not None and self._latest.expected is None:
            health[f"warning: {self._failed}"] = self._latest.reason
        return health

    def _take(self, now_ns: int | None) -> list[Prediction]:
        predictions = []
        while (paired := self._pairing.take(self._lag.lag_ns, now_ns)) is not None:
            if paired.epoch != self._epoch:
                self._commands.clear()
            if paired.epoch != self._epoch or not paired.item.interval_s:
                self._lag.restart()
            self._epoch = paired.epoch
            self._latest = self._predict(paired)
            self._counts["frames not judged"] += not self._latest.known
            predictions.append(self._latest)
        return predictions

    def _predict(self, paired: Paired[MotionGrid]) -> Prediction:
        grid, lag_ns = paired.item, self._lag.lag_ns
        if grid.blind:
            return self._without_pose(grid, "camera", grid.blind)
        end_ns = paired.time_ns - lag_ns
        start_ns = end_ns - to_ns(grid.interval_s)
        if grid.repeated:
            end_ns = start_ns
        (pose,), (movement,) = paired.timeline.movements(np.array([start_ns]), np.array([end_ns]))
        is_stale = math.isnan(movement.dot(movement))
        if is_stale and np.isnan(pose).any():
            return self._without_pose(grid, "joints", self._absence(pose))
        if self._freeze.step(grid, pose, paired.timeline.continuous):
            self._lag.restart()
            return self._without_pose(grid, "camera", FROZEN)
        reason = "" if grid.interval_s else GAP
        if is_stale:
            reason, movement = self._absence(movement), np.zeros_like(pose)
        expected = self._predictor.expect(pose, movement)
        commanded = Commanded.UNKNOWN
        if grid.repeated and self._latest is not None:
            commanded = self._latest.commanded
        elif not reason:
            commanded = self._commanded(paired, end_ns, pose, movement)
            self._lag.observe(paired, expected.grid)
        if not reason and expected.uncertainty > 1:
            reason = FAR_POSE
        return Prediction(
            grid.stamp_ns,
            not reason,
            reason,
            lag_ns / SECOND_NS,
            pose,
            movement,
            commanded,
            expected,
        )

    def _without_pose(self, grid: MotionGrid, failed: str, reason: str) -> Prediction:
        self._failed = failed
        nothing, lag_s = np.empty(0), self._lag.lag_ns / SECOND_NS
        return Prediction(
            grid.stamp_ns, False, reason, lag_s, nothing, nothing, Commanded.UNKNOWN, None
        )

    def _commanded(
        self, paired: Paired[MotionGrid], time_ns: int, pose: Array, movement: Array
    ) -> Commanded:
        timeline, radians, detector = paired.timeline, self._radians, self._disturbance
        targets = self._commands.targets(timeline, time_ns, AGES_S)
        targets = self._setpoints.override(targets, time_ns, AGES_S)
        if targets is None:
            detector.release()
            return Commanded.UNKNOWN
        errors = short_way(targets - pose, timeline.continuous) / radians
        verdict = detector.step(errors, movement / radians, paired.item.interval_s)
        if verdict is Commanded.NO and self._commands.are_on_path(
            detector.suspects, timeline, time_ns, radians
        ):
            return Commanded.YES
        return verdict

    def _absence(self, values: Array) -> str:
        if missing := self.joints.missing():
            return f"missing joints: {', '.join(missing)}"
        disputed = any(source.distrusted_until_ns is not None for source in self.joints.sources)
        names = ", ".join(compress(self.joints.names, np.isnan(values)))
        return (
            f"conflicting publishers of joints: {names}" if disputed else f"stale joints: {names}"
        )
