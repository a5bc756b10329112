"""A take in which a hand keeps 2 cm from the gripper."""

import mujoco
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cells.cell import Layout
from cells.motions import work
from cells.scripts import SCRIPTS, Script
from cells.visitors import Follower
from selfsense_ros.core.arrays import Array

NEAR_HAND = "near_hand"
GAP_M, FINGER_M = 0.02, 0.009
FINGERTIPS = np.array(((0.01, -0.044, 0), (0, -0.014, 0), (0.008, 0.017, 0), (0.028, 0.044, 0)))


class NearHand(Follower):
    """Its fingertips come as near to the open gripper's mesh as the gap lets them."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        model, home = layout.kinematics.model, layout.stations[0].home
        data, grip = mujoco.MjData(model), layout.kinematics.grip(home)
        data.qpos = layout.kinematics.qpos(home)
        mujoco.mj_kinematics(model, data)
        vertices = []
        for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH):
            mesh = model.mesh(model.geom_dataid[geom])
            own = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            vertices.append(own @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])
        self._gripper = KDTree(_turned(np.vstack(vertices) - grip[:3], -grip[3]))

    def place(self, time_s: float, grip: Array) -> Array | None:
        offsets = np.outer(np.arange(0.2, 0, -0.001), self._outward) + np.array((0, 0, 0.04))
        tips = (offsets[:, None] + _turned(FINGERTIPS, self._yaw)).reshape(-1, 3)
        gaps = self._gripper.query(_turned(tips, -grip[3]))[0].reshape(len(offsets), -1).min(axis=1)
        return self._reaching(grip[:3] + offsets[np.argmax(gaps < GAP_M + FINGER_M)], time_s)


def _turned(points: Array, yaw: float) -> Array:
    return Rotation.from_euler("z", yaw).apply(points)


SCRIPTS[NEAR_HAND] = Script(work, 18, visitor=NearHand)
