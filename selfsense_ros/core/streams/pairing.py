"""Holds each frame until the joints that it shows have arrived, and puts it on their clock."""

import statistics
from collections import deque
from dataclasses import dataclass

from selfsense_ros.core.streams.clock import SECOND_NS, Step, StreamClock
from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.joint_history import JointHistory, Timeline
from selfsense_ros.core.streams.joint_source import JointSource
from selfsense_ros.core.streams.joint_track import JointTrack

MAX_LAG_NS = 1_200_000_000
"""A second either way, on top of a camera's own delay."""
MAX_TRANSPORT_NS = 1_300_000_000
MAX_WAITING = 256
NEGLIGIBLE_LEAD_NS = 12_000_000


def without_negligible_lead(lag_ns: int) -> int:
    """A lag just below zero would make each frame wait for a further joint state, for nothing."""
    return 0 if -NEGLIGIBLE_LEAD_NS <= lag_ns < 0 else lag_ns


@dataclass(frozen=True, slots=True)
class Paired[Item]:
    item: Item
    time_ns: int
    """The frame's time on the joints' clock, not corrected for lag."""
    timeline: Timeline
    epoch: int
    """Changes whenever either clock has jumped back."""
    skew_ns: int
    """How far the frame's stamp is ahead of the stamps of joint states that arrive with it."""


@dataclass(frozen=True, slots=True)
class _Waiting[Item]:
    item: Item
    time_ns: int
    received_ns: int
    has_stamps: bool
    loops: int


class Pairing[Item]:
    """Frames leave in the order they came. What they are paired with depends on stamps alone,
    as long as the joints arrive within the wait and the two clocks are related."""

    def __init__(self, joints: JointHistory, wait_ns: int, faults: Faults) -> None:
        self._joints = joints
        self._wait_ns = wait_ns
        self._faults = faults
        self._clock = StreamClock()
        self._loops = 0
        self._waiting: deque[_Waiting[Item]] = deque()
        self._loops_ahead: dict[int, int] = {}
        """By a source's first column: its backward jumps less the camera's, once both settled."""
        self._skews_ns: deque[int] = deque(maxlen=15)

    def add(self, item: Item, stamp_ns: int, received_ns: int) -> None:
        if self._clock.tick(stamp_ns, received_ns) is Step.BACK:
            self._loops += 1
            self._faults[Fault.BACKWARD_JUMPS] += 1
        if not stamp_ns:
            self._faults[Fault.ZERO_IMAGE_STAMPS] += 1
        clock = self._clock
        self._waiting.append(
            _Waiting(item, clock.time_ns, received_ns, clock.has_stamps, self._loops)
        )

    def take(self, lag_ns: int, now_ns: int | None) -> Paired[Item] | None:
        """The oldest frame, once the joints reach its time less `lag_ns` or its wait is over.

        `now_ns` is on the receive clock; None ends every wait.
        """
        if not self._waiting:
            return None
        frame = self._waiting[0]
        longest_ns = self._wait_ns + MAX_LAG_NS + max(-lag_ns, 0)
        if len(self._waiting) > MAX_WAITING or (
            now_ns is not None and now_ns - frame.received_ns >= longest_ns
        ):
            now_ns = None

        def is_expected(latest_received_ns: int) -> bool:
            since_ns = max(latest_received_ns, frame.received_ns)
            return now_ns is not None and now_ns - since_ns < self._wait_ns

        sources = self._joints.sources
        joint_count = len(self._joints.names)
        if sum(len(source.track.columns) for source in sources) < max(joint_count, 1) and (
            is_expected(frame.received_ns)
        ):
            return None
        if is_expected(frame.received_ns) and any(
            source.epoch < self._epoch(source, frame) for source in sources
        ):
            return None
        tracks = [self._track(source, frame) for source in sources]
        skew_ns, least_ns = _skews(frame, tracks)
        related = frame.has_stamps and -MAX_LAG_NS - MAX_TRANSPORT_NS <= least_ns <= MAX_LAG_NS
        time_ns = frame.time_ns - (0 if related else self._steady(skew_ns))
        for source, track in zip(sources, tracks, strict=True):
            is_behind = track is source.track and track.end_ns < time_ns - lag_ns
            if is_behind and is_expected(source.latest_received_ns):
                return None

        self._waiting.popleft()
        if not related and tracks:
            self._skews_ns.append(skew_ns)
            if frame.has_stamps:
                self._faults[Fault.UNRELATED_CLOCKS] += 1
        epoch = frame.loops + sum(self._loops_ahead.values())
        timeline = Timeline(tuple(tracks), joint_count)
        return Paired(frame.item, time_ns, timeline, epoch, least_ns if related else 0)

    def _epoch(self, source: JointSource, frame: _Waiting[Item]) -> int:
        key = int(source.track.columns[0])
        return frame.loops + self._loops_ahead.setdefault(key, source.epoch - frame.loops)

    def _track(self, source: JointSource, frame: _Waiting[Item]) -> JointTrack:
        """A bag's loop reaches camera and joints at about the same time, but in either order."""
        epoch = self._epoch(source, frame)
        just_looped = frame.received_ns - source.epoch_received_ns < self._wait_ns
        if source.epoch == epoch + 1 and just_looped and source.earlier is not None:
            return source.earlier
        if source.epoch > epoch:
            self._faults[Fault.BACKWARD_JUMPS] += 1
        self._loops_ahead[int(source.track.columns[0])] = source.epoch - frame.loops
        return source.track

    def _steady(self, skew_ns: int) -> int:
        """The skew without the jitter of arrival."""
        if self._skews_ns and abs(skew_ns - self._skews_ns[-1]) > SECOND_NS // 4:
            self._skews_ns.clear()
        return statistics.median_low([*self._skews_ns, skew_ns])


def _skews[Item](frame: _Waiting[Item], tracks: list[JointTrack]) -> tuple[int, int]:
    """By the joint state that arrived just before the frame: if its clock has run on since, and
    the least that it may be, given that a simulator's or a paused bag's clock stands still."""
    nearest = []
    for track in tracks:
        arrivals_ns = track.received_ns[: track.length]
        row = max(int(arrivals_ns.searchsorted(frame.received_ns, "right")) - 1, 0)
        since_ns = frame.received_ns - int(arrivals_ns[row])
        step_ns = int(track.times_ns[row] - track.times_ns[max(row - 1, 0)])
        ahead_ns = frame.time_ns - int(track.times_ns[row])
        least_ns = min(ahead_ns - since_ns, ahead_ns - min(since_ns, step_ns), key=abs)
        nearest.append((abs(since_ns), ahead_ns - since_ns, least_ns))
    return min(nearest, default=(0, 0, 0))[1:]
