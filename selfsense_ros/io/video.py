"""What decoding video takes, whether its packets come from a bag or from a file."""

import av
from av.video.reformatter import VideoReformatter

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.limits import MAX_IMAGE_PIXELS

DECODER_OPTIONS = {"threads": "1", "max_pixels": str(MAX_IMAGE_PIXELS)}


class ColourConverter:
    """Keeps FFmpeg's conversion tables from one frame to the next."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def to_image(self, frame: av.VideoFrame) -> Image:
        return self._reformatter.reformat(frame, format="bgr24").to_ndarray().copy()
