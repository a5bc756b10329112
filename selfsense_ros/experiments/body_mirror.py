"""The whole body's mirror test and touch, with the real babbler driving a built-in robot."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.babbling.babbler import STILL_S, Babbler
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.mirror.body.mirror_test import BodyMirrorTest
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.mirror.settings import BodyMirrorSettings
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.sim.mirror.stage import MirrorStage
from selfsense_ros.sim.scenes import joint_ranges, open_scene
from selfsense_ros.sim.settings import SceneSettings


class MirrorSession:
    def __init__(self, scene: str, seed: int, **settings: Any) -> None:
        self.robot = open_scene(scene, seed, SceneSettings(**settings))
        self.stage = cast(MirrorStage, self.robot.stage)
        names = tuple(self.robot.ranges)
        left, right = names[: len(names) // 2], names[len(names) // 2 :]
        arms = {} if scene == "mirror-arm" else {"left_arm": left, "right_arm": right}
        self.test = BodyMirrorTest(BodyMirrorSettings.model_validate(arms))
        self.commands: list[Command] = []
        self.at_touch: Image | None = None
        self.see: Callable[[Frame], Frame] = lambda frame: frame
        """May put other pictures in place of the camera's."""
        babbling = BabblingSettings(strategy="gestures", seed=seed + 1)
        self.babbler = Babbler(joint_ranges(self.robot), babbling)
        list(self.run(2 * STILL_S))
        self.babbler.start(self.robot.time_ns)
        self._started_ns = self.robot.time_ns

    @property
    def elapsed_s(self) -> float:
        """Since the babbler was started."""
        return (self.robot.time_ns - self._started_ns) / SECOND_NS

    def change(self, **changes: Any) -> None:
        self.stage.settings = self.stage.settings.model_copy(update=changes)

    def run(self, seconds: float) -> Iterator[Recognition]:
        for _ in range(round(seconds * self.robot.settings.fps)):
            yield from self._step()

    def until(self, done: Callable[[Recognition], bool], seconds: float = 30.0) -> Recognition:
        """The first conclusion that is `done`, or else the last."""
        return next(filter(done, self.run(seconds)), None) or self.test.conclusion

    def touch(self) -> float | None:
        """How far the hand ends from the mark, in metres, or None if it does not reach."""
        reach, gap_m = self.test.touch(self.robot.ranges), None
        while not reach.finished:
            if pose := reach.take_request():
                self.babbler.request(tuple(pose), np.array(list(pose.values())))
            self._step()
            if reach.state == "touching" and gap_m is None:
                self.at_touch = reach.frame.image
                gap_m = float(self.stage.gaps_m(self.robot.pose[None])[0])
        return gap_m

    def _step(self) -> list[Recognition]:
        results = []
        for sample in self.robot.advance():
            if isinstance(sample, Frame):
                results += self.test.add(self.see(sample))
            elif isinstance(sample, JointSample):
                self.test.add(sample)
                self.babbler.add(sample)
        if command := self.babbler.tick(self.robot.time_ns):
            self.robot.command(command)
            self.commands.append(command)
        return results
