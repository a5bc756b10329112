"""One episode's frames from a video file, which may hold other episodes too."""

import math
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import av

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_image_limit
from selfsense_ros.io.video import DECODER_OPTIONS, ColourConverter

# FFmpeg goes by content, and would follow a playlist to files outside the data set.
OPTIONS = {"format_whitelist": "mov,matroska,avi", **DECODER_OPTIONS}


class EpisodeVideo:
    """The frames that are shown from `start_s` until before `end_s`."""

    def __init__(self, path: Path, start_s: float, end_s: float) -> None:
        self._path, self._start_s, self._end_s = path, start_s, end_s
        self.length = sum(1 for _ in self._read(decoded=False))

    def images(self) -> Iterator[Image]:
        return map(ColourConverter().to_image, self._read(decoded=True))

    def _read(self, decoded: bool) -> Iterator[Any]:
        """Packets or frames."""
        try:
            with av.open(str(self._path.absolute()), options=OPTIONS) as container:
                stream: Any = container.streams.video[0]
                decoder = stream.codec_context
                check_image_limit(decoder.width, decoder.height)
                decoder.options = dict(DECODER_OPTIONS)
                start, end = self._start_s / stream.time_base, self._end_s / stream.time_base
                if start > 0:
                    container.seek(math.ceil(start), stream=stream)
                stored = (x for x in container.demux(stream) if x.size)
                parts: Iterator[Any] = takewhile(lambda x: x.dts is None or x.dts < end, stored)
                if decoded:
                    parts = chain.from_iterable(map(decoder.decode, chain(parts, [None])))
                yield from (x for x in parts if x.pts is not None and start <= x.pts < end)
        except (av.FFmpegError, IndexError, AttributeError) as error:
            raise SelfsenseError(
                f"{self._path} is not a readable video; download it again, with Git LFS if cloned."
            ) from error
