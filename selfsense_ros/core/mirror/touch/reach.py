"""Learns where each hand appears in the mirror, then brings the better one to a mark.

It only asks for poses, which the babbler carries out. At each pose it turns the arm's last
joint: what changes in the picture is the hand.
"""

from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.mirror.body.following import clear_of_edge, label_limbs
from selfsense_ros.core.mirror.body.gestures import differing, joints_moved
from selfsense_ros.core.mirror.settings import TouchSettings
from selfsense_ros.core.mirror.synchronizer import PosedFrame
from selfsense_ros.core.mirror.touch.kinematics import Kinematics, fit_kinematics

SIGHTINGS_PER_HINGE, LEAST_SEEN = 8, 0.5
LEAST_PIXELS = 6
CANDIDATES = 20_000
OVERDRAWN = 0.15
"""Poses are drawn this share beyond each range and clipped, since a touch is often at a limit."""
SLACK = np.array([1.0, 1.3])
"""In hand sizes, beside the mark and before it. Its depth is only assumed."""
ARRIVED = 0.2
"""Of a joint's range."""
SETTLE_S, TOUCH_S, PATIENCE_S = 0.5, 2.5, 3.5
LONGEST_S = 30.0
"""For one pose."""

type Pose = dict[str, float]
type Steps = Generator[tuple[Pose, float], PosedFrame, None]
"""Yields a pose and how long to stay, and is sent the frame at the end of that."""


@dataclass(frozen=True)
class Plan:
    pose: Pose
    misses: Array
    """How far the hand ends beside the mark and before it, in arm lengths."""


class Arm:
    def __init__(
        self,
        joints: Sequence[str],
        ranges: Mapping[str, tuple[float, float]],
        all_names: Sequence[str],
    ) -> None:
        self.ranges = {n: ranges[n] for n in joints if n in ranges and ranges[n][0] < ranges[n][1]}
        if joints[-1] not in self.ranges or len(self.ranges) < 3:
            raise SelfsenseError(
                f"The babbler needs ranges for {joints[-1]} and for two more joints of that arm."
            )
        self.columns = [all_names.index(name) for name in self.ranges]
        self._low, self._high = np.transpose(list(self.ranges.values()))
        self._middle = (self._low + self._high) / 2
        self.kinematics: Kinematics | None = None

    def pose(self, positions: Array) -> Pose:
        return dict(zip(self.ranges, positions.tolist(), strict=True))

    def explore(self) -> Steps:
        angles, pixels = [], []
        poses = self._draw(SIGHTINGS_PER_HINGE * (len(self.ranges) - 1))
        wrist = [self._low[-1], self._high[-1]]
        for positions in poses:
            before = yield self.pose(np.r_[positions[:-1], wrist[0]]), SETTLE_S
            after = yield self.pose(np.r_[positions[:-1], wrist[1]]), SETTLE_S
            wrist.reverse()
            hand = _largest_patch(clear_of_edge(differing(after.image, before.image) > 0))
            if len(hand) >= LEAST_PIXELS:
                angles.append((after.pose[self.columns] - self._middle)[:-1])
                pixels.append(hand.mean(axis=0)[::-1])
        if len(pixels) >= LEAST_SEEN * len(poses):
            size = np.array(after.image.shape[1::-1])
            self.kinematics = fit_kinematics(np.array(angles), np.array(pixels), size)

    def plan(self, mark: Array, trunk_depth: float) -> Plan | None:
        """A mark's depth is unknown, so it is taken to lie `trunk_depth` before the shoulder."""
        if self.kinematics is None:
            return None
        poses = self._draw(CANDIDATES)
        poses[:, -1] = self._middle[-1]
        points = self.kinematics.hand((poses - self._middle)[:, :-1])
        hands = self.kinematics.from_shoulder(points)
        length = np.linalg.norm(hands, axis=1).max()
        aside = np.linalg.norm(self.kinematics.pixels(points) - mark, axis=1) / length
        misses = np.c_[aside, np.abs(hands[:, 2] / length + trunk_depth)]
        best = np.argmin(np.linalg.norm(misses, axis=1))
        return Plan(self.pose(poses[best]), misses[best])

    def _draw(self, count: int) -> Array:
        shares = (
            scipy.stats.qmc.Halton(len(self.ranges), seed=0).random(count) * (1 + 2 * OVERDRAWN)
            - OVERDRAWN
        )
        return np.clip(self._low + shares * (self._high - self._low), self._low, self._high)


def _largest_patch(mask: Array) -> Array:
    labels = label_limbs(mask)
    return np.argwhere(mask & (labels == np.bincount(labels[mask], minlength=1).argmax()))


class Reach:
    """`state` is `exploring`, `reaching`, `touching`, `returning`, then `done` or `failed`."""

    def __init__(
        self,
        arms: Sequence[Arm],
        mark: Array,
        frame: PosedFrame,
        noise: float,
        settings: TouchSettings,
    ) -> None:
        self.state, self.reason = "exploring", "I am learning where my hands appear."
        self._arms, self._noise, self._settings = arms, noise, settings
        self.frame = frame
        """The latest."""
        self._request: Pose | None = None
        self._asked_s = self._moved_s = frame.time_s
        self._steps = self._run(mark, frame)
        self._ask(next(self._steps), frame)

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")

    def take_request(self) -> Pose | None:
        """The pose to ask the babbler for. Each is given once."""
        request, self._request = self._request, None
        return request

    def give_up(self, reason: str) -> None:
        if not self.finished:
            self.state, self.reason, self._request = "failed", reason, None

    def add(self, frame: PosedFrame) -> None:
        if joints_moved(frame, self.frame, self._noise):
            self._moved_s = frame.time_s
        self.frame, still_s = frame, frame.time_s - self._moved_s
        if still_s >= self._stay_s and self._has_arrived(frame):
            with suppress(StopIteration):
                self._ask(self._steps.send(frame), frame)
        elif still_s > PATIENCE_S or frame.time_s - self._asked_s > LONGEST_S:
            self.give_up("My arm did not go where I asked: is the babbler started?")

    def _ask(self, step: tuple[Pose, float], frame: PosedFrame) -> None:
        self._goal, self._stay_s = step
        self._request = self._goal
        self._asked_s = self._moved_s = frame.time_s

    def _has_arrived(self, frame: PosedFrame) -> bool:
        return all(
            abs(frame.pose[column] - self._goal[name]) <= ARRIVED * (high - low)
            for arm in self._arms
            for column, (name, (low, high)) in zip(arm.columns, arm.ranges.items(), strict=True)
            if name in self._goal
        )

    def _run(self, mark: Array, frame: PosedFrame) -> Steps:
        """Arms take turns, and each goes back to where it was, so that they never meet."""
        home = {n: q for arm in self._arms for n, q in arm.pose(frame.pose[arm.columns]).items()}
        yield home, SETTLE_S
        for arm in self._arms:
            if arm.kinematics is None:
                yield from arm.explore()
                yield home, SETTLE_S
        plans = [plan for arm in self._arms if (plan := arm.plan(mark, self._settings.trunk_depth))]
        if not plans:
            return self.give_up("I could not see my hands in the mirror.")
        plan = min(plans, key=lambda each: np.hypot(*each.misses))
        if (plan.misses > self._settings.hand_size * SLACK).any():
            return self.give_up("The mark is out of my reach within the babbler's ranges.")
        self.state, self.reason = "reaching", "I am bringing my hand to the mark."
        yield plan.pose, SETTLE_S
        self.state, self.reason = "touching", "My hand is over the mark."
        yield plan.pose, TOUCH_S
        self.state, self.reason = "returning", "I have brought my hand to the mark."
        yield home, SETTLE_S
        self.state = "done"
        return None
