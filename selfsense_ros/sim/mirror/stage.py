"""What a robot sees in a tall mirror, or in its place, past its own arms."""

import math
from collections import deque
from collections.abc import Callable
from functools import cache, partial

import cv2
import mujoco
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.babbling.motion_planner import MotionPlanner
from selfsense_ros.core.babbling.moves import Move, interpolate
from selfsense_ros.core.babbling.ranges import JointRange, Limits
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.sim.backdrop import laid_over, read_photograph
from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.face.stage import MARK_COLOURS
from selfsense_ros.sim.mirror.robots import MirrorRobot, generated, standing_nao
from selfsense_ros.sim.rendering import CAMERA, Renderer
from selfsense_ros.sim.settings import SceneSettings
from selfsense_ros.sim.textures import Palette

OWN, FACING, BESIDE, MARK = range(4)
COPIES = ("", "facing_", "beside_")
DISTANCES = (2.0, 2.6)
"""To the partner, in the robot's spans. With someone beside it, half as much again."""
SPEED, ACCELERATION = 1.0, 3.0
MIMIC_DELAY_S, HISTORY = 1.0, 1300
MARK_RADIUS_M, MARK_ACROSS_M = 0.012, 0.04
SEEN_IN_MIRROR = ("mirror", "replay", "mimic")

ROBOTS: dict[str, Callable[[], MirrorRobot]] = {
    "nao": standing_nao,
    "arms3": partial(generated, 2, 3),
    "arms6": partial(generated, 2, 6, white=True),
    "arm": partial(generated, 1, 5),
}


@cache
def _world(name: str, size: tuple[int, int]) -> tuple[MirrorRobot, Renderer]:
    """Shared between stages, since opening a renderer costs more than a mirror test."""
    robot = ROBOTS[name]()
    bodies = "".join(
        f'<body name="base" mocap="true">{robot.body}</body>'.replace(' name="', f' name="{copy}')
        for copy in COPIES
    )
    mjcf = f"""<mujoco>
      <compiler angle="radian"/>
      <statistic extent="2"/>
      <visual><headlight ambient="0.4 0.4 0.4" diffuse="0.2 0.2 0.2"/><map znear="0.004"/></visual>
      <default><geom contype="0" conaffinity="0"/></default>
      <asset>{robot.assets}</asset>
      <worldbody>
        <light directional="true" dir="1 0.3 -0.6" diffuse="0.4 0.4 0.4"/>
        {bodies}
        <body name="mark" mocap="true">
          <geom name="mark" type="ellipsoid" size="0.006 {MARK_RADIUS_M} {MARK_RADIUS_M}"/>
        </body>
      </worldbody>
    </mujoco>"""
    renderer = Renderer(mjcf, size)
    model = renderer.model
    model.geom_group[:] = model.body_mocapid[model.body_rootid[model.geom_bodyid]]
    return robot, renderer


class MirrorStage:
    """The camera looks straight ahead, so a reflection is the picture of a twin, flipped.

    The seed chooses the room, the distance, the mirror's angle and the mark.
    """

    def __init__(self, name: str, seed: int, settings: SceneSettings) -> None:
        if settings.partner == "contrary":
            raise SelfsenseError("Only the face scene has the partner `contrary`.")
        size = settings.width, settings.height
        robot, self._renderer = _world(name, size)
        self._model, self._data = self._renderer.model, self._renderer.data
        joints = [self._model.joint(index) for index in range(self._model.njnt // len(COPIES))]
        self.limits = {joint.name: (joint.range[0], joint.range[1]) for joint in joints}
        self.ranges = robot.ranges
        self.home = np.array([robot.home.get(name, 0.0) for name in self.limits])
        self.settings = settings

        rng = generator("mirror scene", seed)
        distance = robot.span_m * rng.uniform(*DISTANCES) * (1 + (settings.beside != "nobody") / 2)
        angle = rng.uniform(-0.08, 0.08)
        if settings.beside != "nobody":
            angle = math.copysign(0.18, angle)
        self._places = [(distance, 0.0), (distance, angle), (distance, -angle)]
        self._mark_colour = rng.choice(MARK_COLOURS)
        self.mark_spot = (rng.uniform(-1, 1) * MARK_ACROSS_M, rng.uniform(*robot.mark_heights))
        """Its y and z on the robot's front."""
        if name == "nao" and not seed:
            self.mark_spot = (-0.02, 0.035)
        photo = settings.room_photo
        self._room = read_photograph(photo, size) if photo else _wall(rng, size)
        self._strangers = [_Stranger(self, seed, settings.take, number) for number in range(2)]
        self._history: deque[tuple[float, Array]] = deque(maxlen=HISTORY)

    def joint_ranges(self) -> list[JointRange]:
        home = dict(zip(self.limits, self.home, strict=True))
        return [
            JointRange(n, *span, SPEED, ACCELERATION, home[n]) for n, span in self.ranges.items()
        ]

    def picture(self, pose: Array, time_s: float, alone: bool = False) -> Image:
        settings = self.settings
        self._history.append((time_s, pose))
        beside = self._strangers[1](time_s) if settings.beside == "stranger" else pose
        self._data.qpos[:] = np.r_[pose, self._partner_pose(time_s), beside]
        self._arrange()
        image = self._room
        if settings.beside != "nobody":
            image = laid_over(self._renderer.picture(self._all_but(BESIDE)), image)
        if settings.partner != "nobody":
            image = laid_over(self._flip(self._renderer.picture(self._all_but(FACING))), image)
        if self._sees_own_arms():
            image = laid_over(self._renderer.picture(self._all_but(OWN)), image)
        return image

    def truth(self) -> tuple[dict[str, Array], dict[str, float]]:
        seen = self._flip(self._renderer.groups(self._all_but(FACING)))
        masks = {"partner": np.isin(seen, (FACING, MARK)), "mark": seen == MARK}
        facts = {"mirror": float(self.settings.partner == "mirror")}
        return {name: mask * np.uint8(255) for name, mask in masks.items()}, facts

    def gaps_m(self, poses: Array) -> Array:
        """At each pose, from the centre of the Nao's mark to the surface of its nearer hand."""
        self._arrange()
        model, data, mark = self._model, self._data, self._model.geom("mark")
        hands = [model.body(f"facing_{side}Hand").id for side in "LR"]
        parts = np.flatnonzero(np.isin(model.geom_bodyid, hands))
        # As a point, whose distances are exact.
        shape = mark.type.copy(), mark.size.copy()
        mark.type, mark.size, gaps = mujoco.mjtGeom.mjGEOM_SPHERE, 1e-4, []
        for pose in poses:
            data.qpos[:] = np.tile(pose, len(COPIES))
            mujoco.mj_kinematics(model, data)
            gaps.append(
                min(mujoco.mj_geomDistance(model, data, p, mark.id, 1, None) for p in parts)
            )
        mark.type, mark.size = shape
        return np.array(gaps)

    def _partner_pose(self, time_s: float) -> Array:
        partner = self.settings.partner
        if partner in ("stranger", "replay"):
            return self._strangers[0](time_s)
        if partner == "photograph":
            return self.home
        delay_s = self.settings.partner_delay_s or MIMIC_DELAY_S * (partner == "mimic")
        if not delay_s:
            return self._history[-1][1]
        return interpolate(time_s - delay_s, *map(np.array, zip(*self._history, strict=True)))

    def _arrange(self) -> None:
        """A plane mirror at an angle shows the reflection turned by twice that angle."""
        data, mirrored = self._data, self.settings.partner in SEEN_IN_MIRROR
        for copy in (FACING, BESIDE):
            distance, angle = self._places[copy]
            angle *= -1 if mirrored and copy == FACING else 1
            data.mocap_pos[copy] = distance * math.cos(angle), distance * math.sin(angle), 0
            data.mocap_quat[copy] = -math.sin(angle), 0, 0, math.cos(angle)
        self._renderer.update()
        wearer = self._wearer()
        axes = np.reshape(data.body(f"{COPIES[wearer]}base").xmat, (3, 3))
        start, inwards = data.mocap_pos[wearer] + axes @ (0.3, *self.mark_spot), -axes[:, 0]
        depth = min((d for d in self._depths(wearer, start, inwards) if d > 0), default=0.3)
        data.mocap_pos[MARK], data.mocap_quat[MARK] = (
            start + depth * inwards,
            data.mocap_quat[wearer],
        )
        self._model.geom("mark").rgba[:3] = self._mark_colour
        self._renderer.update()

    def _depths(self, wearer: int, start: Array, inwards: Array) -> list[float]:
        """Along a ray, to each part of the trunk and the head."""
        model, data = self._model, self._data
        trunk = [f"{COPIES[wearer]}{part}" for part in ("torso", "head")]
        return [
            mujoco.mju_rayGeom(
                data.geom_xpos[geom],
                data.geom_xmat[geom],
                model.geom_size[geom],
                start,
                inwards,
                model.geom_type[geom],
            )
            for geom in np.flatnonzero(model.geom_group == wearer)
            if model.body(model.geom_bodyid[geom]).name in trunk
        ]

    def _wearer(self) -> int:
        return FACING if self.settings.beside == "nobody" else BESIDE

    def _all_but(self, group: int) -> set[int]:
        marked = self.settings.marked and group == self._wearer()
        return {OWN, FACING, BESIDE, MARK} - {group, MARK if marked else group}

    def _flip(self, image: Array) -> Array:
        return cv2.flip(image, 1) if self.settings.partner in SEEN_IN_MIRROR else image

    def _sees_own_arms(self) -> bool:
        """Saves a rendering while they are out of view."""
        camera, own = self._data.camera(CAMERA), self._model.geom_group == OWN
        right, up, back = ((self._data.geom_xpos[own] - camera.xpos) @ camera.xmat.reshape(3, 3)).T
        half = -back * math.tan(math.radians(self._model.camera(CAMERA).fovy[0]) / 2)
        margin = 1.3 * self._model.geom_rbound[own]
        wide = self.settings.width / self.settings.height
        return bool(
            ((back < 0) & (abs(up) < half + margin) & (abs(right) < half * wide + margin)).any()
        )


class _Stranger:
    """Makes gestures of its own, as the robot does: the hardest kind of stranger."""

    def __init__(self, stage: MirrorStage, *seeds: int) -> None:
        limits = Limits(stage.joint_ranges())
        seed = int(generator("stranger", *seeds).integers(1, 2**31))
        self._planner = MotionPlanner(limits, BabblingSettings(strategy="gestures", seed=seed))
        self._columns = [list(stage.limits).index(name) for name in limits.names]
        self._pose = stage.home.copy()
        self._move, self._began_s = Move(limits.posture[None]), -3.0

    def __call__(self, time_s: float) -> Array:
        while time_s > (end_s := self._began_s + self._move.duration_s + self._move.rest_s):
            self._move, self._began_s = self._planner.next_move(self._move.positions[-1]), end_s
        self._pose[self._columns] = self._move.at(time_s - self._began_s)
        return self._pose


def _wall(rng: np.random.Generator, size: tuple[int, int]) -> Image:
    palette = Palette(rng)
    wall = palette.surface()
    for row, column in rng.integers(0, 180, (3, 2)):
        wall[row : row + 64, column : column + 64] = palette.poster()[::4, ::4]
    return cv2.convertScaleAbs(cv2.resize(wall, size), alpha=rng.uniform(0.55, 0.9))


mirror_nao, mirror_arms3, mirror_arms6, mirror_arm = (partial(MirrorStage, name) for name in ROBOTS)
