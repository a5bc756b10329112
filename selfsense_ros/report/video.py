"""The report's video: a few pictures side by side, small enough to embed."""

import io
import math
from collections.abc import Sequence
from fractions import Fraction

import av
import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.working_size import shrink

MAX_BYTES = 20_000_000
MAX_FRAMES = 9000
MAX_RATE_HZ = 15
MAX_KBIT_PER_S = 2000
PANEL_PIXELS = 320 * 240
TICKS_PER_S = 1000


class Video:
    """H.264 in MP4. A long recording gets fewer frames and bits a second, to fit `MAX_BYTES`."""

    def __init__(self, duration_s: float) -> None:
        self._duration_s = max(duration_s, 1.0)
        self._period_s = max(1 / MAX_RATE_HZ, self._duration_s / MAX_FRAMES)
        self._next_s = 0.0
        self._buffer = io.BytesIO()
        self._container = av.open(self._buffer, "w", format="mp4")
        self._stream: av.VideoStream | None = None
        self._panel_size = (0, 0)

    def add(self, time_s: float, panels: Sequence[Image]) -> None:
        if time_s < self._next_s or self._buffer.tell() > MAX_BYTES:
            return
        # A little early, or a camera at just this rate would lose frames to its jitter.
        self._next_s = time_s + 0.75 * self._period_s
        strip = self.strip(panels)
        self._stream = self._stream or self._open_stream(strip)
        planes: Array = cv2.cvtColor(strip, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts, frame.time_base = round(time_s * TICKS_PER_S), Fraction(1, TICKS_PER_S)
        self._container.mux(self._stream.encode(frame))

    def strip(self, panels: Sequence[Image]) -> Image:
        if not all(self._panel_size):
            height, width = panels[0].shape[:2]
            half = math.sqrt(PANEL_PIXELS / (width * height)) / 2
            self._panel_size = (2 * max(round(width * half), 1), 2 * max(round(height * half), 1))
        return np.hstack([shrink(panel, self._panel_size) for panel in panels])

    def finish(self) -> bytes:
        if self._stream:
            self._container.mux(self._stream.encode())
        self._container.close()
        return self._buffer.getvalue()

    def _open_stream(self, strip: Image) -> av.VideoStream:
        kbit_per_s = max(min(int(0.007 * MAX_BYTES / self._duration_s), MAX_KBIT_PER_S), 1)
        options = {
            "preset": "superfast",
            "crf": "23",
            "maxrate": f"{kbit_per_s}k",
            "bufsize": f"{4 * kbit_per_s}k",
            "bf": "0",
            "colorspace": "bt470bg",  # What OpenCV converts to; browsers would otherwise guess.
        }
        rate = Fraction(1 / self._period_s).limit_denominator(TICKS_PER_S)
        stream = self._container.add_stream("libx264", rate, options)
        encoder = stream.codec_context
        encoder.height, encoder.width = strip.shape[:2]
        encoder.time_base, encoder.thread_count = Fraction(1, TICKS_PER_S), 1
        return stream
