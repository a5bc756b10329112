"""An export's folder, which jobs share without locks, and its record of finished episodes."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from selfsense_ros.core.errors import SelfsenseError

LOG = "export_log"
FINGERPRINT_BYTES = 2**16


class Record(BaseModel):
    """Written last, so that an episode with a record is whole."""

    episode: int
    settings: dict[str, str]
    """What all the episodes in a folder have in common."""
    fingerprint: str
    """Of the episode's own input."""
    frames: int
    size: tuple[int, int]
    doubts: dict[str, list[int]]
    warnings: list[str]
    statistics: dict[str, dict[str, Any]]


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._log = folder / LOG

    def check_free(self, names: Iterable[str]) -> None:
        """Only an export's own files are ever replaced."""
        taken = [name for name in names if os.path.lexists(self.folder / name)]
        if taken and not self._log.is_dir():
            raise SelfsenseError(
                f"{self.folder / taken[0]} exists and is not from an export; choose another output."
            )

    def episodes(self) -> list[int]:
        return sorted(int(path.stem) for path in self._log.glob("[0-9]" * 6 + "*.json"))

    def read(self, episode: int) -> Record | None:
        with suppress(FileNotFoundError, ValidationError):
            return Record.model_validate_json(self._path(episode).read_bytes())
        return None

    def forget(self, episode: int, outputs: Iterable[str]) -> None:
        self._path(episode).unlink(missing_ok=True)
        for name in outputs:
            if (self.folder / name).is_dir():
                shutil.rmtree(self.folder / name)

    def write(self, record: Record) -> None:
        with self.staging(record.episode) as staging:
            (staging / LOG).mkdir()
            (staging / LOG / self._path(record.episode).name).write_text(record.model_dump_json())
        for left_by_a_kill in self._log.glob(f".{record.episode}-*.partial"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)

    @contextmanager
    def staging(self, episode: int | str) -> Iterator[Path]:
        """Yields a folder whose files move to the same places in the export's, on success."""
        self._log.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", f".{episode}-", self._log) as staging:
            yield Path(staging)
            for file in list(filter(Path.is_file, Path(staging).rglob("*"))):
                target = self.folder / file.relative_to(staging)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)

    def _path(self, episode: int) -> Path:
        return self._log / f"{episode:06d}.json"


def fingerprint(files: Iterable[Path]) -> str:
    """By the files' sizes and ends, which is quick and survives their being moved."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            size = path.stat().st_size
            digest.update(f"{size}".encode() + file.read(FINGERPRINT_BYTES))
            file.seek(max(size - FINGERPRINT_BYTES, 0))
            digest.update(file.read())
    return digest.hexdigest()[:16]
