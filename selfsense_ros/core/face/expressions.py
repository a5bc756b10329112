"""Finds expressions: the joints tell when one starts, and the images when it has settled."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.mirror.pictures import moved
from selfsense_ros.core.mirror.synchronizer import PosedFrame

SPEED_SPAN_S = 0.12
LEAST_SPEED = 0.25
"""Half-ranges a second."""
SHORTEST_EXPRESSION_S = 0.4
LEAST_WAIT_S, LONGEST_WAIT_S = 0.6, 2.5
"""After the joints stop. The second ends the wait for a picture that stays still, or never is."""
STILL_S = 0.25
KEPT_FRAMES, KEPT_POSES = 75, 600


@dataclass(frozen=True)
class Motors:
    """Turns joint positions, in any unit, into poses from -1 to 1."""

    middle: Array
    half_range: Array
    jitter: Array
    """The change of pose that noise alone can make."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Motors":
        return cls(*arrays["motors"])

    def arrays(self) -> dict[str, Array]:
        return {"motors": np.stack([self.middle, self.half_range, self.jitter])}

    def pose(self, positions: Array) -> Array:
        return (positions - self.middle) / self.half_range

    def positions(self, pose: Array) -> Array:
        return self.middle + pose * self.half_range


class OnsetDetector:
    def __init__(self, jitter: Array) -> None:
        self.moved_s = -np.inf
        """When the joints were last moving."""
        self._jitter = jitter
        self._recent: deque[tuple[float, Array]] = deque()
        self._started_s = -np.inf
        self._peak, self._floor = 0.0, 0.0

    def step(self, time_s: float, pose: Array) -> bool:
        """Whether a new expression has begun since the step before."""
        self._recent.append((time_s, pose))
        while len(self._recent) > 2 and self._recent[1][0] <= time_s - SPEED_SPAN_S:
            self._recent.popleft()
        then_s, then = self._recent[0]
        speed = (np.abs(pose - then) - self._jitter).max() / max(time_s - then_s, SPEED_SPAN_S)
        if speed > LEAST_SPEED:
            self.moved_s = time_s
        # Measured joints may still be creeping to one target when they get the next.
        if self._floor < max(LEAST_SPEED, 0.15 * self._peak):
            rested = time_s - self._started_s >= SHORTEST_EXPRESSION_S
            if rested and speed > LEAST_SPEED + 1.5 * max(self._floor, 0):
                self._started_s, self._peak, self._floor = time_s, speed, speed
                return True
        self._floor = speed if speed > self._peak else min(self._floor, speed)
        self._peak = max(self._peak, speed)
        return False


@dataclass(frozen=True)
class Expression:
    before: PosedFrame
    after: PosedFrame
    frames: list[PosedFrame]
    """Those since the expression before, up to `after`."""
    times_s: Array
    poses: Array
    """The robot's own recent poses."""


def differ(frame: PosedFrame, other: PosedFrame) -> bool:
    return moved(frame.thumbnail, other.thumbnail)


class ExpressionFinder:
    """Takes frames whose poses run from -1 to 1."""

    def __init__(self, jitter: Array) -> None:
        self._onsets = OnsetDetector(jitter)
        self._frames: deque[PosedFrame] = deque(maxlen=KEPT_FRAMES)
        self._track: deque[tuple[float, Array]] = deque(maxlen=KEPT_POSES)
        self._previous: PosedFrame | None = None
        self._before: PosedFrame | None = None

    def add(self, frame: PosedFrame) -> Expression | None:
        found = None
        if self._onsets.step(frame.time_s, frame.pose):
            found, self._before = self._close(), self._previous
        self._previous = frame
        self._frames.append(frame)
        self._track.append((frame.time_s, frame.pose))
        return self._close() if self._before and self._settled(frame, self._before) else found

    def flush(self) -> Expression | None:
        """The last expression, if the stream has not ended in the middle of it."""
        resting = self._previous and self._previous.time_s - self._onsets.moved_s >= STILL_S
        return self._close() if resting else None

    def _settled(self, frame: PosedFrame, before: PosedFrame) -> bool:
        waited_s = frame.time_s - self._onsets.moved_s
        if not LEAST_WAIT_S <= waited_s < LONGEST_WAIT_S:
            return waited_s >= LONGEST_WAIT_S
        earlier = [g for g in self._frames if g.time_s <= frame.time_s - STILL_S]
        return bool(earlier) and not differ(frame, earlier[-1]) and differ(frame, before)

    def _close(self) -> Expression | None:
        before, self._before = self._before, None
        if before is None or not self._frames:
            return None
        frames = list(self._frames)
        self._frames.clear()
        times_s, poses = zip(*self._track, strict=True)
        return Expression(before, frames[-1], frames, np.array(times_s), np.array(poses))
