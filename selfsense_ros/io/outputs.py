"""Outputs that appear whole or not at all, and replace nothing unless forced to."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError

BAG_SUFFIXES = {".mcap", ".db3", ".zstd"}
DATA_SET_FOLDERS = ("meta", "data", "videos", "images")


def check_output(path: Path, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that could not or should not be written."""
    for source in inputs:
        if source.resolve().is_relative_to(path.resolve()) or _is_part_of(path, source.resolve()):
            raise SelfsenseError(f"Writing {path} would replace the input; choose another output.")
    if path.is_dir() and not _is_bag_or_empty(path):
        raise SelfsenseError(f"{path} is a folder with other files in it; choose another output.")
    if os.path.lexists(path) and not force:
        raise SelfsenseError(f"{path} exists; choose another output, or replace it with --force.")
    _writable_home(path.parent)


@contextmanager
def atomic_output(path: Path, force: bool = False) -> Iterator[Path]:
    """Yields where to write a file or a bag, which moves to `path` if the block succeeds."""
    path = Path(os.path.normpath(path.absolute())) if path.name in ("", "..") else path
    with output_folder(path.parent, [path.name], force) as staging:
        yield staging / path.name


@contextmanager
def output_folder(folder: Path, names: Sequence[str], force: bool = False) -> Iterator[Path]:
    """Yields a folder in which to write files and bags, which then move to `folder`.

    `names` are checked at once, others at the end. Whatever else `folder` holds is left alone.
    """
    for name in names:
        check_output(folder / name, force)
    with tempfile.TemporaryDirectory(".partial", ".selfsense-", _writable_home(folder)) as root:
        staging = Path(root, "new")
        staging.mkdir()
        yield staging
        written = [each.name for each in staging.iterdir()]
        for name in written:
            check_output(folder / name, force)
            # A power loss must not cost the old output. A new bag is too large to wait for.
            if (staging / name).is_file() or (folder / name).exists():
                _sync(staging / name)
        folder.mkdir(parents=True, exist_ok=True)
        for name in written:
            _move_over(staging / name, folder / name, Path(root, f"old-{name}"))


def unused_path(path: Path) -> Path:
    """`path`, or the first of its numbered siblings that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not os.path.lexists(each))


def free_bytes(path: Path) -> int:
    """The space left on the disk that the folder `path` is, or would be, on."""
    return shutil.disk_usage(_writable_home(path)).free


def _move_over(source: Path, target: Path, aside: Path) -> None:
    if source.is_file() and target.is_dir():
        raise SelfsenseError(f"{target} is a folder; give the name of a file.")
    # A folder can't be renamed over anything, so what it replaces steps aside first.
    if source.is_dir() and os.path.lexists(target):
        target.replace(aside)
    source.replace(target)


def _is_part_of(path: Path, recording: Path) -> bool:
    in_bag = path.suffix in BAG_SUFFIXES and path.resolve().parent == recording
    in_data_set = (recording / "meta" / "info.json").exists() and any(
        path.parent.resolve().is_relative_to(recording / name) for name in DATA_SET_FOLDERS
    )
    return path.exists() and (in_bag or in_data_set)


def _is_bag_or_empty(folder: Path) -> bool:
    others = [each.name for each in folder.iterdir() if each.suffix not in BAG_SUFFIXES]
    return others == ["metadata.yaml"] or not any(folder.iterdir())


def _writable_home(path: Path) -> Path:
    """`path`, or the nearest folder above it that exists."""
    folder = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise SelfsenseError(f"{folder} is not a folder you can write in; choose another output.")
    return folder


def _sync(path: Path) -> None:
    for part in filter(Path.is_file, (path, *path.rglob("*"))):
        with part.open("rb") as file:
            os.fsync(file.fileno())
