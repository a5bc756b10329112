"""What the head's camera sees: a true mirror, or a partner standing where the reflection would."""

import atexit
import math
from functools import cache

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.sim.backdrop import laid_over, read_photograph
from selfsense_ros.sim.chance import ease, generator
from selfsense_ros.sim.face.glass import Glass
from selfsense_ros.sim.face.heads import BODY_GROUP, HEAD_GROUP, HEADS, SERVOS
from selfsense_ros.sim.face.partners import HIGH, LOW
from selfsense_ros.sim.rendering import CAMERA, Renderer, numbers
from selfsense_ros.sim.settings import SceneSettings

FIELD_OF_VIEW = math.radians(40)
DISTANCE_M = 0.62
"""From the camera to the centre of the head that it sees, at a scale of 1."""
SHIFT, SCALES, BRIGHTNESS = 0.15, (0.8, 1.2), (0.7, 1.2)
SIDE_BY_SIDE, NEIGHBOUR_PERIOD_S = 0.23, 1.7
ROOM_GROUP, MARK_GROUP = 0, 3
AMBIENT = "0.42 0.42 0.42"
FURNITURE = 28
MARK_SHARE = 0.01
MARK_COLOURS = ((0.9, 0.1, 0.1), (0.1, 0.7, 0.2), (0.7, 0.1, 0.8), (1.0, 0.45, 0.0))
LOOKING_AHEAD = np.array([[0.0, 0, -1], [-1, 0, 0], [0, 1, 0]])
"""The axes of a camera that looks along +x: right, up and backwards, as columns."""


@cache
def _renderer(face: str, size: tuple[int, int], skin_photo: str, shadows: bool) -> Renderer:
    """Shared between stages, since opening one costs more than a whole mirror test."""
    box = f'<geom type="box" size="1 1 1" pos="-1 0 0" euler="0.1 0 0" group="{ROOM_GROUP}"/>'
    textures = {"skin.png": _grain(read_photograph(skin_photo, (128, 128)))} if skin_photo else {}
    skin = '<texture name="skin" file="skin.png"/><material name="skin" texture="skin"/>'
    material = 'material="skin"' * len(textures)
    radius = math.sqrt(MARK_SHARE * HEADS[face].face_area_m2 / math.pi)
    # A light's own ambient share is missing in its shadows, which would then be black.
    shade, lit = (AMBIENT, "0 0 0") if shadows else ("0 0 0", AMBIENT)
    mjcf = f"""<mujoco>
      <compiler angle="radian"/>
      <statistic extent="2"/>
      <visual>
        <headlight ambient="{shade}" diffuse="0 0 0" specular="0 0 0"/><map shadowclip="0.2"/>
      </visual>
      <asset>{skin * len(textures)}</asset>
      <default><geom group="{HEAD_GROUP}" contype="0" conaffinity="0" {material}/></default>
      <worldbody>
        <light directional="true" ambient="{lit}" specular="0.1 0.1 0.1"/>
        <body name="eye" mocap="true">
          <camera name="{CAMERA}" fovy="{math.degrees(FIELD_OF_VIEW)}"/>
        </body>
        <body name="mark" mocap="true">
          <geom name="mark" type="ellipsoid" size="{numbers(radius, radius, 0.003)}"
                group="{MARK_GROUP}"/>
        </body>
        <body name="room">{box * FURNITURE}</body>
        {HEADS[face].parts}
      </worldbody>
    </mujoco>"""
    renderer = Renderer(mjcf, size, textures, shadows, shadow_px=256)
    atexit.register(renderer.close)
    return renderer


def _grain(photograph: Image) -> Image:
    """Its light and dark alone, to be multiplied with a part's own colour."""
    levels = cv2.cvtColor(photograph, cv2.COLOR_BGR2GRAY).astype(np.float32)
    levels = 230 + 20 * (levels - levels.mean()) / (levels.std() + 1)
    return cv2.cvtColor(cv2.convertScaleAbs(levels), cv2.COLOR_GRAY2BGR)


class FaceStage:
    """The seed chooses room, light, distance and position. Seed 0 stands square and central."""

    def __init__(self, seed: int, settings: SceneSettings) -> None:
        self.limits = dict(SERVOS)
        self._on_head = settings.camera == "head"
        self.ranges = {n: r for n, r in SERVOS.items() if n != "head_turn" or not self._on_head}
        self.home = np.mean(list(SERVOS.values()), axis=1)
        self.sight = "mirror" if settings.partner == "replay" else settings.partner
        """`mirror`, `photograph`, `nobody`, or any other partner, who is seen directly."""
        self.own_turn = 0.0
        """The robot's head turn, which a camera on the head follows."""
        self.marked = settings.marked

        self._head = HEADS[settings.face]
        size = settings.width, settings.height
        self._renderer = _renderer(settings.face, size, settings.skin_photo, settings.shadows)
        self._backdrop = read_photograph(settings.room_photo, size) if settings.room_photo else None
        self._black = settings.black_background or self._backdrop is not None
        self._aside = Rotation.from_euler("z", settings.aside_deg, degrees=True).as_matrix()
        rng, varied = generator("face", seed), seed != 0
        self._lens = np.array(self._head.lens if self._on_head else (0.07, 0, -0.11))
        self._lens[1] += rng.uniform(-0.04, 0.04) * (varied and not self._on_head)
        self._distance = DISTANCE_M / rng.uniform(*SCALES) ** varied
        shift = rng.uniform(-SHIFT, SHIFT, 2) * varied
        if settings.beside != "nobody":
            shift[0] = math.copysign(SIDE_BY_SIDE, shift[0])
        self._aim = self._aim_at_face(shift, settings)
        self._glass = Glass(seed, settings, size * (0.5 + shift * (1, -1)))
        self._neighbour = _Neighbour(seed, settings, shift) if settings.beside != "nobody" else None
        self._partner_turn = rng.uniform(-0.1, 0.1) * varied
        self._light = np.r_[-1, rng.uniform(-0.6, 0.6), rng.uniform(-0.9, -0.1)]
        self._tint = rng.uniform(0.55, 0.65, 3)
        self._brightness = rng.uniform(*BRIGHTNESS) ** varied
        self._room = _furnish(rng)
        y, z = rng.choice(self._head.mark_spots)
        self._mark = (y * rng.choice((-1, 1)), z, rng.choice(MARK_COLOURS))
        self._drawn: tuple[tuple[object, ...], Image] | None = None

    def picture(self, pose: Array, time_s: float, alone: bool = False) -> Image:
        """`pose` is that of the head in view."""
        turn = round(self.own_turn, 3) * self._on_head
        key = (self.sight, self.marked, turn, *np.round(pose * 250))
        if self._drawn is None or self._drawn[0] != key:
            self._arrange(pose, turn)
            image = self._renderer.picture(self._hidden())
            self._drawn = key, self._present(cv2.convertScaleAbs(image, alpha=self._brightness))
        image = self._drawn[1]
        if self._neighbour:
            image = laid_over(self._neighbour.picture(pose, time_s), image)
        if self._backdrop is not None:
            image = laid_over(image, self._backdrop)
        return self._glass.show(image, time_s)

    def truth(self) -> tuple[dict[str, Array], dict[str, float]]:
        groups = self._renderer.groups(self._hidden())
        groups = groups[:, ::-1] if self.sight == "mirror" else groups
        masks = {"face": np.isin(groups, (HEAD_GROUP, MARK_GROUP)), "mark": groups == MARK_GROUP}
        facts = {"mirror": float(self.sight == "mirror")}
        return {
            n: self._glass.move(mask.astype(np.uint8) * 255) for n, mask in masks.items()
        }, facts

    def _hidden(self) -> list[int]:
        hidden = [HEAD_GROUP, BODY_GROUP] * (self.sight == "nobody") + [ROOM_GROUP] * self._black
        return hidden + [MARK_GROUP] * (not self.marked or self.sight != "mirror")

    def _aim_at_face(self, shift: Array, settings: SceneSettings) -> Array:
        """The camera's axes, turned so that the face lies `shift` of the picture off centre."""
        height = 2 * math.tan(FIELD_OF_VIEW / 2)
        pan, tilt = np.arctan(shift * height * (settings.width / settings.height, 1))
        towards = np.arctan(self._lens[1:] / self._distance)
        turn = Rotation.from_euler("ZY", (pan - towards[0], tilt + towards[1]))
        return turn.as_matrix() @ LOOKING_AHEAD

    def _arrange(self, pose: Array, own_turn: float) -> None:
        model, data = self._renderer.model, self._renderer.data
        angles = dict(zip(SERVOS, pose, strict=True))
        for joint, (servo, gear) in self._head.linkage.items():
            data.joint(joint).qpos = angles[servo] * gear
        first = model.body("room").geomadr[0]
        room = slice(first, first + FURNITURE)
        model.geom_pos[room], model.geom_size[room], model.geom_quat[room] = self._room[:3]
        model.geom_rgba[room, :3] = self._room[3]
        model.light_dir[0] = self._light / np.linalg.norm(self._light)
        model.light_pos[0] = -model.light_dir[0]
        model.light_diffuse[0] = self._tint
        self._place("eye", *(self._aside @ each for each in self._viewpoint(own_turn)))
        self._renderer.update()
        if self.marked:
            self._stick_mark(angles["head_turn"])

    def _viewpoint(self, own_turn: float) -> tuple[Array, Array]:
        """The camera's position and axes, in the frame of the head that it sees."""
        neck = Rotation.from_euler("z", own_turn).as_matrix()
        position = neck @ self._lens - (self._distance + self._lens[0], 0, 0)
        axes = neck @ self._aim
        if self.sight == "mirror":
            # A plane mirror shows what the camera's own reflection sees. That camera is
            # left-handed, so its right axis is reversed here and its picture flipped afterwards.
            reflection = np.diag((-1.0, 1, 1))
            return reflection @ position, reflection @ axes * (-1, 1, 1)
        about_turn = Rotation.from_euler("z", math.pi + self._partner_turn).as_matrix()
        return about_turn @ position, about_turn @ axes

    def _stick_mark(self, head_turn: float) -> None:
        model, data = self._renderer.model, self._renderer.data
        y, z, colour = self._mark
        neck = Rotation.from_euler("z", head_turn).as_matrix()
        start, inwards = neck @ (1, y, z), -neck[:, 0]
        only_head = (np.arange(6) == HEAD_GROUP).astype(np.uint8)
        depth = mujoco.mj_ray(model, data, start, inwards, only_head, 1, -1, np.zeros(1, np.int32))
        model.geom("mark").rgba[:3] = colour
        self._place("mark", start + (depth - 0.002) * inwards, neck @ LOOKING_AHEAD)
        self._renderer.update()

    def _place(self, body: str, position: Array, axes: Array) -> None:
        index = self._renderer.model.body(body).mocapid[0]
        self._renderer.data.mocap_pos[index] = position
        self._renderer.data.mocap_quat[index] = np.roll(Rotation.from_matrix(axes).as_quat(), 1)

    def _present(self, image: Image) -> Image:
        if self.sight == "photograph":
            corner = (image.shape[1] - 1, image.shape[0] - 1)
            return cv2.rectangle(image, (0, 0), corner, (235, 235, 235), image.shape[0] // 12)
        return cv2.flip(image, 1) if self.sight == "mirror" else image


class _Neighbour:
    """A second head, seen directly, on the other side of the picture."""

    def __init__(self, seed: int, settings: SceneSettings, shift: Array) -> None:
        alone = {"partner": "twin", "beside": "nobody", "black_background": True}
        kept = settings.model_dump(include={"face", "camera", "width", "height", "skin_photo"})
        self._stage = FaceStage(0, SceneSettings.model_validate(kept | alone))
        self._move = np.array([[1, 0, -shift[0] * settings.width], [0, 1, 0]])
        self._seeds = (seed, settings.take) if settings.beside == "stranger" else None

    def picture(self, pose: Array, time_s: float) -> Image:
        if self._seeds:
            number, done = divmod(max(time_s, 0) / NEIGHBOUR_PERIOD_S, 1)
            start, end = (
                generator("neighbour", *self._seeds, int(number) + step).uniform(LOW, HIGH)
                for step in (0, 1)
            )
            pose = np.asarray(start + (end - start) * ease(3 * done))
        image = self._stage.picture(pose, time_s)
        return cv2.warpAffine(image, self._move, image.shape[1::-1], flags=cv2.INTER_NEAREST)


def _furnish(rng: np.random.Generator) -> tuple[Array, Array, Array, Array]:
    """Positions, sizes, quaternions and colours of a wall and the clutter before it."""
    positions = rng.uniform((-1.1, -1.0, -0.8), (-0.6, 1.0, 0.8), (FURNITURE, 3))
    sizes = np.exp(rng.uniform(np.log(0.015), np.log((0.03, 0.22, 0.22)), (FURNITURE, 3)))
    leans = rng.normal(0, 0.2, FURNITURE) * (rng.random(FURNITURE) < 0.4)
    positions[0], sizes[0], leans[0] = (-1.2, 0, 0), (0.01, 4, 4), 0
    quaternions = np.c_[np.cos(leans), np.sin(leans), np.zeros((FURNITURE, 2))]
    colours = rng.uniform(0.1, 0.7, (FURNITURE, 1)) + rng.uniform(-0.1, 0.3, (FURNITURE, 3))
    return positions, sizes, quaternions, colours
