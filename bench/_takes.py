"""Simulated recordings, rendered once and kept as a JPEG camera would send them."""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io.outputs import atomic_output
from selfsense_ros.sim.peekaboo import Peekaboo
from selfsense_ros.sim.robot import Truth
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings


@dataclass(frozen=True)
class Take:
    scene: str
    seed: int
    seconds: float
    settings: SceneSettings
    peekaboo_rounds: int = 0
    """Rounds of trials to play in place of babbling."""

    @property
    def name(self) -> str:
        chosen = f"{self.seconds} {self.settings.model_dump_json(exclude_defaults=True)}"
        chosen += " peekaboo" * self.peekaboo_rounds
        return f"{self.scene}-{self.seed}-{hashlib.sha256(chosen.encode()).hexdigest()[:8]}"

    def render(self, cache: Path) -> Path:
        path = cache / f"{self.name}.pickle"
        if not path.exists():
            settings = self.settings.model_copy(update={"jpeg_quality": 0})
            robot = open_scene(self.scene, self.seed, settings)
            samples = (
                Peekaboo(robot, self.seed).trials(self.peekaboo_rounds)
                if self.peekaboo_rounds
                else record(robot, self.seconds, self.seed)
            )
            packed = [_convert(sample, self._jpeg, _png) for sample in samples]
            with atomic_output(path, force=True) as staged:
                staged.write_bytes(pickle.dumps(packed))
        return path

    def samples(self, cache: Path) -> Iterator[Sample]:
        return (_convert(s, _decode, None) for s in self._load(cache) if not isinstance(s, Truth))

    def truths(self, cache: Path) -> Iterator[Truth]:
        return (_convert(s, None, _decode) for s in self._load(cache) if isinstance(s, Truth))

    def _load(self, cache: Path) -> list[Any]:
        return pickle.loads(self.render(cache).read_bytes())

    def _jpeg(self, image: Any) -> Any:
        quality = (cv2.IMWRITE_JPEG_QUALITY, self.settings.jpeg_quality)
        return cv2.imencode(".jpg", image, quality)[1]


def _png(image: Any) -> Any:
    return cv2.imencode(".png", image)[1]


def _decode(data: Any) -> Any:
    return cv2.imdecode(data, cv2.IMREAD_UNCHANGED)


def _convert(sample: Any, for_frames: Any, for_truth: Any) -> Any:
    if isinstance(sample, Frame):
        return replace(sample, image=for_frames(sample.image))
    if isinstance(sample, Truth):
        return replace(sample, pictures={n: for_truth(p) for n, p in sample.pictures.items()})
    return sample
