"""What a few seconds of a robot's topics say about whether it is ready. Imports no ROS."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from selfsense_ros.core.babbling.ranges import JointRange
from selfsense_ros.core.babbling.settings import BabblingSettings
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame, JointSample

MIN_RANGE = 0.015
"""In radians or metres: a joint that stays within this has not moved."""
SLOWEST_HZ = 4.0
HALF_S = 11.0
SAME_LAG_S = 0.06
CELL_MOVES = 0.02
WHOLE_PICTURE = 0.6


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "mend"]
    subject: str
    text: str


class Inspection:
    def __init__(self, ranges: Sequence[JointRange] = ()) -> None:
        self._ranges = ranges
        self._halves = (DatasetBuilder(), DatasetBuilder())
        self._times: dict[type, list[tuple[int, int]]] = {Frame: [], JointSample: []}
        self._positions: dict[str, list[float]] = {}
        self._frame: Frame | None = None

    def add(self, sample: Frame | JointSample) -> None:
        self._halves[self._filmed_s >= HALF_S].add(sample)
        self._times[type(sample)].append((sample.stamp_ns, sample.received_ns))
        if isinstance(sample, Frame):
            self._frame = sample
        elif len(sample.names) == len(sample.positions):
            for name, position in zip(sample.names, sample.positions, strict=True):
                if name and np.isfinite(position):
                    self._positions.setdefault(name, []).append(position)

    def findings(self) -> Iterator[Finding]:
        """Streams that never arrived are left to the caller, who knows why."""
        if self._frame is not None:
            height, width = self._frame.image.shape[:2]
            yield from self._stream("camera", Frame, f"{width}x{height}")
            if np.ptp(self._frame.image) < 10:
                yield Finding("mend", "camera", "The picture is blank; check lens cap and light.")
        if self._times[JointSample]:
            yield from self._stream("joints", JointSample, f"{len(self._positions)} joints")
            yield from self._names()
        if self._frame is not None and self._positions:
            yield self._body()
        for key, text in (self._halves[0].health() | self._halves[1].health()).items():
            if key.startswith("warning"):
                yield Finding("mend" if "conflicting" in key else "note", "inputs", text)

    @property
    def _filmed_s(self) -> float:
        times = self._times[Frame]
        return (times[-1][1] - times[0][1]) / SECOND_NS if times else 0.0

    def _stream(self, subject: str, kind: type, content: str) -> Iterator[Finding]:
        stamps_ns, arrivals_ns = np.array(self._times[kind]).T
        gaps_s = np.diff(arrivals_ns) / SECOND_NS
        rate_hz = 1 / gaps_s.mean() if gaps_s.any() else 0.0
        if rate_hz < SLOWEST_HZ:
            advice = "publish at 5 Hz or more; over Wi-Fi, use compressed images"
            yield Finding("mend", subject, f"{content} at only {rate_hz:.1f} Hz; {advice}.")
            return
        yield Finding("ok", subject, f"{content} at {rate_hz:.0f} Hz.")
        if gaps_s.max() > BabblingSettings().stale_after_s:
            yield Finding("note", subject, f"It paused for {gaps_s.max():.1f} s; check the link.")
        if not stamps_ns.all():
            return
        age_s = np.median(arrivals_ns - stamps_ns) / SECOND_NS
        if not np.ptp(stamps_ns):
            yield Finding("mend", subject, "Its stamp never changes; mend the driver's clock.")
        elif abs(age_s) > 1:
            advice = "set use_sim_time:=true for a simulator, or else synchronise the clocks"
            yield Finding("note", subject, f"Stamps are {age_s:.1f} s off this clock; {advice}.")
        else:
            yield Finding("ok", subject, f"Stamps are {age_s * 1000:.0f} ms old on arrival.")

    def _names(self) -> Iterator[Finding]:
        if not self._positions:
            yield Finding("mend", "joints", "No joint has a name and a position; fill in both.")
            return
        now = ", ".join(f"{name} {each[-1]:.2f}" for name, each in self._positions.items())
        yield Finding("ok", "joints", f"Now at: {now}.")
        for joint in self._ranges:
            if joint.name not in self._positions:
                text = f"The robot reports no {joint.name!r}; use the names above."
                yield Finding("mend", "ranges", text)
                continue
            position = self._positions[joint.name][-1]
            outside = max(joint.low - position, position - joint.high) > MIN_RANGE
            text = f"{joint.name} will ramp from {position:.2f} to {joint.posture:.2f}"
            text += ", from outside its range; keep that way clear." if outside else "."
            yield Finding("note" if outside else "ok", "ranges", text)

    def _body(self) -> Finding:
        if all(np.ptp(each) <= MIN_RANGE for each in self._positions.values()):
            how = "run this again while you jog the robot back and forth in the camera's view"
            return Finding("note", "body", f"No joint moved, so its view is unchecked; {how}.")
        if self._filmed_s < 2 * HALF_S:
            return Finding("note", "body", "Too little video to tell its view; raise --seconds.")
        paired, refusal = [], ""
        for half in self._halves:
            try:
                paired.append(half.take_paired_frames())
            except SelfsenseError as error:
                refusal = str(error)
        if not paired:
            return Finding("mend", "body", refusal)
        # Unrelated movements often line up by chance at some lag, but seldom twice at the same.
        if len(paired) < 2 or abs(paired[0].lag_s - paired[1].lag_s) > SAME_LAG_S:
            how = "keep the robot moving in the camera's view for the whole check"
            return Finding("note", "body", f"The picture does not clearly follow it; {how}.")
        if np.quantile((paired[1].grids > CELL_MOVES).mean(axis=(1, 2)), 0.9) > WHOLE_PICTURE:
            text = "The whole picture moves with the joints; make sure that it shows the body too."
            return Finding("note", "body", text)
        text = f"In view: the picture follows the joints, {paired[1].lag_s * 1000:.0f} ms behind."
        return Finding("ok", "body", text)
