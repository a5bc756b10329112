"""What happens in each take, and the simulated robot that plays it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cells.cell import Cell, Layout, lay_out
from cells.motions import HEAD_SPEED, STEP_S, Motion, babble, random_moves, work
from cells.room import lamp
from cells.stage import CellStage
from cells.viewpoint import HEAD, HEIGHT, WIDTH
from cells.visitors import CreepingBox, Follower, StillPerson, Visitor
from selfsense_ros.core.streams.samples import Command
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.robot import SimulatedRobot
from selfsense_ros.sim.settings import SceneSettings


@dataclass(frozen=True)
class Script:
    motion: Callable[..., Motion]
    seconds: float
    fps: float = 10
    station: int = 0
    visitor: Callable[[Layout], Visitor] | None = None
    other_lamp: bool = False


BASIC = {"babble": Script(babble, 120), "work": Script(work, 30)}
SCRIPTS = BASIC | {
    "station2_babble": Script(babble, 120, station=1),
    "station2_work": Script(work, 30, station=1),
    "person_still": Script(work, 72, fps=5, visitor=StillPerson),
    "follower": Script(work, 25, visitor=Follower),
    "follower_same_colours": Script(work, 25, visitor=partial(Follower, same_colours=True)),
    "creeping_box": Script(work, 20, visitor=CreepingBox),
    "lamp": Script(work, 20, other_lamp=True),
}


def take_names(cell: Cell) -> list[str]:
    return list(SCRIPTS if cell.extended else BASIC)


def perform(cell: Cell, take: str) -> SimulatedRobot:
    """The robot at the start of a take, with all of its movements commanded."""
    script, number, layout = SCRIPTS[take], list(SCRIPTS).index(take), lay_out(cell)
    rng = generator("motion", cell.seed, number)
    motion = script.motion(layout.stations[script.station], layout.view, script.seconds, rng)
    steps = round(script.seconds / STEP_S)
    names, poses = layout.kinematics.names, motion.poses[:steps]
    if cell.head:
        ranges = np.transpose(list(HEAD.values()))
        head = random_moves(np.zeros(len(HEAD)), ranges, HEAD_SPEED, script.seconds, rng)
        names, poses = (*names, *HEAD), np.c_[poses, head[:steps]]

    light = lamp(generator("lamp", cell.seed, script.other_lamp), script.other_lamp)
    visitor = script.visitor(layout) if script.visitor else None
    stage = CellStage(layout, script.station, names, poses[0], motion.handlings, light, visitor)
    camera = generator("sensor", cell.seed)
    settings = SceneSettings(
        take=number,
        truth="all",
        width=WIDTH,
        height=HEIGHT,
        fps=script.fps,
        lag_s=camera.uniform(0.03, 0.1),
        noise=camera.uniform(1.5, 3.5),
    )
    robot = SimulatedRobot(stage, cell.seed, settings)
    robot.command(Command(0, 0, names, np.arange(steps) * STEP_S, poses))
    return robot
