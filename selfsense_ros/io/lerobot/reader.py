"""The chosen features of a data set as samples, one episode after another."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import LONGEST_STEP_NS, SECOND_NS, to_ns
from selfsense_ros.core.streams.pairing import MAX_LAG_NS
from selfsense_ros.core.streams.samples import Frame, JointSample, Sample
from selfsense_ros.io.bag import RecordedTopic
from selfsense_ros.io.images import decode_compressed
from selfsense_ros.io.lerobot import features
from selfsense_ros.io.lerobot.data_set import DataSet, Episode, number_ranges
from selfsense_ros.io.lerobot.metadata import inside
from selfsense_ros.io.lerobot.table import EpisodeTable
from selfsense_ros.io.lerobot.video_file import EpisodeVideo
from selfsense_ros.io.messages import LATEST_NS

LEAST_SPACING_S = 1000
GAP_NS = 2 * LONGEST_STEP_NS


class DataSetReader:
    """A frame's stamp depends on its episode and number alone, so that hints can name it.

    Arrival times run on from one episode to the next, with just a gap between them.
    """

    def __init__(self, data_set: DataSet, image: str | None, joints: Sequence[str]) -> None:
        self._data_set, self._fps = data_set, data_set.info.fps
        known = data_set.info.features
        self.frame_id = camera = features.find_camera(data_set, image)
        states = features.find_states(data_set, joints)
        self._names = features.joint_names({key: known[key] for key in states})
        self.episodes, self._warnings = data_set.episodes, list[str]()
        if known[camera].dtype == "video":
            files = [episode.clips[camera].path for episode in data_set.episodes]
            self.episodes, self._warnings = data_set.downloaded("video", files)
        frames = sum(episode.length for episode in self.episodes)
        self.camera = RecordedTopic(camera, known[camera].dtype, frames)
        self.joints = [RecordedTopic(key, known[key].dtype, frames) for key in states]
        self.commands: list[RecordedTopic] = []
        self._overlong: list[int] = []

        # Stamps and the rows that are held at either end must fit between two episodes' starts.
        self._held_rows = math.ceil(MAX_LAG_NS / SECOND_NS * self._fps) + 1
        needed_s = 2 * (data_set.longest + 2 * self._held_rows) / self._fps
        self._spacing_ns = max(10 ** math.ceil(math.log10(needed_s)), LEAST_SPACING_S) * SECOND_NS
        if (data_set.last_number + 2) * self._spacing_ns > LATEST_NS:
            raise SelfsenseError(
                f"{data_set.path} has too many episodes of such length for ROS stamps; split it."
            )

    def read(self) -> Iterator[Sample]:
        self._overlong.clear()
        received_ns = 0
        for episode in self.episodes:
            received_ns += GAP_NS + to_ns(self._held_rows / self._fps)
            try:
                for sample in self._samples(episode, received_ns):
                    received_ns = sample.received_ns
                    yield sample
            except SelfsenseError as error:
                raise SelfsenseError(
                    f"Cannot read episode {episode.number} of {self._data_set.path}. {error} "
                    "--episodes can leave it out."
                ) from error

    def files(self) -> list[Path]:
        clips = filter(None, (episode.clips.get(self.camera.name) for episode in self.episodes))
        names = [*(episode.table for episode in self.episodes), *(clip.path for clip in clips)]
        return [self._data_set.path / name for name in dict.fromkeys(names)]

    def joint_names(self) -> list[str]:
        return [name for names in self._names.values() for name in names]

    def warnings(self) -> list[str]:
        overlong = (
            f"The video has one frame more than the table has rows, in episode "
            f"{number_ranges(self._overlong)}; the last frame is left out."
        )
        return self._warnings + [overlong] * bool(self._overlong)

    def _samples(self, episode: Episode, first_received_ns: int) -> Iterator[Sample]:
        """The first and last poses are held for the longest lag, so that no frame lacks joints."""
        number = episode.number if self._data_set.info.shares_files else None
        table = EpisodeTable(self._data_set.path / episode.table, number)
        poses = np.hstack([table.vectors(key, len(names)) for key, names in self._names.items()])
        images = self._images(episode, table)
        if to_ns((table.length + 2 * self._held_rows) / self._fps) + GAP_NS > self._spacing_ns:
            raise SelfsenseError(f"It has {table.length} rows, but {episode.length} are listed.")
        names = tuple(self.joint_names())
        for row in range(-self._held_rows, table.length + self._held_rows):
            time_ns = to_ns(row / self._fps)
            times_ns = (
                (episode.number + 1) * self._spacing_ns + time_ns,
                first_received_ns + time_ns,
            )
            pose = poses[min(max(row, 0), table.length - 1)]
            yield JointSample(*times_ns, names, pose, sole_source=True)
            if 0 <= row < table.length:
                if (image := next(images, None)) is None:
                    raise SelfsenseError(f"Its video is damaged: only {row} frames can be decoded.")
                yield Frame(*times_ns, image, episode.number, row)

    def _images(self, episode: Episode, table: EpisodeTable) -> Iterator[Image]:
        if (clip := episode.clips.get(self.camera.name)) is None:
            return map(self._picture, table.cells(self.camera.name))
        # Half a frame early, since the metadata's times are rounded.
        early_s = 0.5 / self._fps
        path = self._data_set.path / clip.path
        video = EpisodeVideo(path, clip.start_s - early_s, clip.end_s - early_s)
        if video.length == table.length + 1:
            self._overlong.append(episode.number)
        elif video.length != table.length:
            raise SelfsenseError(
                f"Its table has {table.length} rows, but its video {clip.path} has "
                f"{video.length} frames."
            )
        return video.images()

    def _picture(self, cell: Any) -> Image:
        """A cell holds a PNG or JPEG file, or else its path."""
        data: Array
        match cell:
            case {"bytes": bytes(content)}:
                data = np.frombuffer(content, np.uint8)
            case {"path": str(path)} if self._data_set.has(inside(path)):
                data = np.fromfile(self._data_set.path / path, np.uint8)
            case _:
                raise SelfsenseError(f"A picture of {self.camera.name} is missing.")
        return decode_compressed(data, self.camera.name)
