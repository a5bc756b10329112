"""What the arm does in a take: babble, or pick, carry and push cubes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cells.station import CUBE_M, Station, clearance
from cells.viewpoint import Viewpoint
from selfsense_ros.core.arrays import Array
from selfsense_ros.sim.chance import ease

STEP_S = 0.05
JOINT_SPEED, HEAD_SPEED, TOOL_SPEED = 0.7, 0.25, 0.25
ARM_MARGIN, WRIST_MARGIN = 0.08, 0.45
"""How far babbling goes beyond the poses that work needs, in radians."""
BASE_RADIUS_M, OVERREACH_M, CLEARANCE_M = 0.25, 0.14, CUBE_M + 0.015
HOVER = np.array((0, 0, 0.14, 0))
PUSH_M, FINGERS_M = 0.1, 0.015


@dataclass(frozen=True)
class Handling:
    """A spell in which a cube moves with the gripper."""

    cube: int
    start_s: float
    end_s: float
    offset: Array
    """From the grip to the cube."""
    rest: Array
    """Where it is left."""


@dataclass(frozen=True)
class Motion:
    poses: Array
    """One every `STEP_S`."""
    handlings: list[Handling] = field(default_factory=list)


def glide(start: Array, end: Array, seconds: float) -> Array:
    steps = math.ceil(seconds / STEP_S)
    return start + np.outer([ease((step + 1) / steps) for step in range(steps)], end - start)


def random_moves(
    start: Array,
    ranges: Array,
    speed: float,
    seconds: float,
    rng: np.random.Generator,
    allowed: Callable[[Array], bool] = lambda _: True,
) -> Array:
    """Smooth moves between random poses, with short pauses."""
    poses = [start]
    while len(poses) * STEP_S < seconds:
        target = rng.uniform(*ranges)
        length_s = max(np.abs(target - poses[-1]).max() / speed, 0.6) * rng.uniform(0.8, 1.3)
        path = glide(poses[-1], target, length_s)
        if all(map(allowed, path[::-3])):
            poses += [*path, *[target] * rng.integers(1, 10)]
    return np.array(poses)


def babble(station: Station, view: Viewpoint, seconds: float, rng: np.random.Generator) -> Motion:
    kinematics = station.kinematics
    arm = kinematics.arm
    margins = np.r_[[ARM_MARGIN] * (len(arm.home) - 3), [WRIST_MARGIN] * 3]
    joints = station.extremes[:, :-1]
    ranges = np.clip((joints.min(0) - margins, joints.max(0) + margins), *kinematics.limits)
    ranges = np.c_[ranges, sorted((arm.gripper.open, arm.gripper.closed))]

    def safe(pose: Array) -> bool:
        points = kinematics.surface(pose)
        radii = np.hypot(points[:, 0], points[:, 1])
        return (
            points[radii > BASE_RADIUS_M, 2].min(initial=1) > CLEARANCE_M
            and radii.max() < arm.reach[1] + OVERREACH_M
            and math.hypot(*kinematics.grip(pose)[:2]) > BASE_RADIUS_M + FINGERS_M
            and view.sees(points)
        )

    return Motion(random_moves(station.home, ranges, JOINT_SPEED, seconds, rng, safe))


def work(station: Station, _: Viewpoint, seconds: float, rng: np.random.Generator) -> Motion:
    """Two cubes are carried for each that is pushed."""
    program = _Program(station, rng)
    pushes = 0
    while program.time_s < seconds:
        cubes = rng.permutation(len(program.cubes)).tolist()
        if len(program.handlings) > 3 * pushes and any(map(program.push, cubes)):
            pushes += 1
        else:
            program.carry(cubes[0])
    return Motion(np.array(program.poses), program.handlings)


class _Program:
    def __init__(self, station: Station, rng: np.random.Generator) -> None:
        self._station, self._rng = station, rng
        self._gripper = station.kinematics.arm.gripper
        self._grip = station.middle
        self.cubes = list(station.cubes)
        self.poses = [station.home] * round(1 / STEP_S)
        self.handlings: list[Handling] = []

    @property
    def time_s(self) -> float:
        return len(self.poses) * STEP_S

    def carry(self, cube: int) -> None:
        start, end = self.cubes[cube], self._station.free_place(self._rng, self.cubes)
        self._move(start + HOVER, start)
        self._fingers(self._gripper.holding)
        self._handle(cube, end, start + HOVER, end + HOVER * self._rng.uniform(1, 1.8), end)
        self._fingers(self._gripper.open)
        self._move(end + HOVER)

    def push(self, cube: int) -> bool:
        """With closed fingers, square to a face; False if every way is blocked."""
        start = self.cubes[cube]
        others = self.cubes[:cube] + self.cubes[cube + 1 :]
        angles = start[3] + np.arange(4) * math.pi / 2
        ways = np.c_[np.cos(angles), np.sin(angles), np.zeros((4, 2))]
        for way in self._rng.permutation(ways):
            contact = start - way * (CUBE_M / 2 + FINGERS_M)
            behind, end = contact - way * CUBE_M / 2, start + way * PUSH_M
            inward = way[:2] @ (self._station.middle - start)[:2] > 0
            if inward and min(clearance(at, others) for at in (behind, end)) > 2 * CUBE_M:
                self._move(behind + HOVER)
                self._fingers(self._gripper.closed)
                self._move(behind, contact)
                self._handle(cube, end, contact + way * PUSH_M, speed=TOOL_SPEED / 4)
                self._move(self._grip - way * FINGERS_M + HOVER)
                self._fingers(self._gripper.open)
                return True
        return False

    def _handle(self, cube: int, rest: Array, *grips: Array, speed: float = TOOL_SPEED) -> None:
        offset = self.cubes[cube] - self._grip
        self._settle()
        start_s = self.time_s
        self._move(*grips, speed=speed)
        self._settle()
        self.handlings.append(Handling(cube, start_s, self.time_s, offset, rest))
        self.cubes[cube] = rest

    def _move(self, *grips: Array, speed: float = TOOL_SPEED) -> None:
        for grip in grips:
            seconds = 0.25 + math.dist(grip[:3], self._grip[:3]) / speed
            for step in glide(self._grip, grip, seconds):
                self.poses.append(self._station.kinematics.solve(step, self.poses[-1]))
            self._grip = grip

    def _fingers(self, position: float) -> None:
        self.poses += list(glide(self.poses[-1], np.r_[self.poses[-1][:-1], position], 0.4))

    def _settle(self) -> None:
        """Long enough for the servos to catch up."""
        self.poses += [self.poses[-1]] * 3
