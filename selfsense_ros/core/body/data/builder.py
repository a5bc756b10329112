"""Gathers what a body model learns from, in bounded memory."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from typing import NamedTuple

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.aspect import check_same_shape
from selfsense_ros.core.body.data.assembly import assemble
from selfsense_ros.core.body.data.codec import to_jpeg
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.data.hints import STAMP_TOLERANCE_NS
from selfsense_ros.core.body.data.runs import Run, RunSample
from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.body.settings import PairingSettings
from selfsense_ros.core.body.working_size import (
    key_frame_size,
    shrink,
    working_pictures,
    working_size,
)
from selfsense_ros.core.errors import NothingToLearnError, SelfsenseError
from selfsense_ros.core.limits import check_image_limit
from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.joint_history import JointHistory
from selfsense_ros.core.streams.pairing import MAX_LAG_NS, Paired, Pairing
from selfsense_ros.core.streams.samples import Frame, JointSample, Sample

DETAIL_PERIOD_S = 0.19
"""Frames this far apart are also kept in detail, for key frames to be chosen from."""


class _Kept(NamedTuple):
    grid: MotionGrid
    image: Image
    detail: Array | None


class DatasetBuilder:
    """Learns of the joints in `joint_names`, or of all that turn up if it is empty.

    Frames with the stamps `pinned_ns` are always kept, in detail.
    """

    def __init__(self, joint_names: Sequence[str] = (), pinned_ns: Collection[int] = ()) -> None:
        self.duration_s = 0.0
        """Of the video seen so far, without its gaps."""
        self._faults = Faults()
        self._joints = JointHistory(joint_names, self._faults)
        self._sample = RunSample()
        self._image_size: tuple[int, int] | None = None
        self._recording = 0
        self._run: Run | None = None
        self._epoch = 0
        self._pinned_ns = tuple(pinned_ns)
        self._next_detail_s = 0.0
        self._open_streams()

    def add(self, sample: Sample) -> None:
        if isinstance(sample, JointSample):
            self._joints.add(sample)
        elif isinstance(sample, Frame):
            self._add_frame(sample)
            self._collect(sample.received_ns)

    def start_recording(self) -> None:
        """What follows has its own clocks and may have another lag."""
        self._finish()
        self._recording += 1
        self._joints.forget()
        self._open_streams()

    def take_paired_frames(self) -> PairedFrames:
        """Hands them over, and keeps no copy.

        Raises `NothingToLearnError`, saying why, if they can't teach a model.
        """
        self._finish()
        runs, self._sample = self._sample.runs, RunSample()
        if self._image_size is None:
            raise NothingToLearnError("The recording has no usable image: check the camera.")
        if missing := self._joints.missing():
            raise SelfsenseError(
                f"The joint states never give a position for {', '.join(missing)}: "
                "check the joint names."
            )
        try:
            return assemble(runs, self._joints.names, self._image_size)
        except NothingToLearnError as error:
            if self._faults[Fault.CONFLICTING_JOINT_STATES]:
                raise NothingToLearnError(Fault.CONFLICTING_JOINT_STATES.value) from error
            raise

    def snapshot(self) -> "DatasetBuilder":
        """A copy that does not change as this one goes on. Finished runs never do."""
        return deepcopy(self, {id(run): run for run in self._sample.runs})

    def health(self) -> dict[str, str]:
        """Counts, and warnings under keys that start with `warning`."""
        return self._faults.health()

    def _open_streams(self) -> None:
        self._detector = MotionDetector()
        self._pairing: Pairing[_Kept] = Pairing(
            self._joints, to_ns(PairingSettings().joint_wait_s), self._faults
        )

    def _add_frame(self, frame: Frame) -> None:
        height, width = frame.image.shape[:2]
        check_image_limit(width, height)
        self._image_size = self._image_size or (width, height)
        check_same_shape((width, height), self._image_size, "earlier ones are")
        grid = self._detector.step(frame)
        pinned, detail = self._is_pinned(grid), None
        if grid.repeated and not pinned:
            return
        self.duration_s += grid.interval_s
        if pinned or self.duration_s >= self._next_detail_s:
            self._next_detail_s = self.duration_s + DETAIL_PERIOD_S
            detail = to_jpeg(shrink(frame.image, key_frame_size(self._image_size)))
        _, image = working_pictures(frame.image, working_size(self._image_size))
        self._pairing.add(_Kept(grid, image, detail), frame.stamp_ns, frame.received_ns)

    def _is_pinned(self, grid: MotionGrid) -> bool:
        return any(abs(grid.stamp_ns - each) <= STAMP_TOLERANCE_NS for each in self._pinned_ns)

    def _collect(self, now_ns: int | None) -> None:
        """Take the frames for which the joints cover every possible lag."""
        while (paired := self._pairing.take(-MAX_LAG_NS, now_ns)) is not None:
            grid, image, detail = paired.item
            run = self._run_for(paired)
            run.timeline = paired.timeline
            run.images.append(image)
            run.grids.append(grid)
            run.times_ns.append(paired.time_ns)
            run.details.append(detail)
            run.pinned |= self._is_pinned(grid)

    def _run_for(self, paired: Paired[_Kept]) -> Run:
        follows = paired.item.grid.interval_s > 0 and paired.epoch == self._epoch
        self._epoch = paired.epoch
        if self._run is None or self._run.is_full or not follows:
            self._close_run()
            self._run = Run(self._recording, paired.timeline, follows)
        return self._run

    def _close_run(self) -> None:
        if self._run is not None:
            self._sample.add(self._run)
            self._run = None

    def _finish(self) -> None:
        self._collect(None)
        self._close_run()
