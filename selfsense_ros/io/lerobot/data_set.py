"""A data set's folder: its features, and the episodes that are in it."""

import copy
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.lerobot import metadata
from selfsense_ros.io.lerobot.metadata import EpisodeRecord, FileRecord, Info, VideoRecord
from selfsense_ros.io.lerobot.table import read_rows

INFO_PATH = "meta/info.json"
RANGES_TO_LIST = 12


@dataclass(frozen=True, slots=True)
class Clip:
    """The part of a video file that shows one episode."""

    path: str
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True, slots=True)
class Episode:
    """Paths are relative to the data set."""

    number: int
    length: int
    table: str
    clips: dict[str, Clip]
    """By video feature."""


class DataSet:
    """`episodes` are the chosen ones, or else all whose tables have been downloaded."""

    def __init__(self, path: Path | str, episodes: Iterable[int] | None = None) -> None:
        self.path = Path(path)
        self.info = metadata.read_json(Info, self.path / INFO_PATH)
        self._videos = [name for name, x in self.info.features.items() if x.dtype == "video"]
        self._chosen = None if episodes is None else set(episodes)
        self.listed = self.last_number = self.longest = 0
        """Of all the episodes in the metadata: their count, highest number and most frames."""
        wanted = {}
        for episode in self._v3_episodes() if self.info.shares_files else self._v2_episodes():
            self.listed += 1
            self.last_number = max(self.last_number, episode.number)
            self.longest = max(self.longest, episode.length)
            if self._chosen is None or episode.number in self._chosen:
                wanted[episode.number] = episode
        if not wanted:
            held = f"; its last is {self.last_number}" if self.listed else " in its meta folder"
            raise SelfsenseError(f"{self.path} lists no such episode{held}.")

        unlisted = sorted((self._chosen or set()) - wanted.keys())
        self._warnings = [f"{self.path} lists no {_episodes(unlisted)}."] if unlisted else []
        self.episodes = [wanted[number] for number in sorted(wanted)]
        self.episodes, warnings = self.downloaded("table", [x.table for x in self.episodes])
        self._warnings += warnings
        self.duration_s = sum(episode.length for episode in self.episodes) / self.info.fps

    def warnings(self) -> list[str]:
        return list(self._warnings)

    def only(self, episode: Episode) -> "DataSet":
        """A small copy, which stamps the episode's frames as the whole does."""
        part = copy.copy(self)
        part.episodes, part._chosen, part._warnings = [episode], {episode.number}, []
        part.duration_s = episode.length / self.info.fps
        return part

    def has(self, file: str) -> bool:
        # Path.is_file raises on a name that is too long.
        return os.path.isfile(self.path / file)  # noqa: PTH113

    def downloaded(self, what: str, files: list[str]) -> tuple[list[Episode], list[str]]:
        """The episodes whose one of `files` is there, and a warning that names the others.

        It is an error if none is left, or if one of the others was asked for.
        """
        present, absent = [], {}
        for episode, file in zip(self.episodes, files, strict=True):
            if self.has(file):
                present.append(episode)
            else:
                absent[episode.number] = file
        if not absent:
            return present, []
        example = ("such as " if len(absent) > 1 else "") + next(iter(absent.values()))
        problem = f"{self.path} has no {what} for {_episodes(list(absent))} ({example})"
        if not present or self._chosen is not None:
            raise SelfsenseError(f"{problem}; download it, or choose others with --episodes.")
        return present, [f"{problem}; using the other {len(present)}."]

    def _v2_episodes(self) -> Iterator[Episode]:
        for record in metadata.read_json_lines(EpisodeRecord, self.path / "meta/episodes.jsonl"):
            number = record.episode_index
            place = {"episode_index": number, "episode_chunk": number // self.info.chunks_size}
            clips = {name: Clip(self._video_path(name, place)) for name in self._videos}
            table = metadata.fill_path(self.info.data_path, **place)
            yield Episode(number, record.length, table, clips)

    def _v3_episodes(self) -> Iterator[Episode]:
        columns = [*EpisodeRecord.model_fields, *(f"data/{x}" for x in FileRecord.model_fields)]
        columns += [f"videos/{name}/{x}" for name in self._videos for x in VideoRecord.model_fields]
        for path in sorted(self.path.glob("meta/episodes/*/*.parquet")):
            for row in read_rows(path, columns):
                record = metadata.parse(EpisodeRecord, row, path)
                place = f"Episode {record.episode_index} in {path}"
                file = metadata.parse(FileRecord, _group(row, "data/"), place)
                table = metadata.fill_path(self.info.data_path, **dict(file))
                clips = {name: self._v3_clip(name, row, place) for name in self._videos}
                yield Episode(record.episode_index, record.length, table, clips)

    def _v3_clip(self, name: str, row: dict[str, Any], place: str) -> Clip:
        values = _group(row, f"videos/{name}/")
        if not values:
            return Clip("not yet encoded")
        video = metadata.parse(VideoRecord, values, place)
        path = self._video_path(name, video.model_dump(include=set(FileRecord.model_fields)))
        return Clip(path, video.from_timestamp, video.to_timestamp)

    def _video_path(self, name: str, place: dict[str, int]) -> str:
        return metadata.fill_path(self.info.video_path or "", video_key=name, **place)


def number_ranges(numbers: Iterable[int]) -> str:
    """Rising numbers as `--episodes` takes them. A long list is cut short."""
    groups = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in islice(groups, RANGES_TO_LIST + 1)]
    parts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ",".join(parts[:RANGES_TO_LIST]) + (" and more" if parts[RANGES_TO_LIST:] else "")


def _episodes(numbers: list[int]) -> str:
    return f"episode{'s' * (len(numbers) > 1)} {number_ranges(numbers)}"


def _group(row: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {
        name.removeprefix(prefix): value
        for name, value in row.items()
        if name.startswith(prefix) and value is not None
    }
