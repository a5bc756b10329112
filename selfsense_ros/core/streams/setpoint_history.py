"""Where the controllers say that they have been steering each joint."""

from collections.abc import Sequence

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.streams.clock import SECOND_NS, SHORTEST_GAP_NS
from selfsense_ros.core.streams.health import Faults
from selfsense_ros.core.streams.joint_history import JointHistory
from selfsense_ros.core.streams.samples import JointSample, Setpoint

LEAST_HISTORY_NS = SECOND_NS // 2


class SetpointHistory:
    """Setpoints are stamped like joint states, and kept like them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._history = JointHistory(names, Faults())

    @property
    def count(self) -> int:
        return self._history.message_count

    def add(self, setpoint: Setpoint) -> None:
        # A controller that has not been given a target yet leaves its reference empty.
        for positions in setpoint.positions:
            stamps = setpoint.stamp_ns, setpoint.received_ns
            self._history.add(JointSample(*stamps, setpoint.names, positions, sole_source=True))

    def override(self, targets: Array | None, time_ns: int, ages_s: Array) -> Array | None:
        """`targets` as `CommandHistory` gives them, with those of the controllers that speak."""
        for source in self._history.sources:
            track = source.track
            start_ns, end_ns = int(track.times_ns[0]), min(track.end_ns, time_ns)
            if end_ns - start_ns < LEAST_HISTORY_NS or time_ns - end_ns > SHORTEST_GAP_NS:
                continue
            times_ns = time_ns - (ages_s * SECOND_NS).astype(np.int64)
            setpoints = track.at(np.minimum(np.maximum(times_ns, start_ns), end_ns))
            if np.isnan(setpoints[:, 0]).any():
                continue
            if targets is None:
                targets = np.full((len(ages_s), len(self._history.names)), np.nan)
            targets[:, track.columns] = setpoints
        return targets
