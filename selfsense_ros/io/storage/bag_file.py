"""One storage file of a bag: MCAP, sqlite3 or ROS 1, told apart by content."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from rosbags import rosbag1, rosbag2

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.storage import salvage
from selfsense_ros.io.storage.salvage import Record

type Scan = Callable[[Path, Collection[str]], Iterator[Record]]


class BagFile:
    """`damaged` becomes true once part of the file has proved unreadable.

    Parsers fail in many ways on damaged bytes, so any exception of theirs counts as damage.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[tuple[str, str]] = Counter()
        """Messages by topic and type."""
        self.start_ns, self.end_ns = 2**63, 0
        self.damaged = False
        with path.open("rb") as file:
            magic = file.read(len(salvage.SQLITE_MAGIC))
        self.is_ros1 = magic.startswith(salvage.ROS1_MAGIC)
        self._scan: Scan
        if self.is_ros1:
            self._open_indexed(rosbag1.Reader, salvage.scan_ros1)
        elif magic.startswith(salvage.MCAP_MAGIC) and path.suffix == ".mcap":
            self._open_indexed(rosbag2.Reader, salvage.scan_mcap)
        elif magic.startswith(salvage.MCAP_MAGIC):  # rosbags goes by the name.
            self._scan = salvage.scan_mcap
            self._count(self._scan)
        elif magic == salvage.SQLITE_MAGIC:
            self._count(partial(salvage.scan_sqlite, in_time_order=False))
            self._scan = partial(salvage.scan_sqlite, in_time_order=not self.damaged)
        elif not magic.strip(b"\0"):
            self.damaged = True
        else:
            raise SelfsenseError(
                f"{path} is not a bag; give a rosbag2 folder, or an .mcap, .db3 or .bag file."
            )

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if not any(topic in topics for topic, _ in self.counts):
            return
        for record in self._surviving(self._scan(self.path, topics)):
            if record[0] in topics:
                yield record

    def _open_indexed(self, reader_class: type, fallback: Scan) -> None:
        try:
            with reader_class(self.path) as reader:
                for connection in reader.connections:
                    self.counts[connection.topic, connection.msgtype] += connection.msgcount
                self.start_ns, self.end_ns = reader.start_time, reader.end_time
            # rosbags refuses an MCAP file without chunks unless it is in time order.
            indexed = self.is_ros1 or salvage.has_mcap_chunks(self.path)
            self._scan = partial(_scan_indexed, reader_class) if indexed else fallback
        except Exception:
            self.damaged = True
            self._count(fallback)
            self._scan = fallback

    def _count(self, scan: Scan) -> None:
        self.counts.clear()
        for topic, type_name, time_ns, _ in self._surviving(scan(self.path, ())):
            self.counts[topic, type_name] += 1
            self.start_ns, self.end_ns = min(self.start_ns, time_ns), max(self.end_ns, time_ns)

    def _surviving(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            yield from records
        except Exception:
            self.damaged = True


def _scan_indexed(reader_class: type, path: Path, topics: Collection[str]) -> Iterator[Record]:
    with reader_class(path) as reader:
        wanted = [connection for connection in reader.connections if connection.topic in topics]
        for connection, time_ns, data in reader.messages(wanted):
            yield connection.topic, connection.msgtype, time_ns, data
