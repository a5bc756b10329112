"""Exporting a recording: the episodes that are not yet done, one on each core."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

import joblib
from threadpoolctl import threadpool_limits

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.export import formats
from selfsense_ros.export.episode import EpisodeExport
from selfsense_ros.export.formats import Format
from selfsense_ros.export.ledger import LOG, Ledger, Record
from selfsense_ros.io.model_file import model_id
from selfsense_ros.io.recording import Recording

ORPHAN_CHECK_S = 0.1


@dataclass(frozen=True)
class ExportSummary:
    episodes: int
    resumed: int
    """Those of the `episodes` that an earlier run had finished."""
    frames: int
    warnings: list[str]


def export(
    bag: Recording | Path | str,
    model: Model,
    folder: Path | str,
    *,
    format: Format = "png",
    jobs: int | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> ExportSummary:
    """Write masks and robot-free frames into `folder`, on `jobs` processes or else on all cores.

    Episodes that are there already are kept. `force` replaces those that were made otherwise.
    """
    recording = bag if isinstance(bag, Recording) else Recording(bag)
    ledger = Ledger(Path(folder).absolute())
    settings = {"model": model_id(model), "format": format, "camera": recording.camera.name}
    settings["joints"] = ",".join(topic.name for topic in recording.joints)
    _check_folder(recording, ledger, format)
    if not force and (earlier := next(filter(None, map(ledger.read, ledger.episodes())), None)):
        _check_same(ledger, earlier.settings, settings)

    episodes = [EpisodeExport(*each, format, settings, ledger) for each in recording.episodes()]
    left = [each for each in episodes if not _is_done(each, force)]
    with threadpool_limits(1):
        _run(left, model, min(jobs or joblib.cpu_count(), len(left)), progress)
    if format == "lerobot":
        _write_metadata(recording, ledger, settings)

    frames, doubts, warnings = 0, Counter[str](), dict.fromkeys(recording.warnings())
    for record in _records(ledger, [each.number for each in episodes], settings):
        frames += record.frames
        doubts.update({reason: len(numbers) for reason, numbers in record.doubts.items()})
        warnings |= dict.fromkeys(record.warnings)
    doubtful = [
        f"The mask may be wrong in {count} of {frames} frames, which {LOG} lists: "
        f"{reason.rstrip('.')}."
        for reason, count in doubts.most_common()
    ]
    return ExportSummary(len(episodes), len(episodes) - len(left), frames, [*warnings, *doubtful])


def _check_folder(recording: Recording, ledger: Ledger, format_: Format) -> None:
    source, folder = recording.bag.path.resolve(), ledger.folder.resolve()
    if format_ not in get_args(Format):
        raise SelfsenseError(f"There is no format {format_!r}; use png, mp4 or lerobot.")
    names = list(formats.FOLDERS)
    if format_ == "lerobot":
        formats.extended_copy(recording, folder)
        names = ["videos", *(path.name for path in source.iterdir() if path.name[0] != ".")]
    if folder.is_relative_to(source) or any(source.is_relative_to(folder / x) for x in names):
        raise SelfsenseError(f"Writing {folder} would change the input; choose another output.")
    ledger.check_free(names)


def _check_same(ledger: Ledger, made_from: dict[str, str], wanted: dict[str, str]) -> None:
    for name, value in wanted.items():
        if made_from.get(name) != value:
            raise SelfsenseError(
                f"{ledger.folder} holds an export with another {name}; choose another output, "
                "or replace it with --force."
            )


def _is_done(episode: EpisodeExport, force: bool) -> bool:
    ledger = episode.ledger
    if (record := ledger.read(episode.number)) is None:
        return False
    made_from = record.settings | {"input": record.fingerprint}
    wanted = episode.settings | {"input": episode.fingerprint()}
    if not force:
        _check_same(ledger, made_from, wanted)
    return made_from == wanted and all((ledger.folder / x).exists() for x in episode.outputs)


def _run(episodes: list[EpisodeExport], model: Model, jobs: int, progress: Progress) -> None:
    if len(episodes) == 1:
        episodes[0].run(model, progress)
    elif episodes:
        progress("Exporting", 0.0)
        total, done = sum(each.recording.camera.count for each in episodes), 0
        pool = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        for frames in pool(joblib.delayed(_work)(each, model, os.getpid()) for each in episodes):
            done += frames
            progress("Exporting", done / max(total, 1))


def _work(episode: EpisodeExport, model: Model, parent: int) -> int:
    if os.getpid() != parent:
        _end_with(parent)
    return episode.run(model).frames


@cache
def _end_with(parent: int) -> None:
    """A worker would otherwise outlive a parent that is killed, and get in the next run's way."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(ORPHAN_CHECK_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _records(ledger: Ledger, episodes: list[int], settings: dict[str, str]) -> Iterator[Record]:
    return (x for x in map(ledger.read, episodes) if x and x.settings == settings)


def _write_metadata(recording: Recording, ledger: Ledger, settings: dict[str, str]) -> None:
    """Again if another job finished an episode meanwhile, so that the last writer has seen all."""
    seen: list[int] = []
    while seen != (seen := ledger.episodes()):
        records = list(_records(ledger, seen, settings))
        statistics = {record.episode: record.statistics for record in records}
        with ledger.staging("meta") as staging:
            copy = formats.extended_copy(recording, ledger.folder)
            copy.write_metadata(records[0].size, statistics, staging)
