"""A bag or a LeRobot data set as the samples that the core takes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.bag_reader import BagReader
from selfsense_ros.io.lerobot.data_set import INFO_PATH, DataSet
from selfsense_ros.io.lerobot.reader import DataSetReader


def open_source(path: Path | str, episodes: Iterable[int] | None = None) -> Bag | DataSet:
    if Path(path, INFO_PATH).exists():
        return DataSet(path, episodes)
    bag = Bag(path)
    if episodes is not None and 0 not in episodes:
        raise SelfsenseError(f"{path} is a bag, which is all episode 0; leave out --episodes.")
    return bag


class Recording:
    """Iterates over frames, joint samples and commands in order of arrival.

    The camera and the joints are found unless `image` or `joints` name their topics or features.
    `episodes` chooses among those of a data set. What is skipped is told in `warnings`.
    """

    def __init__(
        self,
        path: Path | str | Bag | DataSet,
        image: str | None = None,
        joints: str | Sequence[str] | None = None,
        episodes: Iterable[int] | None = None,
    ) -> None:
        self.bag = path if isinstance(path, Bag | DataSet) else open_source(path, episodes)
        names = [joints] if isinstance(joints, str) else joints or ()
        self._reader = (
            BagReader(self.bag, image, names)
            if isinstance(self.bag, Bag)
            else DataSetReader(self.bag, image, names)
        )
        self.camera = self._reader.camera
        self.joints = self._reader.joints
        self.commands = self._reader.commands

    @property
    def frame_id(self) -> str:
        """The camera's, once a frame has been read."""
        return self._reader.frame_id

    def __iter__(self) -> Iterator[Sample]:
        return self.read()

    def read(self, progress: Progress = silent) -> Iterator[Sample]:
        step = f"Reading {self.bag.path}"
        frames = 0
        for sample in self._reader.read():
            if isinstance(sample, Frame):
                frames += 1
                progress(step, min(frames / max(self.camera.count, 1), 1))
            yield sample

    def episodes(self) -> Iterator[tuple[int, "Recording"]]:
        """Each one's number, and a recording of it alone."""
        if isinstance(self.bag, DataSet) and isinstance(self._reader, DataSetReader):
            names = self.camera.name, [topic.name for topic in self.joints]
            for episode in self._reader.episodes:
                yield episode.number, Recording(self.bag.only(episode), *names)
        else:
            yield 0, self

    def files(self) -> list[Path]:
        """Those that hold its frames and joints."""
        return self._reader.files()

    def joint_names(self) -> list[str]:
        return self._reader.joint_names()

    def warnings(self) -> list[str]:
        """What was wrong with the part that has been read."""
        return self.bag.warnings() + self._reader.warnings()
