"""Servos behind a controller, which notes any step in what it is asked to do."""

import numpy as np

from selfsense_ros.core.babbling.moves import clip_between, interpolate

LARGEST_STEP = 0.02


class StepMeter:
    """Adds up a target's travel beyond the speed limit, so that a step in parts counts whole.

    Travel back towards the robot is free: it only ends a push.
    """

    def __init__(self, speed):
        self._speed, self._excess, self.largest = speed, 0.0, 0.0

    def note(self, after, places, seconds):
        travel = np.abs(after - clip_between(after, *places))
        self._excess = np.maximum(self._excess + travel - self._speed * seconds, 0)
        self.largest = max(self.largest, self._excess.max())


class Controller:
    """Takes trajectories as joint_trajectory_controller does, or positions as they come.

    `scale` slows a trajectory's clock, or with positions the motors.
    """

    def __init__(self, pose, speed, scale=1.0, lag_s=0.0, sag=0.0, from_target=True):
        self.pose, self.speed = np.array(pose, float), np.asarray(speed)
        self.scale, self.lag_s, self.sag, self.from_target = scale, lag_s, sag, from_target
        self.target = self.pose + sag
        self.active = True
        self.walls = np.full((2, len(self.pose)), [[-np.inf], [np.inf]])
        self.steps = StepMeter(self.speed)
        self._plan, self._top_speed = None, np.inf

    @property
    def pressing(self):
        wanted = self.target - self.sag
        return np.abs(wanted - np.clip(wanted, *self.walls)).max()

    def follow(self, times_s, positions):
        if self.active:
            assert (np.diff(times_s) > 0).all()
            start = self.target if self.from_target else self.pose
            self._plan, self._time_s = (np.r_[-1e-9, times_s], np.vstack([start, positions])), 0.0
            self._replaced, self._top_speed = self.target, np.inf

    def go_to(self, positions, within_s):
        if self.active:
            self._aim(np.array(positions), within_s)
            self._plan, self._top_speed = (
                None,
                np.inf if self.scale == 1 else self.scale * self.speed,
            )

    def deactivate(self):
        self.active, self._plan, self.target = False, None, self.pose + self.sag

    def step(self, seconds):
        if self._plan:
            self._time_s += seconds * self.scale
            # One that sets out from the measured pose may return to the target that it had.
            earlier = [self._replaced] if self._time_s <= self._plan[0][1] + seconds else []
            self._aim(interpolate(self._time_s, *self._plan), seconds, *earlier)
        change = (self.target - self.sag - self.pose) * (
            1 - np.exp(-seconds / (self.lag_s or 1e-9))
        )
        reach = self._top_speed * seconds
        self.pose = np.clip(self.pose + np.clip(change, -reach, reach), *self.walls)

    def _aim(self, target, seconds, *places):
        self.steps.note(target, (self.target, self.pose, *places), seconds)
        self.target = target
