"""Where the commands have asked each joint to be, over the last few seconds."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.commanded_path import CommandedPath
from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.joint_history import MAX_POSITION, Timeline
from selfsense_ros.core.streams.joint_track import JointTrack
from selfsense_ros.core.streams.samples import Command

MAX_QUEUED = 4096
KEPT_S = 5.0
IDLE_S = 1.0
"""So long after its last command a joint is at rest, or may be driven in some other way."""
OWN_START_S = 0.1
"""A trajectory whose first point comes sooner says itself where it sets out from."""
SUPERSEDED_S = 0.01
STAMP_WINDOW_S = (-2.0, 60.0)
"""A command stamped further than this from its arrival is on another clock."""


class CommandHistory:
    """Follows trajectories linearly, as ros2_control does: each replaces the rest of the last.

    A command takes its place on the joints' clock only when the frames have reached it, so the
    order in which messages were handed over makes no difference.
    """

    def __init__(self, names: Sequence[str], faults: Faults, topic_only: bool) -> None:
        self.count = 0
        self._vouches_s = np.inf if topic_only else IDLE_S
        self._columns = {name: column for column, name in enumerate(names)}
        self._faults = faults
        self._queue: deque[Command] = deque(maxlen=MAX_QUEUED)
        self.clear()

    def clear(self) -> None:
        self._origin_ns: int | None = None
        self._times_s = np.zeros(1)
        self._targets = np.full((1, len(self._columns)), np.nan)
        self._ends_s = np.full(len(self._columns), -np.inf)
        self._paths: dict[int, CommandedPath] = {}

    def add(self, command: Command) -> None:
        times_s, positions = command.times_s, command.positions
        if positions.shape != (len(times_s), len(command.names)):
            self._faults[Fault.UNUSABLE_COMMANDS] += 1
            return
        places = [place for place, name in enumerate(command.names) if name in self._columns]
        if not places:
            return
        numbers = np.append(positions[:, places], times_s)
        if not (np.abs(numbers) < MAX_POSITION).all() or (np.diff(times_s) < 0).any():
            self._faults[Fault.UNUSABLE_COMMANDS] += 1
        elif len(times_s):
            self.count += 1
            self._queue.append(command)

    def targets(self, timeline: Timeline, time_ns: int, ages_s: Array) -> Array | None:
        """(ages, joints) before `time_ns`, NaN for joints without a command; None if all are."""
        if self._queue:
            self._catch_up(timeline, time_ns)
        if self._origin_ns is None:
            return None
        now_s = (time_ns - self._origin_ns) / SECOND_NS
        lapsed = self._ends_s <= now_s - self._vouches_s
        if (count := np.count_nonzero(lapsed)) == len(lapsed):
            return None
        targets = self._at(now_s - ages_s)
        if count:
            targets[:, lapsed] = np.nan
        return targets

    def are_on_path(self, joints: Array, timeline: Timeline, time_ns: int, radians: Array) -> bool:
        """Whether the `joints`, a mask, keep to their latest trajectories, however slowly."""
        paths = [self._paths.get(column) for column in np.flatnonzero(joints).tolist()]
        distinct = {id(path): path for path in paths}.values()
        return all(path and path.is_kept(timeline, time_ns, radians) for path in distinct)

    def _catch_up(self, timeline: Timeline, time_ns: int) -> None:
        track = max(timeline.tracks, key=lambda track: len(track.columns))
        row = min(int(track.times_ns[: track.length].searchsorted(time_ns)), track.length - 1)
        while self._queue and self._queue[0].received_ns < track.received_ns[row]:
            command = self._queue.popleft()
            arrival_ns = _arrival_ns(track, command.received_ns)
            following = self._queue[0] if self._queue else None
            if (
                following is not None
                and following.received_ns < track.received_ns[row]
                and following.names == command.names
                and _arrival_ns(track, following.received_ns) // round(SUPERSEDED_S * SECOND_NS)
                == arrival_ns // round(SUPERSEDED_S * SECOND_NS)
            ):
                continue
            self._follow(command, arrival_ns, timeline.poses(np.array([arrival_ns]))[0])

    def _follow(self, command: Command, arrival_ns: int, pose: Array) -> None:
        self._origin_ns = self._origin_ns or arrival_ns
        arrival_s = (arrival_ns - self._origin_ns) / SECOND_NS
        delay_s = (command.stamp_ns - arrival_ns) / SECOND_NS
        if not (command.stamp_ns and STAMP_WINDOW_S[0] < delay_s < STAMP_WINDOW_S[1]):
            delay_s = 0.0
        points_s = arrival_s + delay_s + command.times_s
        self._keep_path(command, arrival_ns, points_s - arrival_s, pose)
        ahead = points_s > arrival_s
        ahead[-1] = True
        points_s = np.append(arrival_s, np.maximum(points_s[ahead], arrival_s + 1e-3))

        first = max(int(self._times_s.searchsorted(arrival_s - KEPT_S)) - 1, 0)
        times_s = np.union1d(self._times_s[first:], points_s)
        targets = self._at(times_s)
        now = int(times_s.searchsorted(arrival_s))
        for name, positions in zip(command.names, command.positions[ahead].T, strict=True):
            if (column := self._columns.get(name)) is None:
                continue
            if arrival_s - self._ends_s[column] > IDLE_S:
                # A controller at rest sets out from wherever the joint has been left.
                targets[:, column] = positions[0] if np.isnan(pose[column]) else pose[column]
            path = np.append(targets[now, column], positions)
            targets[now:, column] = np.interp(times_s[now:], points_s, path)
            self._ends_s[column] = points_s[-1]
        needed = times_s <= self._ends_s.max()
        self._times_s, self._targets = times_s[needed], targets[needed]

    def _keep_path(self, command: Command, arrival_ns: int, times_s: Array, pose: Array) -> None:
        places = [place for place, name in enumerate(command.names) if name in self._columns]
        columns = [self._columns[command.names[place]] for place in places]
        positions = command.positions[:, places]
        if times_s[0] > OWN_START_S:
            times_s, positions = np.append(0, times_s), np.vstack([pose[columns], positions])
        self._paths |= dict.fromkeys(
            columns, CommandedPath(columns, arrival_ns, times_s, positions)
        )

    def _at(self, times_s: Array) -> Array:
        places = np.interp(times_s, self._times_s, np.arange(len(self._times_s)))
        rows = places.astype(int)
        before, after = self._targets.take(rows, 0), self._targets.take(rows + 1, 0, mode="clip")
        return before + (places - rows)[:, None] * (after - before)


def _arrival_ns(track: JointTrack, received_ns: int) -> int:
    """Between the joint states on either side, since a simulator's clock keeps its own pace."""
    after = int(track.received_ns[: track.length].searchsorted(received_ns, "right"))
    if after == 0:
        return int(track.times_ns[0]) - (int(track.received_ns[0]) - received_ns)
    rows = [after - 1, min(after, track.length - 1)]
    (start_ns, end_ns), (first_ns, last_ns) = (
        track.times_ns[rows].tolist(),
        track.received_ns[rows].tolist(),
    )
    return start_ns + (end_ns - start_ns) * (received_ns - first_ns) // max(last_ns - first_ns, 1)
