"""A copy of a data set, in its own version, with further video features."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.lerobot.data_set import INFO_PATH, DataSet
from selfsense_ros.io.lerobot.metadata import fill_path
from selfsense_ros.io.lerobot.statistics import pooled
from selfsense_ros.io.video import pixel_format

type Statistics = Mapping[int, Mapping[str, dict[str, Any]]]
"""By episode and new feature."""

V2_VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
V3_VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
BY_EPISODE = ("data", "videos")


class ExtendedCopy:
    """Each episode has new videos of its own, so that jobs can share the work.

    The metadata lists every episode. Those that are not yet copied are as in a partial download.
    Files are written to a `staging` folder, from which the caller moves them into `folder`.
    """

    def __init__(self, source: DataSet, folder: Path, features: Iterable[str]) -> None:
        self._source, self._folder, self._features = source, folder, list(features)
        self._info = info = source.info
        self._template = info.video_path or (V3_VIDEO_PATH if info.shares_files else V2_VIDEO_PATH)
        if taken := [name for name in self._features if name in info.features]:
            raise SelfsenseError(f"{source.path} already has {taken[0]}; export its original.")

    def video_path(self, feature: str, episode: int) -> str:
        chunk, file = divmod(episode, self._info.chunks_size)
        if self._info.shares_files:
            return fill_path(self._template, video_key=feature, chunk_index=chunk, file_index=file)
        place = {"episode_chunk": chunk, "episode_index": episode}
        return fill_path(self._template, video_key=feature, **place)

    def copy_episodes(self, staging: Path) -> None:
        """The tables of the source's chosen episodes, and all their videos that are downloaded."""
        for episode in self._source.episodes:
            for name in (episode.table, *(clip.path for clip in episode.clips.values())):
                if self._source.has(name):
                    self._copy(Path(name), staging)

    def write_metadata(self, size: tuple[int, int], statistics: Statistics, staging: Path) -> None:
        """Also copies what belongs to no episode, such as the licence."""
        for name in self._shared_files():
            source, target = self._source.path / name, staging / name
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                if name == Path(INFO_PATH):
                    target.write_text(json.dumps(self._extended_info(*size), indent=4))
                elif name == Path("meta/stats.json"):
                    extended = _json(source) | self._pooled(statistics)
                    target.write_text(json.dumps(extended, indent=4))
                elif name == Path("meta/episodes_stats.jsonl"):
                    _extend_episode_statistics(source, target, statistics)
                elif name.match("meta/episodes/*/*.parquet"):
                    self._extend_episode_table(source, target, statistics)
                else:
                    self._copy(name, staging)
            except (ValueError, KeyError, TypeError) as error:
                raise SelfsenseError(f"{source} is damaged; download it again.") from error

    def _shared_files(self) -> Iterator[Path]:
        for top in self._source.path.iterdir():
            if top.name not in BY_EPISODE and not top.name.startswith("."):
                files = filter(Path.is_file, (top, *top.rglob("*")))
                yield from (file.relative_to(self._source.path) for file in files)

    def _extended_info(self, width: int, height: int) -> dict[str, Any]:
        info = _json(self._source.path / INFO_PATH)
        info["video_path"] = self._template
        video = {"height": height, "width": width, "codec": "h264", "is_depth_map": False}
        video |= {"pix_fmt": pixel_format(width, height), "fps": info["fps"], "channels": 3}
        feature = {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": {f"video.{key}": value for key, value in video.items()} | {"has_audio": False},
        }
        info["features"] |= dict.fromkeys(self._features, feature)
        if "total_videos" in info:
            info["total_videos"] += len(self._features) * self._source.listed
        return info

    def _pooled(self, statistics: Statistics) -> dict[str, Any]:
        return {name: pooled([x[name] for x in statistics.values()]) for name in self._features}

    def _extend_episode_table(self, source: Path, target: Path, statistics: Statistics) -> None:
        # The schema's own metadata would still list the old columns only.
        table = pq.read_table(source).replace_schema_metadata()
        numbers, lengths = (table[x].to_numpy() for x in ("episode_index", "length"))
        chunks, files = divmod(numbers, self._info.chunks_size)
        clips = {"chunk_index": chunks, "file_index": files, "from_timestamp": 0.0 * lengths}
        clips["to_timestamp"] = lengths / self._info.fps
        for feature, example in next(iter(statistics.values())).items():
            for key, values in clips.items():
                table = table.append_column(f"videos/{feature}/{key}", pa.array(values))
            for key, value in example.items():
                cells = [statistics[x][feature][key] if x in statistics else None for x in numbers]
                column = pa.array(cells, pa.scalar(value).type)
                table = table.append_column(f"stats/{feature}/{key}", column)
        pq.write_table(table, target)

    def _copy(self, name: Path, staging: Path) -> None:
        source, final, staged = self._source.path / name, self._folder / name, staging / name
        if not (final.exists() and filecmp.cmp(source, final)):
            staged.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, staged)
            # With the same time, the next comparison need not read either file.
            os.utime(staged, ns=(source.stat().st_mtime_ns,) * 2)


def _extend_episode_statistics(source: Path, target: Path, statistics: Statistics) -> None:
    with source.open("rb") as lines, target.open("w") as file:
        for record in map(json.loads, filter(bytes.strip, lines)):
            record["stats"] |= statistics.get(record["episode_index"], {})
            print(json.dumps(record), file=file)


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())
