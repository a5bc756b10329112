"""Merges joint states by name, whichever publishers they come from and in whatever order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.limits import check_joint_limit
from selfsense_ros.core.streams.health import Fault, Faults
from selfsense_ros.core.streams.joint_source import JointSource
from selfsense_ros.core.streams.joint_track import JointTrack, short_way
from selfsense_ros.core.streams.samples import JointSample

MAX_LAYOUTS = 256
MAX_POSITION = 1e9


@dataclass(frozen=True)
class Timeline:
    """All the joints over a stretch of time in which the clock runs forward."""

    tracks: tuple[JointTrack, ...]
    joint_count: int

    def poses(self, times_ns: Array) -> Array:
        """(times, joints), NaN for a joint with no fresh reading."""
        if self._is_one_track:
            return self.tracks[0].at(times_ns)
        poses = np.full((len(times_ns), self.joint_count), np.nan)
        for track in self.tracks:
            poses[:, track.columns] = track.at(times_ns)
        return poses

    def movements(self, starts_ns: Array, ends_ns: Array) -> tuple[Array, Array]:
        """The poses at the ends, and their changes since the starts."""
        poses = self.poses(np.concatenate([starts_ns, ends_ns]))
        before, after = poses[: len(starts_ns)], poses[len(starts_ns) :]
        return after, short_way(after - before, self.continuous)

    @property
    def continuous(self) -> Array:
        if self._is_one_track:
            return self.tracks[0].continuous
        continuous = np.zeros(self.joint_count)
        for track in self.tracks:
            continuous[track.columns] = track.continuous
        return continuous

    @property
    def _is_one_track(self) -> bool:
        return len(self.tracks) == 1 and len(self.tracks[0].columns) == self.joint_count

    def excerpt(self, start_ns: int, end_ns: int) -> "Timeline":
        tracks = tuple(track.excerpt(start_ns, end_ns) for track in self.tracks)
        return Timeline(tracks, self.joint_count)


type _Route = list[tuple[JointSource, Array]]
"""For one list of names: the sources that it fills, and where their joints stand in it."""


class JointHistory:
    """Keeps the named joints, or every joint that turns up if none is named.

    Joints that have always arrived together share a source, so the usual message costs one row.
    """

    def __init__(self, names: Sequence[str], faults: Faults, radians: Array | None = None) -> None:
        """`radians` holds a radian in each named joint's unit, if that is known."""
        check_joint_limit(len(names))
        self.names = list(dict.fromkeys(names))
        self.sources: list[JointSource] = []
        self.message_count = 0
        self._takes_any = not names
        self._seen: set[str] = set()
        self._faults = faults
        self._radians = radians
        self._routes: dict[tuple[str, ...], _Route] = {}

    def add(self, sample: JointSample) -> None:
        self.message_count += 1
        names, positions = sample.names, np.asarray(sample.positions, float)
        if positions.shape != (len(names),):
            self._faults[Fault.UNUSABLE_JOINT_STATES] += 1
            return
        if not math.hypot(*positions.tolist()) < MAX_POSITION:
            usable = np.abs(positions) < MAX_POSITION
            if not usable.any() or any(names[i] in self.names for i in np.flatnonzero(~usable)):
                self._faults[Fault.UNUSABLE_JOINT_STATES] += 1
            names, positions = tuple(compress(names, usable.tolist())), positions[usable]
        route = self._route(names)
        if not sample.stamp_ns and route:
            self._faults[Fault.ZERO_JOINT_STAMPS] += 1
        for source, places in route:
            source.add(sample, positions.take(places))

    def missing(self) -> list[str]:
        """The named joints that have never had a usable position."""
        return [name for name in self.names if name not in self._seen]

    def forget(self) -> None:
        """Drop the readings and their clocks. Joints keep their columns."""
        self.sources = []
        self._routes.clear()

    def _route(self, names: tuple[str, ...]) -> _Route:
        if (route := self._routes.get(names)) is not None:
            return route
        places = {name: place for place, name in enumerate(names)}
        if self._takes_any:
            known = list(dict.fromkeys([*self.names, *places]))
            check_joint_limit(len(known))
            self.names = known
        place_of = np.array([places.get(name, -1) for name in self.names], int)
        self._seen.update(compress(self.names, place_of >= 0))
        self._regroup(place_of >= 0)
        sources = [(source, place_of[source.track.columns]) for source in self.sources]
        if len(self._routes) >= MAX_LAYOUTS:
            self._routes.clear()
        self._routes[names] = [(source, found) for source, found in sources if found[0] >= 0]
        return self._routes[names]

    def _regroup(self, named: Array) -> None:
        """Split and add sources until a message with these joints fills each or leaves it alone."""
        new = named.copy()
        sources = []
        for source in self.sources:
            new[source.track.columns] = False
            chosen = named[source.track.columns]
            if chosen.all() or not chosen.any():
                sources.append(source)
            else:
                sources += [source.part(chosen), source.part(~chosen)]
                self._routes.clear()
        if new.any():
            epoch = max((source.epoch for source in sources), default=0)
            radians = None if self._radians is None else self._radians[new]
            sources.append(JointSource(np.flatnonzero(new), self._faults, epoch, radians))
        self.sources = sources
