"""Finds for each depth frame the colour frame that is nearest to it in time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from selfsense_ros.core.arrays import Array, Mask

SIMULTANEOUS_NS = 5_000_000
"""A depth frame this close to a colour frame does not wait for the next."""
MOST_MASKS = 40
MOST_WAITING, MOST_BYTES = 64, 256 << 20


@dataclass(frozen=True, slots=True)
class Masks:
    body: Mask
    held: Mask
    present: Mask


@dataclass(frozen=True, slots=True)
class ColourFrame:
    stamp_ns: int
    frame_id: str
    masks: Masks | None
    doubt: str = ""
    """Why there are no masks."""


@dataclass(frozen=True, slots=True)
class DepthFrame:
    stamp_ns: int
    frame_id: str
    depth: Array
    """(height, width) along the optical axis: integer millimetres, or else metres."""
    message: Any = None


class DepthPairing:
    """The result depends on the stamps alone, whichever stream arrives first."""

    def __init__(self) -> None:
        self._colours: deque[ColourFrame] = deque(maxlen=MOST_MASKS)
        self._waiting: deque[DepthFrame] = deque()

    def add(self, frame: ColourFrame | DepthFrame) -> None:
        if isinstance(frame, DepthFrame):
            self._waiting.append(frame)
            return
        if self._colours and frame.stamp_ns < self._colours[-1].stamp_ns:
            self._colours.clear()
        self._colours.append(frame)

    def take_ready(self, flush: bool = False) -> Iterator[tuple[DepthFrame, ColourFrame | None]]:
        while self._waiting and (flush or self._is_ready(self._waiting[0])):
            frame = self._waiting.popleft()
            apart = [abs(colour.stamp_ns - frame.stamp_ns) for colour in self._colours]
            yield frame, self._colours[apart.index(min(apart))] if apart else None

    def _is_ready(self, frame: DepthFrame) -> bool:
        # A cloud's depth is a view with the strides of its whole message.
        frame_bytes = len(frame.depth) * frame.depth.strides[0]
        return (
            len(self._waiting) > min(MOST_WAITING, MOST_BYTES // frame_bytes)
            or self._waiting[-1].stamp_ns < frame.stamp_ns
            or any(x.stamp_ns >= frame.stamp_ns - SIMULTANEOUS_NS for x in self._colours)
        )
