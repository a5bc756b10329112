"""A bag's depth, filtered as the `depth_filter` node would have done it."""

from collections.abc import Iterator
from typing import Any

from selfsense_ros.core.body.monitor import FrameResult
from selfsense_ros.core.body.trust import mask_doubt
from selfsense_ros.core.depth.depth_filter import DepthFilter
from selfsense_ros.core.depth.pairing import ColourFrame, DepthFrame, Masks
from selfsense_ros.core.depth.settings import DepthSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.depth_messages import POINT_CLOUD, decompressed, remove_pixels, to_depth_frame
from selfsense_ros.io.messages import COMPRESSED_IMAGE
from selfsense_ros.io.recording import Recording
from selfsense_ros.io.topics import find_depth

HOPELESS_FRAMES = 30


class FilteredDepth:
    def __init__(self, recording: Recording, topic: str, settings: DepthSettings) -> None:
        if not isinstance(recording.bag, Bag):
            raise SelfsenseError("Depth is filtered in bags, not in data sets; leave out --depth.")
        self._bag, self._topic = recording.bag, find_depth(recording.bag, topic)
        kind = "points" if self._topic.type_name == POINT_CLOUD else "depth"
        self._output = f"/selfsense/{kind}/filtered"
        self._filter = DepthFilter(settings)
        self._frames = self._read()
        self._time_ns = 0

    def add(self, result: FrameResult, frame_id: str, writer: BagWriter, time_ns: int) -> None:
        """Writes the depth that arrived up to this colour frame, to be played at `time_ns`."""
        doubt = mask_doubt(result.agency)
        masks = None if doubt else Masks(result.self_mask, result.held_mask, result.presence_mask)
        self._filter.add(ColourFrame(result.frame.time_ns, frame_id, masks, doubt))
        self._time_ns = time_ns
        self._write(writer)
        for received_ns, frame in self._frames:
            self._filter.add(frame)
            self._write(writer)
            if received_ns > result.frame.received_ns:
                break

    def finish(self, writer: BagWriter) -> list[str]:
        """Returns warnings. It is an error if every frame was withheld."""
        for _, frame in self._frames:
            self._filter.add(frame)
            self._write(writer, flush=True)
        self._write(writer, flush=True)
        self._refuse_if_none()
        return [
            f"Withheld {count} of {self._topic.count} depth frames: {reason.rstrip('.')}."
            for reason, count in self._filter.withheld.most_common()
        ]

    def _read(self) -> Iterator[tuple[int, DepthFrame]]:
        usable = False
        for index, (_, received_ns, data) in enumerate(self._bag.records([self._topic])):
            try:
                frame = to_depth_frame(self._editable(data), received_ns)
            except SelfsenseError as error:
                self._filter.withheld[str(error)] += 1
                if not usable and index >= HOPELESS_FRAMES:
                    self._refuse_if_none()
            else:
                usable = True
                yield received_ns, frame

    def _editable(self, data: bytes) -> Any:
        message = self._bag.message(self._topic, data)
        if self._topic.type_name == COMPRESSED_IMAGE:
            return decompressed(bag_message, message)
        message.data = message.data.copy()
        return message

    def _write(self, writer: BagWriter, flush: bool = False) -> None:
        for frame, robot in self._filter.take_ready(flush):
            remove_pixels(frame.message, robot)
            writer.write(self._output, frame.message, self._time_ns)

    def _refuse_if_none(self) -> None:
        if not self._filter.filtered:
            reason = next(iter(dict(self._filter.withheld.most_common())), "it is damaged")
            raise SelfsenseError(
                f"No frame of {self._topic.name} could be filtered: {reason.rstrip('.')}."
            )
