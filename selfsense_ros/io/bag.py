"""A bag in any form: its topics and its messages.

A crash leaves no metadata.yaml, so all that is taken from one is which files belong to the bag.
"""

import re
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.io.bag_types import typestore
from selfsense_ros.io.config import read_yaml
from selfsense_ros.io.controller_state import read_controller_state
from selfsense_ros.io.messages import CONTROLLER_STATE
from selfsense_ros.io.storage.bag_file import BagFile
from selfsense_ros.io.storage.salvage import decompress, zstd

STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd|\.active)?")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class RecordedTopic:
    name: str
    type_name: str
    count: int


class Bag:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        paths = _storage_paths(self.path)
        self._missing = [each for each in paths if not each.exists()]
        self._files = [BagFile(self._unpacked(each)) for each in paths if each.exists()]
        counts = sum((file.counts for file in self._files), Counter())
        self.topics = [RecordedTopic(*key, count) for key, count in sorted(counts.items())]
        """Those that have messages."""
        if not self.topics:
            state = "cut off or damaged before its first message" if self.warnings() else "empty"
            raise SelfsenseError(f"{self.path} is {state}; record it again.")
        spans_ns = [file.end_ns - file.start_ns for file in self._files if file.counts.total()]
        self.duration_s = sum(spans_ns) / SECOND_NS
        self._deserialize = typestore().deserialize_cdr
        if self._files[0].is_ros1:
            self._deserialize = typestore(Stores.ROS1_NOETIC).deserialize_ros1

    def warnings(self) -> list[str]:
        return [f"{path.name} is missing; using the other parts." for path in self._missing] + [
            f"{file.path.name} is cut off or damaged; using the messages that survive."
            for file in self._files
            if file.damaged
        ]

    def files(self) -> list[Path]:
        return [file.path for file in self._files]

    def records(
        self, topics: Collection[RecordedTopic]
    ) -> Iterator[tuple[RecordedTopic, int, bytes]]:
        """Each message's topic, time of arrival and bytes, in order of arrival."""
        wanted = {(topic.name, topic.type_name): topic for topic in topics}
        for file in self._files:
            for name, type_name, time_ns, data in file.records({name for name, _ in wanted}):
                if topic := wanted.get((name, type_name)):
                    yield topic, time_ns, data

    def message(self, topic: RecordedTopic, data: bytes) -> Any:
        try:
            if data[:4] == ZSTD_MAGIC:
                data = decompress(data, "zstd")
            if topic.type_name == CONTROLLER_STATE:
                return read_controller_state(data, self._files[0].is_ros1)
            return self._deserialize(data, topic.type_name)
        except (SerdeError, zstd.ZstdError) as error:
            raise SelfsenseError(
                f"A message is not a readable {topic.type_name}; check its publisher."
            ) from error

    def _unpacked(self, path: Path) -> Path:
        if path.suffix != ".zstd":
            return path
        folder = tempfile.mkdtemp(prefix="selfsense-")
        weakref.finalize(self, shutil.rmtree, folder)
        unpacked = Path(folder, path.stem)
        # What a cut-off archive yields is a cut-off storage file, which is noticed as such.
        with (
            zstd.open(path) as source,
            unpacked.open("wb") as target,
            suppress(EOFError, zstd.ZstdError),
        ):
            shutil.copyfileobj(source, target)
        return unpacked


def _storage_paths(path: Path) -> list[Path]:
    if not path.exists():
        raise SelfsenseError(f"There is no bag {path}; check the path.")
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path]
    names = {each.name for each in path.iterdir() if STORAGE_NAME.fullmatch(each.name)}
    # rosbag2 removes a file only after compressing it, so an archive beside it is unfinished.
    names -= {f"{name}.zstd" for name in names}
    if not names:
        inner = sorted(str(each.parent) for each in path.glob("*/metadata.yaml"))
        way_out = (
            f"give one of {', '.join(inner)}"
            if inner
            else "give the folder of a bag, or of a LeRobot data set with its meta/info.json"
        )
        raise SelfsenseError(f"{path} holds no .mcap, .db3 or .bag file; {way_out}.")
    if names & (listed := _listed_names(path)):
        names = listed
    if len({Path(name.removesuffix(".zstd").removesuffix(".active")).suffix for name in names}) > 1:
        raise SelfsenseError(f"{path} holds several bags: {', '.join(sorted(names))}; give one.")
    # rosbag2 numbers the parts of a split bag without padding.
    return [path / name for name in sorted(names, key=_natural_order)]


def _listed_names(folder: Path) -> set[str]:
    with suppress(OSError, SelfsenseError, KeyError, TypeError):
        metadata = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        return {Path(name).name for name in metadata["relative_file_paths"]}
    return set()


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
