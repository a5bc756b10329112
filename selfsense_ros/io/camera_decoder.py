"""One camera topic's messages as frames, whether they hold pictures or video packets."""

import re
from collections import deque
from typing import Any

import av

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_image_limit
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io import messages
from selfsense_ros.io.images import BitDepth
from selfsense_ros.io.video import DECODER_OPTIONS, ColourConverter

# Publishers name the codec or their encoder: "h264", "libx264", "hevc_nvenc;nv12;bgr8;bgr8".
DECODERS = {"264": "h264", "265": "hevc", "hevc": "hevc", "av1": "libdav1d", "vp9": "vp9"}
CODEC = re.compile("|".join(DECODERS))


class CameraDecoder:
    def __init__(self) -> None:
        self.frame_id = ""
        self.frame_count = 0
        self._video: Any = None
        self._colours = ColourConverter()
        self._depth = BitDepth()
        self._intact = False
        self._numbers: dict[int, int] = {}
        """By stamp, the encoder's count of each frame that is being decoded."""
        self._last_numbers: deque[int] = deque(maxlen=2)

    @property
    def is_video(self) -> bool:
        return self._video is not None

    def decode(self, message: Any, received_ns: int) -> list[Frame]:
        """A picture gives its frame. A packet may give none, or frames of earlier packets."""
        type_name = message.__msgtype__
        if type_name == messages.COMPRESSED_VIDEO:
            stamp, self.frame_id = message.timestamp, message.frame_id
        else:
            stamp, self.frame_id = message.header.stamp, message.header.frame_id
        format_ = message.format if hasattr(message, "format") else message.encoding
        codec = CODEC.search(format_.lower())
        if type_name == messages.IMAGE or (type_name == messages.COMPRESSED_IMAGE and not codec):
            frame = messages.to_frame(message, received_ns, self._depth)
            self.frame_count += 1
            return [frame]
        if not codec:
            raise SelfsenseError(
                f"The video format {format_!r} is not supported; use H.264, H.265, AV1 or VP9."
            )
        if self._video is None:
            self._video = av.CodecContext.create(DECODERS[codec[0]], "r")
            # Told to, FFmpeg reports damage that it would otherwise paint over.
            self._video.options = DECODER_OPTIONS | {"err_detect": "explode"}
        if not len(message.data):
            # FFmpeg would take it for the end of the stream.
            raise SelfsenseError("A video packet is empty; check the camera driver.")
        packet = av.Packet(message.data.tobytes())
        packet.pts = messages.to_ns(stamp)
        if type_name == messages.FFMPEG_PACKET:
            self._numbers[packet.pts] = message.pts
        try:
            return self._frames(packet, received_ns)
        except av.FFmpegError as error:
            self._intact = False
            self._video.flush_buffers()
            self._numbers.clear()
            check_image_limit(self._video.width, self._video.height)
            raise SelfsenseError(
                f"A {format_!r} packet is damaged, or its key frame is missing; "
                "have the encoder send key frames often."
            ) from error

    def flush(self, received_ns: int) -> list[Frame]:
        """The frames that a video decoder still holds after the last packet."""
        try:
            return self._frames(None, received_ns) if self.is_video else []
        except (av.FFmpegError, SelfsenseError):
            return []

    def _frames(self, packet: av.Packet | None, received_ns: int) -> list[Frame]:
        frames, lost = [], False
        for frame in self._video.decode(packet):
            if self._follows_loss(frame) and self._intact and not frame.key_frame:
                self._intact, lost = False, True
            # Damage smears on until the next key frame, and would look like motion.
            self._intact = (self._intact or frame.key_frame) and not frame.is_corrupt
            if self._intact:
                frames.append(Frame(frame.pts or 0, received_ns, self._colours.to_image(frame)))
        if lost and not frames:
            raise SelfsenseError(
                "A video packet is lost, and so are the frames until the next key frame; "
                "record on the camera's computer."
            )
        self.frame_count += len(frames)
        return frames

    def _follows_loss(self, frame: av.VideoFrame) -> bool:
        """FFmpeg paints over a lost H.264 or VP9 packet, so only a gap in the count shows it."""
        number, last = self._numbers.pop(frame.pts or 0, 0), list(self._last_numbers)
        self._last_numbers.append(number)
        return len(last) == 2 and last[1] == last[0] + 1 and number > last[1] + 1
