"""Reading bag files front to back, which works when the index at their end was never written.

Each scanner yields `(topic, type, time_ns, data)` and raises at the first thing it can't read.
The `mcap` package would drop the whole chunk in which a file ends.
"""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

type Record = tuple[str, str, int, bytes]

MAX_CHUNK_BYTES = 2**29
MCAP_MAGIC = b"\x89MCAP0\r\n"
MCAP_FOOTER, MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = 2, 3, 4, 5, 6
ROS1_MAGIC = b"#ROSBAG V2.0\n"
ROS1_MESSAGE, ROS1_CHUNK, ROS1_CONNECTION = b"\2", b"\5", b"\7"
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


def has_mcap_chunks(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(len(MCAP_MAGIC))
        while True:
            opcode, size = _unpack("<BQ", file)
            if opcode in (MCAP_CHUNK, MCAP_MESSAGE, MCAP_FOOTER):
                return opcode == MCAP_CHUNK
            file.seek(size, io.SEEK_CUR)


def scan_mcap(path: Path, topics: Collection[str]) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(MCAP_MAGIC))
        for opcode, record in _mcap_records(file):
            if opcode == MCAP_SCHEMA:
                (schema,) = _unpack("<H", record)
                types[schema] = _text(record)
            elif opcode == MCAP_CHANNEL:
                channel, schema = _unpack("<HH", record)
                channels[channel] = (_text(record), types.get(schema, ""))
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
            compression = _text(record)
            content = decompress(data[record.tell() + 8 :], compression)
            yield from _mcap_records(io.BufferedReader(io.BytesIO(content)))
        if len(data) < size or not opcode:
            raise EOFError
        yield opcode, record


def scan_ros1(path: Path, topics: Collection[str]) -> Iterator[Record]:
    connections: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(ROS1_MAGIC))
        for header, data in _ros1_records(file):
            if header[b"op"] == ROS1_CONNECTION:
                type_name = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
                connections[header[b"conn"]] = (header[b"topic"].decode(), type_name)
            elif header[b"op"] == ROS1_MESSAGE:
                sec, nanosec = struct.unpack("<II", header[b"time"])
                yield *connections[header[b"conn"]], sec * 10**9 + nanosec, data


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while stream.peek(1):  # type: ignore[attr-defined]
        header = _ros1_fields(_sized(stream))
        (size,) = _unpack("<I", stream)
        is_chunk = header[b"op"] == ROS1_CHUNK
        # The chunk that rosbag was writing when it died still has a size of zero.
        data = stream.read(min(size, MAX_CHUNK_BYTES) if size or not is_chunk else MAX_CHUNK_BYTES)
        if is_chunk:
            content = decompress(data, header[b"compression"].decode())
            yield from _ros1_records(io.BufferedReader(io.BytesIO(content)))
        if len(data) < size:
            raise EOFError
        yield header, data


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        name, value = _sized(stream).split(b"=", 1)
        fields[name] = value
    return fields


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
            f"SELECT topic_id, timestamp, CASE WHEN topic_id IN ({wanted}) "
            "THEN CAST(ifnull(data, '') AS BLOB) END "
            f"FROM messages ORDER BY {'timestamp, id' if in_time_order else 'id'}"
        ):
            yield *known[key], time_ns, data


def _unpack(layout: str, stream: BinaryIO) -> tuple[int, ...]:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _sized(stream: BinaryIO) -> bytes:
    return stream.read(min(*_unpack("<I", stream), MAX_CHUNK_BYTES))


def _text(stream: BinaryIO) -> str:
    return _sized(stream).decode()
