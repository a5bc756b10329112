"""Photographs for the mirror benchmarks: real rooms, and grain for skin."""

from itertools import islice
from pathlib import Path

import cv2
from _real import RECORDINGS
from cells.assets import asset_path

from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.recording import Recording

SKINS = {"zeno": "cream-plaster", "boxy": "steel-scratched"}


def skin(face: str) -> str:
    return str(asset_path(f"textures/{SKINS[face]}.png"))


def rooms(clips: tuple[str, ...], folder: Path) -> list[str]:
    """A frame of each of these DROID clips, as a file in `folder`."""
    paths = []
    for clip in (RECORDINGS / "droid" / name for name in clips):
        path = folder / f"room-{clip.name}.png"
        if not path.exists():
            frames = (each for each in Recording(clip).read() if isinstance(each, Frame))
            cv2.imwrite(str(path), next(islice(frames, 5, None)).image)
        paths.append(str(path))
    return paths
