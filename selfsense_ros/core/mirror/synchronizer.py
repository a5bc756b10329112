"""Puts each frame beside the pose that it shows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_image_limit
from selfsense_ros.core.mirror.pictures import halve_to, thumbnail
from selfsense_ros.core.streams.clock import LONGEST_STEP_NS, SECOND_NS, to_ns
from selfsense_ros.core.streams.health import Faults
from selfsense_ros.core.streams.joint_history import JointHistory, Timeline
from selfsense_ros.core.streams.pairing import Pairing
from selfsense_ros.core.streams.samples import Frame, JointSample, Sample

SHORTEST_STEP_NS = 60_000_000
"""Servos are slow, so frames that follow faster than this are skipped."""
WIDEST = 700
JOINT_WAIT_NS = SECOND_NS // 2


@dataclass(frozen=True)
class PosedFrame:
    time_s: float
    """Always rises, whatever the clocks do."""
    image: Image
    pose: Array
    """NaN for a joint that has never been reported."""
    stamp_ns: int = 0
    size: tuple[int, int] = (0, 0)
    """Of the frame. A large one is halved to make `image`."""
    after_gap: bool = False
    after_loop: bool = False

    @cached_property
    def thumbnail(self) -> Array:
        return thumbnail(self.image)

    def enlarged(self, mask: Mask) -> Mask:
        """A mask of `image`, at the frame's own size."""
        return cv2.threshold(cv2.resize(mask, self.size), 127, 255, cv2.THRESH_BINARY)[1]


class Synchronizer:
    """Follows the joints in `joint_names`, or all that turn up if it is empty."""

    def __init__(self, joint_names: Sequence[str], lag_s: float, widest: int = WIDEST) -> None:
        self.faults = Faults()
        self.joints = JointHistory(joint_names, self.faults)
        self._pairing: Pairing[tuple[Image, int, tuple[int, int]]] = Pairing(
            self.joints, JOINT_WAIT_NS, self.faults
        )
        self._lag_ns, self._widest = to_ns(lag_s), widest
        self._kept_ns: int | None = None
        self._previous: tuple[int, int] | None = None
        self._time_s = 0.0

    def add(self, sample: Sample) -> list[PosedFrame]:
        if isinstance(sample, JointSample):
            self.joints.add(sample)
        if not isinstance(sample, Frame):
            return []
        height, width = sample.image.shape[:2]
        check_image_limit(width, height)
        if self._kept_ns is None or not 0 <= sample.time_ns - self._kept_ns < SHORTEST_STEP_NS:
            self._kept_ns = sample.time_ns
            item = halve_to(sample.image, self._widest), sample.time_ns, (width, height)
            self._pairing.add(item, sample.stamp_ns, sample.received_ns)
        return self._take(sample.received_ns)

    def flush(self) -> list[PosedFrame]:
        return self._take(None)

    def run(self, samples: Iterable[Sample]) -> Iterator[PosedFrame]:
        for sample in samples:
            yield from self.add(sample)
        yield from self.flush()

    def health(self) -> dict[str, str]:
        """Counts, and warnings under keys that start with `warning`."""
        health = self.faults.health()
        if missing := self.joints.missing():
            health["warning: missing joints"] = f"No position yet for {', '.join(missing)}."
        return health

    def check_joints(self) -> None:
        if missing := self.joints.missing():
            raise SelfsenseError(
                f"The joint states never give a position for {', '.join(missing)}: "
                "check the joint names and topics."
            )

    def _take(self, now_ns: int | None) -> list[PosedFrame]:
        frames = []
        while (paired := self._pairing.take(self._lag_ns, now_ns)) is not None:
            epoch, previous_ns = self._previous or (paired.epoch, paired.time_ns)
            self._previous = paired.epoch, paired.time_ns
            step_ns, looped = paired.time_ns - previous_ns, paired.epoch != epoch
            gap = looped or abs(step_ns) > LONGEST_STEP_NS
            self._time_s += (LONGEST_STEP_NS if gap else max(step_ns, 1000)) / SECOND_NS
            image, stamp_ns, size = paired.item
            pose = _pose_at(paired.timeline, paired.time_ns - self._lag_ns)
            frames.append(PosedFrame(self._time_s, image, pose, stamp_ns, size, gap, looped))
        return frames


def _pose_at(timeline: Timeline, time_ns: int) -> Array:
    """Silent joints are where they last were, since some drivers report only changes."""
    pose = timeline.poses(np.array([time_ns]))[0]
    for track in timeline.tracks:
        if np.isnan(pose[track.columns[0]]):
            rows = track.times_ns[: track.length].searchsorted(time_ns, "right")
            known = np.flatnonzero(~np.isnan(track.positions[:rows, 0]))
            if len(known):
                pose[track.columns] = track.positions[known[-1]]
    return pose
