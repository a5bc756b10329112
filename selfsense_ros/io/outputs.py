"""Outputs that appear whole or not at all, and replace nothing unless forced to."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError

BAG_SUFFIXES = {".mcap", ".db3", ".zstd"}


def check_output(path: Path, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that could not or should not be written."""
    for source in inputs:
        replaces_part = path.exists() and path.suffix in BAG_SUFFIXES
        if source.resolve().is_relative_to(path.resolve()) or (
            replaces_part and path.resolve().parent == source.resolve()
        ):
            raise SelfsenseError(f"Writing {path} would replace the input; choose another output.")
    if path.is_dir() and not all(map(_is_bag_part, path.iterdir())):
        raise SelfsenseError(f"{path} is a folder with other files in it; choose another output.")
    if os.path.lexists(path) and not force:
        raise SelfsenseError(f"{path} exists; choose another output, or replace it with --force.")
    folder = _nearest_existing(path.parent)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise SelfsenseError(f"{folder} is not a folder you can write in; choose another output.")


@contextmanager
def atomic_output(path: Path, force: bool = False) -> Iterator[Path]:
    """Yields where to write a file or a bag, which moves to `path` if the block succeeds."""
    path = Path(os.path.normpath(path.absolute())) if path.name in ("", "..") else path
    with output_folder(path.parent, [path.name], force) as staging:
        yield staging / path.name


@contextmanager
def output_folder(folder: Path, names: Sequence[str], force: bool = False) -> Iterator[Path]:
    """Yields a folder in which to write the files or bags `names`, which then move to `folder`.

    Whatever else `folder` holds is left alone.
    """
    for name in names:
        check_output(folder / name, force)
    with tempfile.TemporaryDirectory(".partial", ".selfsense-", _nearest_existing(folder)) as root:
        staging = Path(root, "new")
        staging.mkdir()
        yield staging
        for name in names:
            check_output(folder / name, force)
            if (staging / name).is_file():
                _sync(staging / name)
            elif (folder / name).is_dir():
                for part in (staging / name).iterdir():
                    _sync(part)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            _move_over(staging / name, folder / name, Path(root, f"old-{name}"))


def free_bytes(path: Path) -> int:
    """The space left on the disk that `path` is, or would be, on."""
    status = os.statvfs(_nearest_existing(path))
    return status.f_bavail * status.f_frsize


def _move_over(source: Path, target: Path, aside: Path) -> None:
    if source.is_file() and target.is_dir():
        raise SelfsenseError(f"{target} is a folder; give the name of a file.")
    # A folder can't be renamed over anything, so what it replaces steps aside first.
    if source.is_dir() and os.path.lexists(target):
        target.replace(aside)
    source.replace(target)


def _is_bag_part(path: Path) -> bool:
    return path.name == "metadata.yaml" or path.suffix in BAG_SUFFIXES


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if folder.exists())


def _sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
