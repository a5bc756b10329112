"""The parts of a data set's metadata that are used, checked as they are read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.lerobot.limits import (
    MAX_EPISODE_FRAMES,
    MAX_EPISODES,
    MAX_FPS,
    MAX_JSON_BYTES,
)

Seconds = Annotated[float, Field(ge=0, lt=1e9)]

PLACEHOLDER = re.compile(r"\{(\w+)(?::(0?\d?d))?\}")


class Feature(BaseModel):
    dtype: str
    shape: list[NonNegativeInt | None] = []
    names: Any = None
    info: dict[str, Any] | None = None
    video_info: dict[str, Any] | None = None

    @property
    def is_picture(self) -> bool:
        return self.dtype in ("video", "image")

    @property
    def is_depth(self) -> bool:
        flags = (self.video_info or {}) | (self.info or {})
        return bool(flags.get("is_depth_map") or flags.get("video.is_depth_map"))


class Info(BaseModel):
    codebase_version: str = Field(pattern=r"^v[23]\.\d+$")
    fps: float = Field(ge=1, le=MAX_FPS)
    features: dict[str, Feature]
    data_path: str
    video_path: str | None = None
    chunks_size: PositiveInt = 1000

    @property
    def shares_files(self) -> bool:
        """From version 3 on, a table or a video holds many episodes."""
        return self.codebase_version.startswith("v3")


class EpisodeRecord(BaseModel):
    episode_index: int = Field(ge=0, lt=MAX_EPISODES)
    length: int = Field(ge=0, le=MAX_EPISODE_FRAMES)


class FileRecord(BaseModel):
    chunk_index: NonNegativeInt
    file_index: NonNegativeInt


class VideoRecord(FileRecord):
    from_timestamp: Seconds
    to_timestamp: Seconds


def parse[Record: BaseModel](
    kind: type[Record], values: bytes | dict[str, Any], place: str | Path
) -> Record:
    """`values` are JSON or a table's row, and `place` says where they are from."""
    try:
        if isinstance(values, dict):
            return kind.model_validate(values)
        if len(values) > MAX_JSON_BYTES:
            raise SelfsenseError(f"{place} is past the limit of {MAX_JSON_BYTES // 2**20} MiB.")
        return kind.model_validate_json(values)
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise SelfsenseError(
            f"{place} is not as in LeRobot v2.0, v2.1 or v3 ({problem}); "
            "download or convert the data set again."
        ) from error


def read_json[Record: BaseModel](kind: type[Record], path: Path) -> Record:
    with _required(path).open("rb") as file:
        return parse(kind, file.read(MAX_JSON_BYTES + 1), path)


def read_json_lines[Record: BaseModel](kind: type[Record], path: Path) -> Iterator[Record]:
    with _required(path).open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_JSON_BYTES + 1), b""), 1):
            if line.strip():
                yield parse(kind, line, f"Line {number} of {path}")


def fill_path(template: str, **values: Any) -> str:
    """Not `str.format`, which would let a template read attributes or pad without bound."""
    try:
        return inside(PLACEHOLDER.sub(lambda x: format(values[x[1]], x[2] or ""), template))
    except (KeyError, ValueError) as error:
        raise SelfsenseError(
            f"The path {template!r} in meta/info.json may use only {', '.join(values)}."
        ) from error


def inside(path: str) -> str:
    """By its text alone: the Hugging Face cache links each file to a folder of its own."""
    if path.startswith("/") or ".." in path.split("/"):
        raise SelfsenseError(f"The data set names {path!r}, which is outside its folder.")
    return path


def _required(path: Path) -> Path:
    if not path.is_file():
        raise SelfsenseError(f"{path} is missing; download all of the data set's meta folder.")
    return path
