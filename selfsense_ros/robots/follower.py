"""Trajectories as a stream of positions, for robots that only take positions."""

from collections.abc import Mapping

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command


class Follower:
    """Interpolates linearly. A trajectory replaces the last one for the joints that it names."""

    def __init__(self) -> None:
        self._plans: dict[str, tuple[Array, Array]] = {}

    def follow(self, command: Command, pose: Mapping[str, float]) -> None:
        """`pose` holds every joint that may be commanded, where it is now."""
        if unknown := [name for name in command.names if name not in pose]:
            raise SelfsenseError(f"the position of {', '.join(unknown)} is unknown; check the name")
        if not np.isfinite(command.positions).all() or (np.diff(command.times_s) <= 0).any():
            raise SelfsenseError("a trajectory needs finite positions at increasing times")
        now_ns = command.received_ns
        times_ns = (command.stamp_ns or now_ns) + np.round(command.times_s * 1e9).astype(np.int64)
        if not len(times_ns) or times_ns[-1] < now_ns:
            raise SelfsenseError("a trajectory is empty or over; stamp it zero to start it now")
        here = {**pose, **self._targets(now_ns)}
        for name, positions in zip(command.names, command.positions.T, strict=True):
            plan = times_ns, positions
            if times_ns[0] > now_ns:
                plan = np.r_[now_ns, times_ns], np.r_[here[name], positions]
            self._plans[name] = plan

    def take(self, now_ns: int) -> dict[str, float]:
        """Targets of the joints that are under way. A joint's last target is given once."""
        targets = self._targets(now_ns)
        self._plans = {name: plan for name, plan in self._plans.items() if plan[0][-1] > now_ns}
        return targets

    def _targets(self, now_ns: int) -> dict[str, float]:
        return {
            name: float(np.interp(0, times_ns - now_ns, positions))
            for name, (times_ns, positions) in self._plans.items()
        }
