"""Writing rosbag2 MCAP folders."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from selfsense_ros.core.streams.samples import Command, Frame, JointSample, Sample
from selfsense_ros.io.bag_types import bag_message, typestore
from selfsense_ros.io.messages import sample_message
from selfsense_ros.io.outputs import atomic_output

SAMPLE_TOPICS = {
    Frame: "/camera/image_raw",
    JointSample: "/joint_states",
    Command: "/joint_trajectory",
}


class BagWriter:
    """A context manager. The bag appears at `path` only once it is complete."""

    def __init__(self, path: Path | str, force: bool = False, packed: bool = False) -> None:
        """A `packed` bag has its chunks compressed, which every MCAP reader undoes by itself."""
        self._mode = CompressionMode.STORAGE if packed else CompressionMode.NONE
        self._output = atomic_output(Path(path), force)
        self._connections: dict[str, Connection] = {}

    def __enter__(self) -> "BagWriter":
        with ExitStack() as stack:
            staged = stack.enter_context(self._output)
            # Version 8 is the newest that Humble opens.
            writer = Writer(staged, version=8, storage_plugin=StoragePlugin.MCAP)
            writer.set_compression(self._mode, CompressionFormat.ZSTD)
            self._writer = stack.enter_context(writer)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def write(self, topic: str, message: Any, time_ns: int) -> None:
        """`message` is one made by `bag_message`; `time_ns` is when it is played back."""
        type_name = message.__msgtype__
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, type_name, typestore=typestore())
            self._connections[topic] = connection
        data = typestore().serialize_cdr(message, type_name)
        self._writer.write(self._connections[topic], time_ns, data)

    def write_sample(self, sample: Sample) -> None:
        frame_id = "camera" if isinstance(sample, Frame) else ""
        message = sample_message(bag_message, sample, frame_id)
        self.write(SAMPLE_TOPICS[type(sample)], message, sample.received_ns)
