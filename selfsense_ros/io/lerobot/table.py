"""Parquet tables, read a little at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.lerobot.limits import MAX_EPISODE_FRAMES

BUFFER_BYTES = 2**20
NUMBER_ROWS, PICTURE_ROWS = 8192, 8


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """With those of `columns` that the table has."""
    with _opened(path) as file:
        present = [name for name in columns if name in file.schema_arrow.names]
        for batch in file.iter_batches(NUMBER_ROWS, columns=present, use_threads=False):
            yield from batch.to_pylist()


class EpisodeTable:
    """The rows of the episode `number`, or with None all rows."""

    def __init__(self, path: Path, number: int | None) -> None:
        self._path = path
        with _opened(path) as file:
            self._start, self.length = 0, file.metadata.num_rows
        if number is not None:
            self._start, self.length = self._find(number)
        if not 0 < self.length <= MAX_EPISODE_FRAMES:
            raise SelfsenseError(
                f"{path.name} has {self.length:,} rows for it, not 1 to {MAX_EPISODE_FRAMES:,}."
            )

    def vectors(self, name: str, size: int) -> Array:
        """(rows, `size`), with NaN for a missing number."""
        parts = []
        for values in self._column(name, NUMBER_ROWS):
            try:
                part = np.array(values.to_pylist())
                if part.dtype.kind in "SU" or part.size != len(values) * size or part.ndim > 2:
                    raise ValueError
                parts.append(part.astype(float).reshape(len(values), size))
            except (ValueError, TypeError) as error:
                raise SelfsenseError(
                    f"{name} is not a vector of {size} numbers in each row, but {values.type}."
                ) from error
        return np.concatenate(parts)

    def cells(self, name: str) -> Iterator[Any]:
        for values in self._column(name, PICTURE_ROWS):
            yield from values.to_pylist()

    def _find(self, number: int) -> tuple[int, int]:
        rows, offset = [np.empty(0, int)], 0
        for values in self._column("episode_index", NUMBER_ROWS):
            found = np.asarray(values.to_numpy(zero_copy_only=False) == number)
            rows.append(offset + np.flatnonzero(found))
            offset += len(values)
        own = np.concatenate(rows)
        if (np.diff(own) != 1).any():
            raise SelfsenseError(f"Its rows in {self._path.name} are mixed with other episodes'.")
        return int(own[0]) if len(own) else 0, len(own)

    def _column(self, name: str, batch_rows: int) -> Iterator[pa.Array]:
        with _opened(self._path) as file:
            if name not in file.schema_arrow.names:
                raise SelfsenseError(f"{self._path.name} has no column {name}.")
            sizes = [file.metadata.row_group(x).num_rows for x in range(file.num_row_groups)]
            first = int(np.searchsorted(np.cumsum(sizes), self._start, "right"))
            skip, left = self._start - sum(sizes[:first]), self.length
            for group in range(first, len(sizes)):
                for batch in file.iter_batches(batch_rows, [group], [name], use_threads=False):
                    values = batch.column(name).slice(min(skip, len(batch)), left)
                    skip, left = max(skip - len(batch), 0), left - len(values)
                    if len(values):
                        yield values
                    if not left:
                        return
            if left:
                raise SelfsenseError(f"{self._path.name} lacks the last {left} rows of {name}.")


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    try:
        with ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise SelfsenseError(
            f"{path} is not a readable Parquet table; download it again, with Git LFS if cloned."
        ) from error
