"""The second stage: pairs each frame with the joints and says what it should show."""

import math
from collections import Counter
from itertools import compress

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.intent import IntentJudge
from selfsense_ros.core.body.lag_tracker import LagTracker
from selfsense_ros.core.body.methods import open_predictor
from selfsense_ros.core.body.results import Commanded, MotionGrid, Prediction
from selfsense_ros.core.body.settings import PairingSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.clock import SECOND_NS, to_ns
from selfsense_ros.core.streams.command_history import CommandHistory
from selfsense_ros.core.streams.health import Faults
from selfsense_ros.core.streams.joint_history import JointHistory
from selfsense_ros.core.streams.pairing import Paired, Pairing
from selfsense_ros.core.streams.samples import Command, JointSample
from selfsense_ros.core.streams.servos import AGES_S
from selfsense_ros.core.streams.track import short_way

GAP = "no earlier frame to compare with"
FAR_POSE = "the pose is far from all that was learned"


class ForwardModel:
    def __init__(self, model: Model, settings: PairingSettings = PairingSettings()) -> None:
        self._predictor = open_predictor(model)
        self._faults = Faults()
        self.joints = JointHistory(model.joint_names, self._faults)
        self._pairing: Pairing[MotionGrid] = Pairing(
            self.joints, to_ns(settings.joint_wait_s), self._faults
        )
        self._lag = LagTracker(self._predictor, to_ns(model.lag_s))
        self._commands = CommandHistory(model.joint_names, self._faults)
        self._intent = IntentJudge(len(model.joint_names))
        self._epoch = 0
        self._learned_lag_s = model.lag_s
        self._latest: Prediction | None = None
        self._counts: Counter[str] = Counter()

    def add(self, sample: JointSample | Command | MotionGrid) -> None:
        if isinstance(sample, JointSample):
            self.joints.add(sample)
        elif isinstance(sample, MotionGrid):
            self._pairing.add(sample, sample.stamp_ns if sample.stamped else 0, sample.received_ns)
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
            "commands": str(self._commands.count or "none; measured movement stands in"),
            **{name: str(count) for name, count in self._counts.items()},
            **self._faults.health(),
        }
        if self._latest is not None and self._latest.expected is None:
            health["warning: joints"] = self._latest.reason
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
        lag_s = lag_ns / SECOND_NS
        end_ns = paired.time_ns - lag_ns
        start_ns = end_ns - to_ns(grid.interval_s)
        if grid.repeated:
            end_ns = start_ns
        (pose,), (movement,) = paired.timeline.movements(np.array([start_ns]), np.array([end_ns]))
        is_stale = math.isnan(movement.dot(movement))
        if is_stale and np.isnan(pose).any():
            nothing, reason = np.empty(0), self._absence(pose)
            return Prediction(
                grid.stamp_ns, False, reason, lag_s, nothing, nothing, Commanded.UNKNOWN, None
            )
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
            grid.stamp_ns, not reason, reason, lag_s, pose, movement, commanded, expected
        )

    def _commanded(
        self, paired: Paired[MotionGrid], time_ns: int, pose: Array, movement: Array
    ) -> Commanded:
        targets = self._commands.targets(paired.timeline, time_ns, AGES_S)
        if targets is None:
            return Commanded.UNKNOWN
        errors = short_way(targets - pose, paired.timeline.continuous)
        return self._intent.step(errors, movement, paired.item.interval_s)

    def _absence(self, values: Array) -> str:
        if missing := self.joints.missing():
            return f"missing joints: {', '.join(missing)}"
        disputed = any(source.distrusted_until_ns is not None for source in self.joints.sources)
        names = ", ".join(compress(self.joints.names, np.isnan(values)))
        return (
            f"conflicting publishers of joints: {names}" if disputed else f"stale joints: {names}"
        )
