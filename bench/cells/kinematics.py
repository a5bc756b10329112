"""Forward and inverse kinematics. A pose is the arm's joints, then the gripper's."""

import math

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from cells.arms import Arm, arm_mjcf
from selfsense_ros.core.arrays import Array

DAMPING, POSTURE_GAIN, LARGEST_STEP = 1e-4, 0.2, 0.2
TOLERANCE, ITERATIONS = 1e-4, 300
POINTS_PER_MESH = 24


class Kinematics:
    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.model = model = mujoco.MjModel.from_xml_string(f"<mujoco>{arm_mjcf(arm)}</mujoco>")
        self._data = mujoco.MjData(model)
        self._count = len(arm.home)
        names = [model.joint(index).name for index in range(self._count)]
        self.names = (*names, next(iter(arm.gripper.joints)))
        self._fingers = [model.joint(name).qposadr[0] for name in arm.gripper.joints]
        self._multiples = np.array(list(arm.gripper.joints.values()))
        limited = model.jnt_limited[: self._count, None].astype(bool)
        self.limits = np.where(limited, model.jnt_range[: self._count], (-math.tau, math.tau)).T
        self._site = self._data.site("grip_site")
        self._geoms = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)
        meshes = model.geom_dataid[self._geoms]
        shares = np.linspace(0, 1, POINTS_PER_MESH, endpoint=False)
        picks = model.mesh_vertadr[meshes, None] + model.mesh_vertnum[meshes, None] * shares
        self._vertices = model.mesh_vert[picks.astype(int)]
        self.home = np.r_[arm.home, arm.gripper.open]
        self.home_yaw = self.grip(self.home)[3]

    def qpos(self, pose: Array) -> Array:
        qpos = self.model.qpos0.copy()
        qpos[: self._count] = pose[: self._count]
        qpos[self._fingers] = pose[self._count] * self._multiples
        return qpos

    def grip(self, pose: Array) -> Array:
        """x, y, z and yaw of the point between the fingers."""
        self._forward(pose)
        return np.r_[self._site.xpos, math.atan2(self._site.xmat[3], self._site.xmat[0])]

    def surface(self, pose: Array) -> Array:
        """(points, 3) spread over the whole robot."""
        self._forward(pose)
        rotations = self._data.geom_xmat[self._geoms].reshape(-1, 3, 3)
        points = self._vertices @ rotations.swapaxes(1, 2) + self._data.geom_xpos[self._geoms, None]
        return points.reshape(-1, 3)

    def solve(self, grip: Array, start: Array) -> Array:
        """Damped least squares, gripper down, with spare joints drawn towards home."""
        cos, sin = math.cos(grip[3]), math.sin(grip[3])
        wanted = np.array(((cos, sin, 0), (sin, -cos, 0), (0, 0, -1)))
        pose, jacobian = start.copy(), np.zeros((6, self.model.nv))
        joints = pose[: self._count]
        for _ in range(ITERATIONS):
            self._forward(pose)
            turn = Rotation.from_matrix(wanted @ self._site.xmat.reshape(3, 3).T).as_rotvec()
            error = np.r_[grip[:3] - self._site.xpos, turn]
            if np.abs(error).max() < TOLERANCE:
                return pose
            mujoco.mj_comPos(self.model, self._data)
            mujoco.mj_jacSite(self.model, self._data, jacobian[:3], jacobian[3:], self._site.id)
            j = jacobian[:, : self._count]
            homeward = POSTURE_GAIN * min(10 * np.abs(error).max(), 1) * (self.arm.home - joints)
            homeward[0] = 0
            damped = j @ j.T + DAMPING * np.eye(6)
            step = homeward + j.T @ np.linalg.solve(damped, error - j @ homeward)
            step *= min(1, LARGEST_STEP / np.abs(step).max())
            joints[:] = np.clip(joints + step, *self.limits)
        raise RuntimeError(f"The {self.arm.folder} cannot reach {grip.round(2)}.")

    def _forward(self, pose: Array) -> None:
        self._data.qpos = self.qpos(pose)
        mujoco.mj_kinematics(self.model, self._data)
