"""Where each format puts an episode's masks and clean frames, and how it writes them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import cv2

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.lerobot.data_set import DataSet
from selfsense_ros.io.lerobot.extended_copy import ExtendedCopy
from selfsense_ros.io.recording import Recording
from selfsense_ros.io.video import VideoWriter

Format = Literal["png", "mp4", "lerobot"]

FOLDERS = ("masks", "clean")


def feature_names(recording: Recording) -> list[str]:
    return [f"{recording.camera.name}_{suffix}" for suffix in ("mask", "clean")]


def extended_copy(recording: Recording, folder: Path) -> ExtendedCopy:
    if not isinstance(recording.bag, DataSet):
        raise SelfsenseError(
            f"The format lerobot copies a data set, and {recording.bag.path} is a bag; "
            "use png or mp4."
        )
    return ExtendedCopy(recording.bag, folder, feature_names(recording))


def output_names(format_: Format, recording: Recording, episode: int, folder: Path) -> list[str]:
    """Of the masks and of the clean frames, within `folder`."""
    if format_ == "lerobot":
        copy = extended_copy(recording, folder)
        return [copy.video_path(name, episode) for name in feature_names(recording)]
    return [f"{name}/{episode:06d}{'.mp4' * (format_ == 'mp4')}" for name in FOLDERS]


@contextmanager
def open_writer(format_: Format, path: Path, fps: float) -> Iterator[Callable[[int, Array], None]]:
    """Yields a function that takes a frame's number and its picture."""

    def write_png(number: int, picture: Array) -> None:
        (path / f"{number:06d}.png").write_bytes(cv2.imencode(".png", picture)[1])

    (path if format_ == "png" else path.parent).mkdir(parents=True, exist_ok=True)
    if format_ == "png":
        yield write_png
    else:
        with closing(VideoWriter(path, fps)) as video:
            yield video.write
