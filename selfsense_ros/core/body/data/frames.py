"""Frames paired with poses: what a body method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from selfsense_ros.core.arrays import Array


@dataclass(frozen=True)
class PairedFrames:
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
    stamps_ns: Array
    details: dict[int, Array] = field(default_factory=dict)
    """Some rows' frames as JPEG, at up to `KEY_FRAME_PIXELS`."""
    resting: dict[str, float] = field(default_factory=dict)
    """Where the other joints stood."""

    def with_joints(self, names: Sequence[str]) -> "PairedFrames":
        """With these joints alone, moving or resting."""
        still = np.tile(list(self.resting.values()), (len(self.poses), 1))
        columns = [(*self.joint_names, *self.resting).index(name) for name in names]
        return replace(
            self,
            joint_names=tuple(names),
            poses=np.hstack([self.poses, still])[:, columns],
            movements=np.hstack([self.movements, 0 * still])[:, columns],
            resting={},
        )

    def with_rows(self, rows: Array) -> "PairedFrames":
        return replace(
            self,
            images=self.images[rows],
            poses=self.poses[rows],
            movements=self.movements[rows],
            grids=self.grids[rows],
            intervals_s=self.intervals_s[rows] * (np.diff(rows, prepend=-2) == 1),
            stamps_ns=self.stamps_ns[rows],
            details={new: self.details[row] for new, row in enumerate(rows) if row in self.details},
        )
