"""Frames paired with poses: what a body method learns from."""

from dataclasses import dataclass

from selfsense_ros.core.arrays import Array


@dataclass(frozen=True)
class Lesson:
    """A bounded sample of a recording, as runs of consecutive frames in time order.

    Repeated frames and frames without fresh joints are left out.
    """

    joint_names: tuple[str, ...]
    """The joints that moved."""
    image_size: tuple[int, int]
    """Width and height of the camera's images."""
    lag_s: float
    images: Array
    """uint8 (n, height, width, 3), at the working size."""
    poses: Array
    """(n, joints), when each frame was taken."""
    movements: Array
    """(n, joints), since the frame that the grid compared with."""
    grids: Array
    """float32 (n, rows, columns)."""
    intervals_s: Array
    """(n,), since the previous row's frame; 0 where a new run starts."""
