"""A robot in a room, with a ball on a shelf behind it and visitors passing by."""

import math
import re
from collections.abc import Callable
from functools import partial

import cv2
import mujoco
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.sim.chance import Occurrence, Occurrences, Wander, ease, generator
from selfsense_ros.sim.figure import EYE_HEIGHT, Figure
from selfsense_ros.sim.rendering import CAMERA, Renderer, numbers
from selfsense_ros.sim.room import Room, random_room
from selfsense_ros.sim.settings import SceneSettings
from selfsense_ros.sim.textures import Palette
from selfsense_ros.sim.visitors import CASTS, MATERIALS, OFFSTAGE, VISIT_LENGTH_S, Visitors

ROOM, BODY, VISITOR, BALL, CARRIED, TWIN = range(6)
BALL_COLOURS = ("0.9 0.12 0.1", "0.1 0.75 0.2", "1 0.8 0.05", "0.1 0.25 0.95", "0.9 0.15 0.8")
LOWEST_SHELF = 0.75
BALL_MOVE_PERIOD_S, BALL_MOVE_S = 10.0, 1.0
BALL_ARRIVAL_S = 4.0
SWAY_PERIOD_S = 2.5
SHOVE_LENGTH_S = 1.5


class BodyStage:
    def __init__(self, figure: Figure, seed: int, settings: SceneSettings, white: bool) -> None:
        self.figure = figure
        self.ranges = figure.ranges
        self._settings = settings
        take = (seed, settings.take)
        self._visits = Occurrences(
            "visit", take, settings.visitors, VISIT_LENGTH_S, settings.stay_s
        )
        self._shoves = Occurrences("shove", take, settings.robot_pushes, SHOVE_LENGTH_S)
        self._sway = Wander(generator("sway", *take), 3, SWAY_PERIOD_S)
        self._first_visitor = int(generator("cast", *take).integers(len(CASTS["any"])))
        turns = bool(set(figure.camera_joints) & set(settings.joints or figure.ranges))
        half_width = 0.48 * settings.width / settings.height
        self._visitors = Visitors(figure, np.array((half_width + 0.55 * turns, 0.48)))

        room = random_room(seed, white, settings.rearranged)
        mjcf = _world(figure, room, self._visitors, seed, settings)
        size = settings.width, settings.height
        self._renderer = Renderer(mjcf, size, room.textures, settings.shadows)
        self._model, self._data = self._renderer.model, self._renderer.data
        self._assign_groups()
        self._camera = self._model.camera(CAMERA)
        self._steady_camera = self._camera.quat.copy()
        self._steady_mount = self._model.body("mount").quat.copy()
        self._focal_px = settings.height / 2 / math.tan(math.radians(self._camera.fovy[0]) / 2)

        joints = [self._model.joint(index) for index in range(self._model.njnt)]
        own = [joint for joint in joints if not joint.name.startswith(("twin_", "walker_"))]
        if figure.tripod:
            own.sort(key=lambda joint: joint.name)
        self.limits = {joint.name: (joint.range[0], joint.range[1]) for joint in own}
        self.home = np.array([figure.home.get(name, 0.0) for name in self.limits])
        self._addresses = [joint.qposadr[0] for joint in own]

        self.ball_places = self._hiding_places(generator("ball", seed))
        """Two places on the shelf that the body often hides and often leaves in view."""
        self.place_shelf(self.ball_places[0])
        self.ball_path: Callable[[float], Array | None] = partial(
            _usual_ball_path, settings.ball, self.ball_places
        )
        """Where the ball is at each time, or None. Experiments put their own here."""
        self._facts: dict[str, float] = {}

    def picture(self, pose: Array, time_s: float, alone: bool = False) -> Image:
        visit, shove = (None if alone else each.at(time_s) for each in (self._visits, self._shoves))
        self._data.qpos[self._addresses] = pose
        self._shake_camera(time_s, shove)
        self._place_visitor(visit)
        ball, earlier_ball = self.ball_path(time_s), self.ball_path(time_s - 1 / self._settings.fps)
        self._data.mocap_pos[self._model.body("ball").mocapid] = OFFSTAGE if ball is None else ball
        self._renderer.update()
        self._facts = {
            "visiting": float(visit is not None),
            "robot_pushed": float(shove is not None),
            "ball_moving": float(not np.array_equal(ball, earlier_ball)),  # type: ignore[arg-type]
        }
        if ball is not None:
            self._facts |= zip(("ball_x", "ball_y", "ball_radius"), self.project(ball), strict=True)
        return self._renderer.picture()

    def truth(self) -> tuple[dict[str, Array], dict[str, float]]:
        seen = self._renderer.groups()
        pictures = {"body": _mask(seen == BODY)}
        if self._settings.truth == "all":
            twin = (seen == TWIN) & bool(self._facts["visiting"])
            pictures["visitor"] = _mask((seen == VISITOR) | twin)
            pictures["ball"] = _mask(self._renderer.groups(without=(BODY, CARRIED)) == BALL)
            pictures["behind"] = self._renderer.picture(without=(BODY, CARRIED))
        return pictures, self._facts

    def place_shelf(self, ball: Array, slope: float = 0.0) -> None:
        """Right under a ball's centre, rising to the left by an angle."""
        mocap = self._model.body("shelf").mocapid
        up = np.array((0, -math.sin(slope), math.cos(slope)))
        self._data.mocap_pos[mocap] = ball - up * (self.figure.ball_radius + 0.008)
        self._data.mocap_quat[mocap] = math.cos(slope / 2), math.sin(slope / 2), 0, 0

    def silhouette(self, pose: Array) -> Array:
        """bool (height, width): where the body is seen at a pose."""
        self._data.qpos[self._addresses] = pose
        self._renderer.update()
        return self._renderer.groups(without=(VISITOR, BALL, CARRIED, TWIN)) == BODY

    def project(self, ball: Array) -> tuple[float, float, float]:
        """A ball's column, row and radius in the latest picture."""
        camera = self._data.camera(CAMERA)
        right, up, back = (ball - camera.xpos) @ camera.xmat.reshape(3, 3)
        scale = self._focal_px / -back
        column, row = (self._settings.width - 1) / 2, (self._settings.height - 1) / 2
        return column + right * scale, row - up * scale, self.figure.ball_radius * scale

    def _assign_groups(self) -> None:
        named = {"robot": BODY, "ball": BALL, "carried": CARRIED, "twin": TWIN}
        named |= dict.fromkeys(CASTS["any"], VISITOR)
        groups = [ROOM]
        for index in range(1, self._model.nbody):
            body = self._model.body(index)
            groups.append(named.get(body.name, groups[body.parentid[0]]))
        self._model.geom_group[:] = np.take(groups, self._model.geom_bodyid)

    def _hiding_places(self, rng: np.random.Generator) -> Array:
        low, high = self.home.copy(), self.home.copy()
        for index, name in enumerate(self.limits):
            if name in self.ranges and name not in self.figure.camera_joints:
                low[index], high[index] = self.ranges[name]
        side = max(round(2 * self.figure.ball_radius / self.figure.shelf_depth * self._focal_px), 1)
        silhouettes = (self.silhouette(rng.uniform(low, high)) for _ in range(40))
        covers = np.array([cv2.blur(_mask(shape), (side, side)) for shape in silhouettes])
        merit = np.minimum((covers > 190).mean(0), 0.6 * (covers < 10).mean(0))

        camera = self._data.camera(CAMERA)
        height, width = merit.shape
        rows, columns = np.indices(merit.shape)
        rays = np.dstack((columns - width / 2, height / 2 - rows, 0 * rows - self._focal_px))
        rays = rays @ camera.xmat.reshape(3, 3).T
        places = camera.xpos + rays * (self.figure.shelf_depth - camera.xpos[0]) / rays[..., :1]
        central = (abs(columns / width - 0.5) < 0.3) & (abs(rows / height - 0.5) < 0.3)
        merit = np.where(central & (places[..., 2] > LOWEST_SHELF), merit, -1)
        row, column = divmod(int(merit.argmax()), merit.shape[1])
        other = np.where(abs(columns[row] - column) > 1.5 * side, merit[row], -1).argmax()
        return places[row, (column, other), :]

    def _shake_camera(self, time_s: float, shove: Occurrence | None) -> None:
        sway = self._sway(time_s) * self._settings.sway_px / self._focal_px
        self._camera.quat = _turned(self._steady_camera, sway)
        turn = np.zeros(3)
        if shove:
            angle = 2 * math.pi * shove.done
            reach = shove.rng.uniform(0.03, 0.06) * shove.rng.choice((-1, 1))
            turn = reach * np.array((0, 0.6 * math.sin(angle), 1 - math.cos(angle)))
        self._model.body("mount").quat = _turned(self._steady_mount, turn)

    def _place_visitor(self, visit: Occurrence | None) -> None:
        if self._settings.visitor == "twin":
            self._pose_twin(visit)
            return
        cast = CASTS[self._settings.visitor]
        name = cast[(self._first_visitor + visit.number) % len(cast)] if visit else None
        depth, left, height = self.ball_places[0]
        self._visitors.place(self._data, name, visit, np.array((left, height - EYE_HEIGHT)) / depth)

    def _pose_twin(self, visit: Occurrence | None) -> None:
        """It stands still between visits; each visit swings every joint round whole cycles."""
        for index, name in enumerate(self.limits):
            if self.figure.tripod and name in self.figure.camera_joints:
                continue
            low, high = self.ranges.get(name, (self.home[index],) * 2)
            phase = index + (2 * math.pi * visit.done * visit.rng.integers(1, 3) if visit else 0)
            swing = 0.4 * (high - low) * math.sin(phase)
            self._data.joint(f"twin_{name}").qpos = (low + high) / 2 + swing


def _world(
    figure: Figure, room: Room, visitors: Visitors, seed: int, settings: SceneSettings
) -> str:
    rng = generator("props", seed)
    ball_colour, carried_colour = rng.choice(BALL_COLOURS), Palette(rng).rgba()
    body, twin = figure.body, ""
    if settings.visitor == "twin":
        copy = body.replace(' name="', ' name="twin_')
        twin = f'<body name="twin" {figure.twin_placement}>{copy}</body>'
    if settings.carried:
        thing = rf'<body name="carried"><geom type="box"\1 rgba="{carried_colour}"/></body>'
        body = re.sub(rf'<site name="{figure.grip}"([^>]*)/>', thing, body)
    # A push moves whatever holds the camera.
    if figure.tripod:
        robot = f'<body name="robot" {figure.placement}>{body}</body>'
        robot += f'<body name="mount" pos="0 0 0">{figure.tripod}</body>'
    else:
        robot = f'<body name="mount" {figure.placement}><body name="robot">{body}</body></body>'
    return f"""
    <mujoco>
      <compiler angle="radian"/>
      <statistic extent="2" center="1.6 0 1"/>
      <visual>
        <headlight ambient="0.42 0.42 0.42" diffuse="0.2 0.2 0.2" specular="0 0 0"/>
        <map znear="0.005" zfar="6" shadowclip="1.2"/>
      </visual>
      <default><geom contype="0" conaffinity="0"/></default>
      <asset>{room.assets}{figure.assets}{MATERIALS}</asset>
      <worldbody>
        {room.world}{figure.furniture}{robot}{twin}{visitors.mjcf()}
        <body name="shelf" mocap="true" pos="{numbers(OFFSTAGE)}">
          <geom type="box" size="{figure.ball_radius} 4 0.008" material="floor"/>
        </body>
        <body name="ball" mocap="true" pos="{numbers(OFFSTAGE)}">
          <geom size="{figure.ball_radius}" rgba="{ball_colour} 1"/>
        </body>
      </worldbody>
    </mujoco>"""


def _usual_ball_path(kind: str, places: Array, time_s: float) -> Array | None:
    if kind == "none":
        return None
    if kind == "late":
        return places[0] + (0, places[0, 0] * (1 - ease(time_s / BALL_ARRIVAL_S)), 0)
    if kind == "still" or time_s < 0:
        return places[0]
    moves, since_s = divmod(time_s, BALL_MOVE_PERIOD_S)
    start, end = places[:: (-1) ** int(moves)]
    return start + (end - start) * ease((since_s - BALL_MOVE_PERIOD_S) / BALL_MOVE_S + 1)


def _mask(where: Array) -> Array:
    return where.astype(np.uint8) * 255


def _turned(quaternion: Array, rotation_vector: Array) -> Array:
    turned = quaternion.copy()
    mujoco.mju_quatIntegrate(turned, rotation_vector, 1.0)
    return turned
