"""A ball goes behind the body, and then does what a real ball would, or what none could."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.moves import Move, direct_path
from selfsense_ros.core.babbling.ranges import Limits
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Sample
from selfsense_ros.sim.body_stage import BodyStage
from selfsense_ros.sim.chance import ease, generator
from selfsense_ros.sim.figure import EYE_HEIGHT
from selfsense_ros.sim.robot import START_NS, SimulatedRobot, Truth
from selfsense_ros.sim.scenes import joint_ranges

type Samples = Iterator[Sample | Truth]

POSES, PLACES = 200, 240
HIDDEN_S = (0.4, 1.0)
RUN_UP_S, RUN_OUT_S = 0.5, 0.8
CLEAR, COVERED = -1.5, 1.05
"""How deep, in radii, a ball's centre is behind the body when all of it shows, or none."""
ROLL_IN_S = 1.2
ATTEMPTS = 5000


class Event(IntEnum):
    ROLLS_THROUGH = 0
    ROLLS_PAST_MOVING_BODY = 1
    STAYS = 2
    DOES_NOT_COME_OUT = 3
    IS_GONE = 4

    @property
    def impossible(self) -> bool:
        return self >= Event.DOES_NOT_COME_OUT


@dataclass(frozen=True)
class Shelf:
    middle: Array
    slope: float

    def ball_at(self, place: float) -> Array:
        """The places span a little more than the picture's width."""
        along = 0.65 * self.middle[0] * (1 - 2 * place / PLACES)
        return self.middle + along * np.array((0, math.cos(self.slope), math.sin(self.slope)))


@dataclass(frozen=True)
class Crossing:
    """A steady roll, in places along the shelf."""

    start: float
    speed: float
    seconds: float
    deepest_s: float


class Peekaboo:
    """Truths gain the facts `trial` and `event`."""

    def __init__(self, robot: SimulatedRobot, seed: int) -> None:
        if not isinstance(robot.stage, BodyStage):
            raise SelfsenseError("Peekaboo needs a body scene, such as nao5 or arm4.")
        self._robot, self._stage = robot, robot.stage
        self._rng = generator("peekaboo", seed)
        self._limits = Limits(joint_ranges(robot))
        self._columns = [robot.joint_names.index(name) for name in self._limits.names]
        self._turning = np.isin(self._limits.names, self._stage.figure.camera_joints)
        self._target = robot.pose[self._columns]
        self._poses = [self._random_pose(turn=False) for _ in range(POSES)]
        # A level shelf leads nowhere behind an arm that reaches in from the side; a ramp does.
        depth, _, height = self._stage.ball_places[0]
        shelves = [Shelf(np.array((depth, 0, height)), 0.0)] + [
            Shelf(np.array((depth, left * depth, EYE_HEIGHT - 0.1 * depth)), slope)
            for left in (0, 0.1, 0.2, 0.3)
            for slope in (-1.2, -0.9, 0.9, 1.2)
        ]
        depths = self._depths_behind(shelves)
        crossings = [
            sum(_crossing(profile, max(HIDDEN_S)) is not None for profile in along_shelf)
            for along_shelf in depths
        ]
        best = 0 if crossings[0] >= max(crossings) / 4 else int(np.argmax(crossings))
        self._shelf, self._depths = shelves[best], depths[best]
        self._stage.place_shelf(self._shelf.middle, self._shelf.slope)

    def trials(self, rounds: int) -> Samples:
        """Each round holds every event once, in random order."""
        self._stage.ball_path = lambda _: None
        for _ in range(6):
            yield from self._move(self._random_pose(turn=True))
        events = [event for _ in range(rounds) for event in self._rng.permutation(len(Event))]
        for number, event in enumerate(map(Event, events)):
            for sample in self._trial(event):
                if isinstance(sample, Truth):
                    yield replace(sample, facts=sample.facts | {"trial": number, "event": event})
                else:
                    yield sample

    def _trial(self, event: Event) -> Samples:
        if event in (Event.STAYS, Event.IS_GONE):
            yield from self._cover_and_lift(event.impossible)
        elif event is Event.ROLLS_PAST_MOVING_BODY:
            yield from self._roll_while_moving()
        else:
            pose, crossing = self._choose_crossing()
            yield from self._move(pose)
            yield from self._wait(0.3)
            until_s = crossing.deepest_s if event.impossible else math.inf
            self._roll(lambda time_s: crossing.start + crossing.speed * time_s, until_s)
            yield from self._wait(crossing.seconds)
        self._stage.ball_path = lambda _: None
        yield from self._wait(0.5)

    def _cover_and_lift(self, remove: bool) -> Samples:
        """The ball rolls in and stops, or is simply put there."""
        run = int(self._rng.choice((-12, 0, 0, 12)))
        path = np.arange(min(run, 0), max(run, 0) + 1)
        hidings = np.argwhere(self._depths[:, 12:-12] > COVERED) + np.array([0, 12])
        for covering, place in self._rng.permutation(hidings):  # noqa: B007
            if (clear := (self._depths[:, place + path] < CLEAR).all(axis=1)).any():
                break
        else:
            raise SelfsenseError("This body can't hide the ball; choose another seed.")
        lifted = self._rng.choice(np.flatnonzero(clear))
        yield from self._move(self._poses[lifted])
        self._roll(lambda time_s: place + run * (1 - ease(time_s / ROLL_IN_S)))
        yield from self._wait(ROLL_IN_S + self._rng.uniform(1, 2))
        yield from self._move(self._poses[covering])
        yield from self._wait(0.5)
        if remove:
            self._stage.ball_path = lambda _: None
        yield from self._wait(0.3)
        yield from self._move(self._poses[lifted])
        yield from self._wait(RUN_OUT_S)

    def _roll_while_moving(self) -> Samples:
        seconds = self._rng.uniform(3, 5)
        seen = np.flatnonzero(np.isfinite(self._depths[0]))
        start, end = self._rng.permutation(seen[[0, -1]])
        self._roll(lambda time_s: start + (end - start) * time_s / seconds, seconds)
        end_s = self._now_s + seconds
        while self._now_s < end_s:
            yield from self._move(self._random_pose(turn=True))

    def _choose_crossing(self) -> tuple[Array, Crossing]:
        for _ in range(ATTEMPTS):
            pose, backwards = self._rng.integers(POSES), self._rng.random() < 0.5
            depths = self._depths[pose, ::-1] if backwards else self._depths[pose]
            if crossing := _crossing(depths, self._rng.uniform(*HIDDEN_S)):
                if backwards:
                    crossing = replace(
                        crossing, start=PLACES - 1 - crossing.start, speed=-crossing.speed
                    )
                return self._poses[pose], crossing
        raise SelfsenseError("No ball can roll past this body; choose another seed.")

    def _roll(self, place_at: Callable[[float], float], until_s: float = math.inf) -> None:
        began_s, shelf = self._now_s, self._shelf

        def path(time_s: float) -> Array | None:
            elapsed_s = time_s - began_s
            return shelf.ball_at(place_at(elapsed_s)) if 0 <= elapsed_s < until_s else None

        self._stage.ball_path = path

    def _depths_behind(self, shelves: Sequence[Shelf]) -> Array:
        """(shelves, poses, places), in ball radii: negative beside the body, NaN out of view."""
        full_pose = self._stage.home.copy()
        frame_height, width = self._stage.silhouette(full_pose).shape
        balls = [[shelf.ball_at(place) for place in range(PLACES)] for shelf in shelves]
        x, y, radius = np.moveaxis(np.apply_along_axis(self._stage.project, 2, balls), 2, 0)
        in_view = np.min((x, y, width - x, frame_height - y), axis=0) > 1.3 * radius
        pixels = (y * in_view).astype(int), (x * in_view).astype(int)
        depths = []
        for pose in self._poses:
            full_pose[self._columns] = pose
            body = self._stage.silhouette(full_pose).astype(np.uint8)
            inside, outside = (cv2.distanceTransform(m, cv2.DIST_L2, 3) for m in (body, 1 - body))
            depths.append(np.where(in_view, (inside - outside)[pixels] / radius, np.nan))
        return np.stack(depths, axis=1)

    def _random_pose(self, turn: bool) -> Array:
        pose = self._rng.uniform(self._limits.low, self._limits.high)
        return pose if turn else np.where(self._turning, self._limits.posture, pose)

    def _move(self, pose: Array) -> Samples:
        move = Move(direct_path(self._target, pose, self._limits, longest_s=5))
        command = Command(0, self._robot.time_ns, self._limits.names, move.times_s, move.positions)
        self._robot.command(command)
        self._target = pose
        yield command
        yield from self._wait(move.duration_s)

    def _wait(self, seconds: float) -> Samples:
        end_s = self._now_s + seconds
        while self._now_s < end_s:
            yield from self._robot.advance()

    @property
    def _now_s(self) -> float:
        return (self._robot.time_ns - START_NS) / 1e9


def _crossing(depths: Array, hidden_s: float) -> Crossing | None:
    """A roll that the body hides entirely, if there is room for it in plain view on both sides."""
    if not (depths > COVERED).any():
        return None
    deepest = np.nanargmax(depths)
    clear = np.flatnonzero(depths < CLEAR)
    before, after = clear[clear < deepest], clear[clear > deepest]
    if not (before.size and after.size):
        return None
    speed = np.sum(depths[before[-1] : after[0]] > 0) / hidden_s
    start, end = before[-1] - RUN_UP_S * speed, after[0] + RUN_OUT_S * speed
    needed = np.r_[round(start) : before[-1], after[0] : round((after[0] + end) / 2)]
    if not np.isin(needed, clear).all():
        return None
    return Crossing(start, speed, (end - start) / speed, (deepest - start) / speed)
