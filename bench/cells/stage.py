"""A cell as the simulator's `Stage`."""

import math
from enum import IntEnum

import cv2
import mujoco
import numpy as np

from cells.arms import arm_mjcf
from cells.cell import Layout
from cells.motions import Handling
from cells.station import CUBES
from cells.viewpoint import HEIGHT, WIDTH
from cells.visitors import Visitor
from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.sim.rendering import CAMERA, NO_GROUP, Renderer
from selfsense_ros.sim.visitors import OFFSTAGE

SHADOW_PX = 1024
VIGNETTING = 0.22


class Label(IntEnum):
    """A pixel's truth, and the geom group that draws it."""

    SCENE = 0
    ROBOT = 1
    LOAD = 2
    """A cube, while it is carried or pushed."""
    VISITOR = 3


class _DepthRenderer(Renderer):
    def depth(self) -> Array:
        """float32 metres along the optical axis, of what was drawn last."""
        buffer = np.empty(self._pixels.shape[:2], np.float32)
        mujoco.mjr_readPixels(None, buffer, self._viewport, self._context)
        near, far = self.model.vis.map.znear, self.model.vis.map.zfar
        return near * self.model.stat.extent / (1 - buffer[::-1] * (1 - near / far))


class CellStage:
    def __init__(
        self,
        layout: Layout,
        station: int,
        names: tuple[str, ...],
        home: Array,
        handlings: list[Handling],
        light: str,
        visitor: Visitor | None,
    ) -> None:
        self.limits = self.ranges = dict.fromkeys(names, (-math.inf, math.inf))
        self.home = home
        self._kinematics, self._handlings, self._visitor = layout.kinematics, handlings, visitor
        self._first_cube = station * CUBES
        mjcf = f"""
        <mujoco>
          {arm_mjcf(layout.kinematics.arm)}
          <statistic extent="1" center="0.2 0 0"/>
          <visual>
            <headlight ambient="0.36 0.36 0.36" diffuse="0 0 0" specular="0 0 0"/>
            <map znear="0.1" zfar="8" shadowclip="1.15"/>
          </visual>
          <asset>{layout.room.assets}</asset>
          <worldbody>
            {light}{layout.room.world}{layout.view.mjcf()}
            <body name="visitor" mocap="true">{visitor.geoms if visitor else ""}</body>
          </worldbody>
        </mujoco>"""
        textures = layout.room.textures
        self._renderer = _DepthRenderer(mjcf, (WIDTH, HEIGHT), textures, True, SHADOW_PX)
        self.depth = self._renderer.depth
        self._model, self._data = self._renderer.model, self._renderer.data
        self._label("robot", Label.ROBOT)
        # Surfaces that reach beyond the shadow map would speckle themselves.
        self._renderer.shadowless = set(self._geoms("room").tolist())
        rows, columns = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
        falloff = 255 * (1 - VIGNETTING * (rows**2 + columns**2) / 2)
        self._vignette = cv2.merge([falloff.round().astype(np.uint8)] * 3)
        self._facts = {"visiting": 0.0, "visitor_moving": 0.0}
        self._visitor_place: Array | None = None

    def picture(self, pose: Array, time_s: float, alone: bool = False) -> Image:
        head = pose[len(self._kinematics.names) :]
        self._data.qpos = np.r_[self._kinematics.qpos(pose), head]
        grip = self._kinematics.grip(pose)
        for handling in self._handlings:
            if time_s >= handling.start_s:
                cube, held = f"cube{self._first_cube + handling.cube}", time_s < handling.end_s
                self._put(cube, grip + handling.offset if held else handling.rest)
                self._label(cube, Label.LOAD if held else Label.SCENE)
        if self._visitor:
            place, came = self._visitor.place(time_s, grip), self._visitor.came(time_s)
            self._put("visitor", np.r_[OFFSTAGE, 0] if place is None else place)
            self._label("visitor", Label.VISITOR if came else Label.SCENE)
            moving = came and not np.array_equal(place, self._visitor_place)
            self._facts = {"visiting": float(came), "visitor_moving": float(moving)}
            self._visitor_place = place
        self._renderer.update()
        return self._picture()

    def truth(self) -> tuple[dict[str, Array], dict[str, float]]:
        labels = self._renderer.groups()
        labels[labels == NO_GROUP] = Label.SCENE
        return {"labels": labels}, dict(self._facts)

    def hidden_truth(self) -> dict[str, Array]:
        """Of the latest picture: its depth, what it would be without the robot, and the matrix
        that takes a pixel to its ray in the room."""
        depth = self.depth()
        focal = HEIGHT / 2 / math.tan(math.radians(self._model.camera(CAMERA).fovy[0] / 2))
        rays = np.array(((1, 0, (1 - WIDTH) / 2), (0, -1, (HEIGHT - 1) / 2), (0, 0, -focal)))
        axes = self._data.camera(CAMERA).xmat.reshape(3, 3)
        return {"depth": depth, "robot_free": self._picture(Label.ROBOT), "rays": axes @ rays}

    def _picture(self, *without: Label) -> Image:
        return cv2.multiply(self._renderer.picture(without), self._vignette, scale=1 / 255)

    def _put(self, body: str, place: Array) -> None:
        mocap = self._model.body(body).mocapid
        self._data.mocap_pos[mocap] = place[:3]
        self._data.mocap_quat[mocap] = math.cos(place[3] / 2), 0, 0, math.sin(place[3] / 2)

    def _label(self, body: str, label: Label) -> None:
        self._model.geom_group[self._geoms(body)] = label

    def _geoms(self, body: str) -> Array:
        roots = self._model.body_rootid[self._model.geom_bodyid]
        return np.flatnonzero(roots == self._model.body(body).id)
