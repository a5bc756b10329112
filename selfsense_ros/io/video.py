"""Decoding video, whether its packets come from a bag or from a file, and writing it."""

from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.limits import MAX_IMAGE_PIXELS

DECODER_OPTIONS = {"threads": "1", "max_pixels": str(MAX_IMAGE_PIXELS)}
# Training reads frames at random, so key frames are close together.
ENCODER_OPTIONS = {"preset": "ultrafast", "g": "10", "bf": "0", "colorspace": "bt470bg"}
PICTURE_OPTIONS = {"crf": "18"}
MASK_OPTIONS = {"qp": "0"}


class ColourConverter:
    """Keeps FFmpeg's conversion tables from one frame to the next."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def to_image(self, frame: av.VideoFrame) -> Image:
        return self._reformatter.reformat(frame, format="bgr24").to_ndarray().copy()


def pixel_format(width: int, height: int) -> str:
    """The usual one needs even sides."""
    return "yuv444p" if width % 2 or height % 2 else "yuv420p"


class VideoWriter:
    """H.264 in MP4, of pictures or, without loss, of masks."""

    def __init__(self, path: Path, fps: float) -> None:
        self._container = av.open(str(path.absolute()), "w", format="mp4")
        self._rate = Fraction(fps).limit_denominator(1001)
        self._stream: av.VideoStream | None = None

    def write(self, number: int, picture: Array) -> None:
        """It is shown at `number` / fps."""
        is_mask = picture.ndim == 2
        if self._stream is None:
            options = ENCODER_OPTIONS | (MASK_OPTIONS if is_mask else PICTURE_OPTIONS)
            self._stream = stream = self._container.add_stream("libx264", self._rate, options)
            encoder = stream.codec_context
            encoder.height, encoder.width = picture.shape[:2]
            encoder.pix_fmt, encoder.thread_count = pixel_format(encoder.width, encoder.height), 1
        frame = av.VideoFrame.from_ndarray(picture, "gray" if is_mask else "bgr24")
        frame.pts, frame.time_base = number, 1 / self._rate
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode())
        self._container.close()
