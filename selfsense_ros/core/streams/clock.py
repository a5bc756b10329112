"""Turns one stream's stamps into usable times, and tells steps from gaps and loops."""

import statistics
from collections import deque
from enum import Enum, auto

SECOND_NS = 1_000_000_000
DISORDER_NS = 50_000_000
SHORTEST_GAP_NS = 220_000_000
LONGEST_STEP_NS = 1_100_000_000
STEPS_IN_A_GAP = 3.5


def to_ns(seconds: float) -> int:
    return round(seconds * SECOND_NS)


class Step(Enum):
    FIRST = auto()
    """Nothing before this message is on the same clock."""
    NEXT = auto()
    SAME = auto()
    """Stamped like the one before, or slightly earlier."""
    GAP = auto()
    BACK = auto()
    """Time jumped back, as when a bag loops."""


class StreamClock:
    def __init__(self) -> None:
        self.time_ns = 0
        """Of the latest message. A zero stamp becomes its arrival, on the stream's own clock."""
        self.has_stamps = False
        self._offset_ns = 0
        self._latest_stamp_ns = 0
        self._started = False
        self._steps_ns: deque[int] = deque(maxlen=9)

    def tick(self, stamp_ns: int, received_ns: int) -> Step:
        previous_ns = self.time_ns
        self.time_ns = stamp_ns or received_ns + self._offset_ns
        step = self._classify(stamp_ns, self.time_ns - previous_ns)
        self._started = True
        if stamp_ns:
            self.has_stamps = True
            self._latest_stamp_ns = stamp_ns
            self._offset_ns = stamp_ns - received_ns
        return step

    def _classify(self, stamp_ns: int, step_ns: int) -> Step:
        if not self._started:
            return Step.FIRST
        if step_ns < -DISORDER_NS:
            if not self.has_stamps:
                return Step.FIRST if stamp_ns else Step.BACK
            if 0 != stamp_ns < self._latest_stamp_ns - DISORDER_NS:
                return Step.BACK
        if step_ns <= 0:
            return Step.SAME
        self._steps_ns.append(step_ns)
        if step_ns > SHORTEST_GAP_NS:
            usual_ns = statistics.median_low(self._steps_ns)
            if step_ns > min(STEPS_IN_A_GAP * usual_ns, LONGEST_STEP_NS):
                return Step.GAP
        return Step.NEXT
