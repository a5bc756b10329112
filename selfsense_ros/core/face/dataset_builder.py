"""Keeps what a face model is learned from, in bounded memory."""

from collections.abc import Sequence

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.mirror.synchronizer import PosedFrame, Synchronizer
from selfsense_ros.core.streams.samples import Sample

MAX_BYTES = 600 * 2**20
MAX_FRAMES = 20_000
IDLE_FRAMES = 60
"""Of a long pause, this many frames are kept."""
IDLE_SHARE = 0.02


class FaceDatasetBuilder:
    """Learns of the joints in `joint_names`, or of all that move if it is empty. Picklable."""

    def __init__(self, joint_names: Sequence[str] = ()) -> None:
        self.synchronizer = Synchronizer(joint_names, lag_s=0.0)
        self.image_size: tuple[int, int] | None = None
        self.duration_s = 0.0
        """Of the frames kept, without pauses."""
        self.times_s: list[float] = []
        self.positions: list[Array] = []
        self._jpegs: list[Array] = []
        self._bytes = 0
        self._idle = 0
        self._low = self._high = self._anchor = np.zeros(0)

    @property
    def is_full(self) -> bool:
        return self._bytes >= MAX_BYTES or len(self._jpegs) >= MAX_FRAMES

    def add(self, sample: Sample) -> None:
        for frame in self.synchronizer.add(sample):
            self._keep(frame)

    def finish(self) -> None:
        for frame in self.synchronizer.flush():
            self._keep(frame)

    def image(self, index: int) -> Image:
        return decode(self._jpegs[index])

    def _keep(self, frame: PosedFrame) -> None:
        self.image_size = self.image_size or frame.size
        if frame.size != self.image_size:
            sizes = " to ".join(
                f"{width}x{height}" for width, height in (self.image_size, frame.size)
            )
            raise SelfsenseError(f"The images change from {sizes}: use one camera mode throughout.")
        if self.is_full or np.isnan(frame.pose).all() or self._is_idle(frame.pose):
            return
        if self.times_s:
            self.duration_s += min(frame.time_s - self.times_s[-1], 1.0)
        self.times_s.append(frame.time_s)
        self.positions.append(frame.pose)
        self._jpegs.append(encode(frame.image))
        self._bytes += self._jpegs[-1].size

    def _is_idle(self, positions: Array) -> bool:
        if len(positions) != len(self._anchor):
            self._low = self._high = self._anchor = positions
        self._low, self._high = np.fmin(self._low, positions), np.fmax(self._high, positions)
        self._idle += 1
        if not (np.abs(positions - self._anchor) <= IDLE_SHARE * (self._high - self._low))[
            ~np.isnan(positions)
        ].all():
            self._idle, self._anchor = 0, positions
        return self._idle > IDLE_FRAMES


def encode(image: Image) -> Array:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 92))[1]


def decode(jpeg: Array) -> Image:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
