"""Notices that the camera has been moved since learning, so that it is not taken for company.

Both signs are needed. A room that has shifted while the body still fits means that the whole
robot was turned; a body that misfits in an unshifted room means that its joints are wrong.
"""

import math

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.landmarks import Landmarks

MOVED_SHARE = 0.035
"""Of the picture's width."""
WORSE_FIT = 0.1
CHECK_S = 1.0


class MountingCheck:
    def __init__(self, landmarks: Landmarks, usual_misfit: float) -> None:
        self._landmarks = landmarks
        self._misfit_limit = usual_misfit + WORSE_FIT
        self._unchecked_s = math.inf
        self.complaint = ""
        """Why frames can't be judged now; empty while the camera is in place."""
        self.report = ""
        """The latest complaint, kept for the run's summary."""

    def step(
        self, picture: Image, view: Array, misfit: float, jolted: bool, interval_s: float
    ) -> None:
        """`view` is the homography to the reference view that the joints account for.

        A camera that is being `jolted` has to come to rest before it is looked at.
        """
        self._unchecked_s = 0.0 if jolted else self._unchecked_s + interval_s
        if self._unchecked_s < CHECK_S or not (self.complaint or misfit > self._misfit_limit):
            return
        self._unchecked_s = 0.0
        height, width = picture.shape[:2]
        shift = self._landmarks.displacement(Landmarks.of(picture, view), (width, height))
        if shift is None and misfit > self._misfit_limit:
            return
        self.complaint = ""
        if shift is not None and shift > MOVED_SHARE * width:
            self.complaint = self.report = (
                f"the camera has moved since learning, by {shift / width:.0%} of the picture's "
                "width: put it back or learn again"
            )
