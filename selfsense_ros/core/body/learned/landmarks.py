"""Notices that the camera is no longer where it was, by features of the room it learned in."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.flow import grey

FEATURES = 400
MIN_AGREEING = 12
MIN_SPAN = 0.3
UPRIGHT = 0.8
ZOOM = 2


@dataclass(frozen=True)
class Landmarks:
    """ORB descriptors, and their places in the reference view."""

    places: Array
    descriptors: Array

    @classmethod
    def of(cls, picture: Image, view: Array, count: int = FEATURES) -> "Landmarks":
        """`view` takes the picture's pixels to the reference view."""
        orb = cv2.ORB.create(count, nlevels=3, edgeThreshold=16, patchSize=25, fastThreshold=6)
        points, descriptors = orb.detectAndCompute(
            cv2.resize(grey(picture), None, fx=ZOOM, fy=ZOOM), None
        )
        if descriptors is None:
            return cls(np.empty((0, 2), np.float32), np.empty((0, 32), np.uint8))
        places = np.array([[point.pt for point in points]], np.float32) / ZOOM
        return cls(cv2.perspectiveTransform(places, view)[0], descriptors)

    def offset(self, seen: "Landmarks", size: tuple[int, int]) -> Array | None:
        """Takes the places `seen` to those learned; None if the room is not recognised."""
        if min(len(self.places), len(seen.places)) < MIN_AGREEING:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, True).match(seen.descriptors, self.descriptors)
        if len(matches) < MIN_AGREEING:
            return None
        now, learned = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
        shift, agree = cv2.estimateAffinePartial2D(
            seen.places[now], self.places[learned], ransacReprojThreshold=2, maxIters=300
        )
        if shift is None or shift[0, 0] < UPRIGHT or agree.sum() < MIN_AGREEING:
            return None
        # One piece of furniture that has been moved agrees with itself too.
        if (np.ptp(seen.places[now][agree.ravel() > 0], axis=0) < MIN_SPAN * np.array(size)).any():
            return None
        return np.vstack([shift, [0, 0, 1]])
