"""The work cells. The tuning and report sets are fixed: tune on the first only."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cells.arms import IIWA, JACO, KINOVA3, PANDA, SAWYER, UR5E, Arm
from cells.kinematics import Kinematics
from cells.room import lab
from cells.station import Station
from cells.viewpoint import Viewpoint
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.room import Room

STATION_AZIMUTHS = (0.0, 1.1)


@dataclass(frozen=True)
class Cell:
    arm: Arm
    seed: int
    camera_azimuth: float
    """Around the base, from the first station."""
    head: bool = False
    extended: bool = False
    """It has a second station, and takes with visitors and another lamp."""

    @property
    def name(self) -> str:
        return f"{self.arm.folder}{'-head' * self.head}-{self.seed}"


TUNING = (
    Cell(PANDA, 1, 0.85, extended=True),
    Cell(JACO, 2, -1.2),
    Cell(SAWYER, 3, 0.6, head=True),
)
REPORT = (
    Cell(UR5E, 101, 1.0, extended=True),
    Cell(IIWA, 102, -0.8),
    Cell(KINOVA3, 103, 1.6),
    Cell(SAWYER, 104, -1.4),
    Cell(PANDA, 105, -0.45),
    Cell(UR5E, 106, -0.9, head=True),
)
CELLS = {cell.name: cell for cell in TUNING + REPORT}


@dataclass(frozen=True)
class Layout:
    """What all of a cell's takes share."""

    kinematics: Kinematics
    stations: list[Station]
    view: Viewpoint
    room: Room


@cache
def lay_out(cell: Cell) -> Layout:
    kinematics = Kinematics(cell.arm)
    stations = [
        Station(kinematics, azimuth, generator("cubes", cell.seed, index))
        for index, azimuth in enumerate(STATION_AZIMUTHS[: 1 + cell.extended])
    ]
    points = [kinematics.surface(pose) for station in stations for pose in station.extremes]
    points += [np.array(station.cubes)[:, :3] * (1, 1, 0) for station in stations]
    rng = generator("view", cell.seed)
    view = Viewpoint(np.vstack(points), cell.camera_azimuth, cell.head, rng)
    room = lab(stations, cell.camera_azimuth, generator("lab", cell.seed))
    return Layout(kinematics, stations, view, room)
