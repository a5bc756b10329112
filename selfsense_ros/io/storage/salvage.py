"""Reading bag files front to back, which works when the index at their end was never written.

Each scanner yields `(topic, type, time_ns, data)` and raises at the first thing it can't read.
"""

import bz2
import io
import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import lz4.frame
from rosbags.rosbag1.reader import Header, RecordType, normalize
from rosbags.rosbag2.storage_mcap import read_string, zstd

Record: TypeAlias = tuple[str, str, int, bytes]

MAX_CHUNK_BYTES = 2**29
MCAP_MAGIC = b"\x89MCAP0\r\n"
MCAP_FOOTER, MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = 2, 3, 4, 5, 6
ROS1_MAGIC = b"#ROSBAG V2.0\n"
SQLITE_MAGIC = b"SQLite format 3\0"
DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


def decompress(data: bytes, compression: str) -> bytes:
    """As much of `data` as survives."""
    if compression in ("", "none"):
        return data
    return DECOMPRESSORS[compression]().decompress(data, MAX_CHUNK_BYTES)


def scan_mcap(path: Path, topics: Collection[str]) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(MCAP_MAGIC))
        for opcode, record in _mcap_records(file):
            if opcode == MCAP_SCHEMA:
                (schema,) = _unpack("<H", record)
                types[schema] = read_string(record)
            elif opcode == MCAP_CHANNEL:
                channel, schema = _unpack("<HH", record)
                channels[channel] = (read_string(record), types.get(schema, ""))
            elif opcode == MCAP_MESSAGE:
                channel, _, time_ns, _ = _unpack("<HIQQ", record)
                yield *channels[channel], time_ns, record.read()


def _mcap_records(stream: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    while stream.peek(1):  # type: ignore[attr-defined]
        opcode, size = _unpack("<BQ", stream)
        if opcode == MCAP_FOOTER:
            return
        data = stream.read(min(size, MAX_CHUNK_BYTES))
        record = io.BytesIO(data)
        if opcode == MCAP_CHUNK:
            record.seek(28)  # Past the times, size and checksum.
            compression = read_string(record)
            content = decompress(data[record.tell() + 8 :], compression)
            yield from _mcap_records(io.BufferedReader(io.BytesIO(content)))
        if len(data) < size or not opcode:
            raise EOFError
        yield opcode, record


def scan_ros1(path: Path, topics: Collection[str]) -> Iterator[Record]:
    connections: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(ROS1_MAGIC))
        for header, data in _ros1_records(file):
            if header.get_uint8("op") == RecordType.CONNECTION:
                details = Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
                type_name = details.get_string("type").replace("/", "/msg/")
                topic = normalize(header.get_string("topic"))
                connections[header.get_uint32("conn")] = (topic, type_name)
            elif header.get_uint8("op") == RecordType.MSGDATA:
                yield *connections[header.get_uint32("conn")], header.get_time("time"), data


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    while stream.peek(1):  # type: ignore[attr-defined]
        header = Header.read(stream)
        (size,) = _unpack("<I", stream)
        is_chunk = header.get_uint8("op") == RecordType.CHUNK
        # The chunk that rosbag was writing when it died still has a size of zero.
        data = stream.read(min(size, MAX_CHUNK_BYTES) if size or not is_chunk else MAX_CHUNK_BYTES)
        if is_chunk:
            content = decompress(data, header.get_string("compression"))
            yield from _ros1_records(io.BufferedReader(io.BytesIO(content)))
        if len(data) < size:
            raise EOFError
        yield header, data


def scan_sqlite(path: Path, topics: Collection[str], in_time_order: bool) -> Iterator[Record]:
    """Only messages on `topics` come with their data."""
    # An immutable database needs no write access, but ignores the log that a crash left.
    has_log = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.absolute().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        # With this, SQLite opens a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        known = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        wanted = ",".join(str(int(key)) for key, (name, _) in known.items() if name in topics)
        for key, time_ns, data in database.execute(
            f"SELECT topic_id, timestamp, CASE WHEN topic_id IN ({wanted}) THEN data END "
            f"FROM messages ORDER BY {'timestamp, id' if in_time_order else 'id'}"
        ):
            yield *known[key], time_ns, data


def _unpack(layout: str, stream: BinaryIO) -> tuple[int, ...]:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))
