"""Brings each frame together with its grid and its prediction, whichever comes first.

`message_filters` is not among the wheels, and can't match an image that has no stamp.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.samples import Frame

LONGEST_WAIT_NS = 3_000_000_000
MOST_WAITING = 400
MOST_BYTES = 256 << 20
SAME_ARRIVAL_NS = 100_000_000


class FrameMatcher[Predicted]:
    """Each stream is in order and may have holes. What a match overtakes is dropped."""

    def __init__(self) -> None:
        self.dropped = 0
        self._frames: deque[Frame] = deque()
        self._grids: deque[MotionGrid] = deque(maxlen=MOST_WAITING)
        self._predictions: deque[tuple[int, Predicted]] = deque(maxlen=16)

    def add_frame(self, frame: Frame) -> None:
        self._frames.append(frame)
        room = min(MOST_WAITING, MOST_BYTES // frame.image.nbytes)
        while (
            len(self._frames) > room
            or abs(frame.received_ns - self._frames[0].received_ns) > LONGEST_WAIT_NS
        ):
            self._frames.popleft()
            self.dropped += 1

    def add_grid(self, grid: MotionGrid) -> None:
        self._grids.append(grid)

    def add_prediction(self, stamp_ns: int, prediction: Predicted) -> None:
        self._predictions.append((stamp_ns, prediction))

    def take_ready(self) -> Iterator[tuple[Frame, MotionGrid, Predicted]]:
        while positions := self._first_match():
            frames, grids, predictions = positions
            self.dropped += frames
            frame, grid = _take(self._frames, frames), _take(self._grids, grids)
            frame = replace(frame, received_ns=grid.received_ns)
            yield frame, grid, _take(self._predictions, predictions)[1]

    def _first_match(self) -> tuple[int, int, int] | None:
        for prediction, (stamp_ns, _) in enumerate(self._predictions):
            for position, grid in enumerate(self._grids):
                if grid.stamp_ns == stamp_ns and (frame := self._frame_of(grid)) is not None:
                    return frame, position, prediction
        return None

    def _frame_of(self, grid: MotionGrid) -> int | None:
        """A frame without a stamp is known by having arrived here when it did at `motion_grid`."""
        stamp_ns = grid.stamp_ns if grid.stamped else 0
        candidates = [
            (0 if grid.stamped else abs(frame.received_ns - grid.received_ns), position)
            for position, frame in enumerate(self._frames)
            if frame.stamp_ns == stamp_ns
        ]
        apart_ns, position = min(candidates, default=(0, None))
        return position if apart_ns <= SAME_ARRIVAL_NS else None


def _take[Item](queue: deque[Item], position: int) -> Item:
    for _ in range(position):
        queue.popleft()
    return queue.popleft()
