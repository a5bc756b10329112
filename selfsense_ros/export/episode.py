"""Exporting one episode, on two threads."""

import statistics
import tempfile
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.export.remover import RobotRemover
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.export import formats
from selfsense_ros.export.ledger import Ledger, Record, fingerprint
from selfsense_ros.io.lerobot.data_set import DataSet
from selfsense_ros.io.lerobot.statistics import ColourStatistics
from selfsense_ros.io.recording import Recording

AHEAD = 8
FRAMES_FOR_RATE = 20


@dataclass(frozen=True)
class EpisodeExport:
    number: int
    recording: Recording
    """Of this episode alone."""
    format: formats.Format
    settings: dict[str, str]
    ledger: Ledger

    @property
    def outputs(self) -> list[str]:
        return formats.output_names(self.format, self.recording, self.number, self.ledger.folder)

    def fingerprint(self) -> str:
        return fingerprint(self.recording.files())

    def run(self, model: Model, progress: Progress = silent) -> Record:
        try:
            return self._run(model, progress)
        except SelfsenseError as error:
            if f"episode {self.number} " in str(error):
                raise
            raise SelfsenseError(f"Cannot export episode {self.number}. {error}") from error

    def _run(self, model: Model, progress: Progress) -> Record:
        recording, fps = self.recording, _frame_rate(self.recording)
        colours, count = [ColourStatistics(), ColourStatistics()], 0
        with self.ledger.staging(self.number) as staging, ExitStack() as stack:

            def ahead[Item](items: Iterable[Item]) -> Iterator[Item]:
                return stack.enter_context(closing(_read_ahead(items)))

            spool = stack.enter_context(tempfile.TemporaryFile(dir=staging))
            remover = RobotRemover(model, recording.camera.count, fps, spool)
            remover.find(ahead(recording.read(lambda _, done: progress("Finding the robot", done))))
            writers = [
                stack.enter_context(formats.open_writer(self.format, staging / name, fps))
                for name in self.outputs
            ]
            samples = recording.read(lambda _, done: progress("Writing", done))
            for frame, *pictures in ahead(remover.remove(samples)):
                for picture, write, summed in zip(pictures, writers, colours, strict=True):
                    write(frame.number, picture)
                    summed.add(picture)
                count += 1
            self._copy_input(staging)
            self.ledger.forget(self.number, self.outputs)

        names = formats.feature_names(recording)
        record = Record(
            episode=self.number,
            settings=self.settings,
            fingerprint=self.fingerprint(),
            frames=count,
            size=frame.image.shape[1::-1],
            doubts=remover.doubts,
            warnings=recording.warnings(),
            statistics={name: x.summary() for name, x in zip(names, colours, strict=True)},
        )
        self.ledger.write(record)
        return record

    def _copy_input(self, staging: Path) -> None:
        if self.format == "lerobot":
            formats.extended_copy(self.recording, self.ledger.folder).copy_episodes(staging)


def _frame_rate(recording: Recording) -> float:
    if isinstance(recording.bag, DataSet):
        return recording.bag.info.fps
    frames = islice((x for x in recording if isinstance(x, Frame)), FRAMES_FOR_RATE)
    steps_ns = [b - a for a, b in pairwise(frame.time_ns for frame in frames) if b > a]
    return min(max(round(SECOND_NS / statistics.median(steps_ns or [SECOND_NS]), 1), 0.1), 1000)


def _read_ahead[Item](items: Iterable[Item]) -> Generator[Any, None, None]:
    """The same items, made on another thread."""
    iterator, end = iter(items), object()
    with ThreadPoolExecutor(1) as thread:
        pending = deque(thread.submit(next, iterator, end) for _ in range(AHEAD))
        while (item := pending.popleft().result()) is not end:
            pending.append(thread.submit(next, iterator, end))
            yield item
