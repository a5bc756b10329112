"""Draws a MuJoCo model without a display."""

import atexit
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress

import cv2
import mujoco
import numpy as np
from numpy.typing import ArrayLike

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError

# PyTorch's CUDA build loads Triton when it learns, and that crashes once Mesa has loaded its LLVM.
with suppress(ImportError):
    import triton  # noqa: F401

CAMERA = "camera"
"""The name of the MJCF camera that every model must have."""
NO_GROUP = 255
MAX_GEOMS = 1000


class Renderer:
    """Pose `data`, call `update`, then ask for pictures. Use it from one thread.

    `textures` are the files that the MJCF names, such as "wall.png".
    """

    def __init__(
        self,
        mjcf: str,
        size: tuple[int, int],
        textures: Mapping[str, Image] | None = None,
        shadows: bool = False,
        shadow_px: int = 768,
    ) -> None:
        files = {n: cv2.imencode(".png", t)[1].tobytes() for n, t in (textures or {}).items()}
        self.model = mujoco.MjModel.from_xml_string(mjcf, files)
        self.data = mujoco.MjData(self.model)
        self.shadowless: set[int] = set()
        """Geoms that take shadows but cast none."""
        self._shadows = shadows
        self._pixels = np.empty((size[1], size[0], 3), np.uint8)
        self._viewport = mujoco.MjrRect(0, 0, *size)

        # Software rendering pays for every sample and triangle, and multisampling would
        # blend the colours that tell geoms apart.
        visual = self.model.vis
        visual.global_.offwidth, visual.global_.offheight = size
        visual.quality.offsamples = 0
        visual.quality.shadowsize = shadow_px if shadows else 0
        visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 14, 6, 1

        self._scene = mujoco.MjvScene(self.model, MAX_GEOMS)
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._camera.fixedcamid = self.model.camera(CAMERA).id
        try:
            self._gl = mujoco.GLContext(*size)
            self._gl.make_current()
            self._context = mujoco.MjrContext(self.model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # Each OpenGL back end raises its own kinds.
            raise SelfsenseError(
                f"The simulator cannot start OpenGL ({error}). Install libegl1 and libgl1-mesa-dri."
            ) from error
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self.close = weakref.finalize(self, _free, self._gl, self._context)
        # Registered now, it runs before the handler that shuts EGL down.
        atexit.register(self.close)

    def update(self) -> None:
        """Place every geom, light and camera from `data.qpos` and the mocap poses."""
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)

    def picture(self, without: Iterable[int] = ()) -> Image:
        """What the camera sees, leaving out some geom groups and their shadows."""
        return cv2.cvtColor(self._draw(without, segment=False), cv2.COLOR_RGB2BGR)

    def groups(self, without: Iterable[int] = ()) -> Array:
        """uint8 (height, width): the geom group seen at each pixel, or `NO_GROUP`."""
        codes = self._draw(without, segment=True)
        table = np.full(self._scene.ngeom + 1, NO_GROUP, np.uint8)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            table[geom.segid + 1] = self.model.geom_group[geom.objid]
        return table.take(codes[..., 0] + (codes[..., 1].astype(np.uint16) << 8))

    def _draw(self, without: Iterable[int], segment: bool) -> Array:
        self._options.geomgroup[:] = 1
        self._options.geomgroup[list(without)] = 0
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self.model, self.data, self._options, None, self._camera, everything, self._scene
        )
        if self.shadowless and not segment:
            for geom in self._scene.geoms[: self._scene.ngeom]:
                if geom.objid in self.shadowless:
                    geom.category = mujoco.mjtCatBit.mjCAT_DECOR
        flags = self._scene.flags
        flags[mujoco.mjtRndFlag.mjRND_SHADOW] = self._shadows and not segment
        flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = segment
        flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = segment
        self._gl.make_current()
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        mujoco.mjr_readPixels(self._pixels, None, self._viewport, self._context)
        return cv2.flip(self._pixels, 0)


def _free(gl: mujoco.GLContext, context: mujoco.MjrContext) -> None:
    # Freed while another context is current, these buffers would take that one's with them.
    gl.make_current()
    context.free()
    gl.free()


def numbers(*values: ArrayLike) -> str:
    """Numbers and vectors as one MJCF attribute."""
    return " ".join(f"{value:.5g}" for value in np.hstack(values))
