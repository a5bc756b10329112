"""The first stage: what the picture alone says."""

from selfsense_ros.core.body.motion_grid.detector import MotionDetector

__all__ = ["MotionDetector"]
