"""A cell's recordings: a bag for the product, and beside it the truth that it never sees."""

import fcntl
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cells.cell import CELLS
from cells.scripts import SCRIPTS, perform
from cells.stage import Label
from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import SAMPLE_TOPICS, BagWriter
from selfsense_ros.io.messages import compressed_image_message, header_message
from selfsense_ros.io.outputs import atomic_output
from selfsense_ros.sim.camera import CameraEffects
from selfsense_ros.sim.robot import Truth

CACHE = Path(__file__).resolve().parents[2] / "build/bench/cells"
MASKS = {"body": Label.ROBOT, "load": Label.LOAD, "visitor": Label.VISITOR}
STILL_EVERY = 5


@dataclass(frozen=True)
class CellTake:
    """Recorded on first use."""

    cell: str
    name: str
    cache: Path = CACHE

    @property
    def seconds(self) -> float:
        return SCRIPTS[self.name].seconds

    @property
    def frames(self) -> int:
        return round(self.seconds * SCRIPTS[self.name].fps)

    @property
    def learning(self) -> "CellTake":
        """The babbling at the same station."""
        return replace(self, name="station2_babble" if SCRIPTS[self.name].station else "babble")

    def bag(self) -> Path:
        path = self.cache / self.cell / self.name
        if not path.exists():
            self._truth_folder.mkdir(parents=True, exist_ok=True)
            with (self._truth_folder / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not path.exists():
                    self._record(path)
        return path

    def labels(self, stamp_ns: int) -> Array:
        """uint8 (height, width): the `Label` of each pixel in the frame with this stamp."""
        self.bag()
        return cv2.imread(str(self._truth_folder / f"{stamp_ns}.png"), cv2.IMREAD_UNCHANGED)

    def truths(self) -> Iterator[Truth]:
        """One for each frame, with the `MASKS` as its pictures."""
        self.bag()
        for stamp, facts in json.loads((self._truth_folder / "facts.json").read_text()).items():
            labels = self.labels(int(stamp))
            masks = {name: (labels == label) * np.uint8(255) for name, label in MASKS.items()}
            yield Truth(int(stamp), masks, facts)

    def stills(self) -> Iterator[dict[str, Array]]:
        """Every fifth frame, rendered again on first use: its `number`, `stamp_ns` and `labels`,
        the stage's `hidden_truth`, and its `picture`. Pictures are free of noise."""
        folder = self.cache / self.cell / f"{self.name}.stills"
        if not folder.exists():
            with atomic_output(folder) as staged:
                staged.mkdir()
                self._render_stills(staged)
        for path in sorted(folder.iterdir()):
            with np.load(path) as file:
                still = dict(file)
            yield still | {"labels": self.labels(int(still["stamp_ns"]))}

    def _render_stills(self, folder: Path) -> None:
        robot = perform(CELLS[self.cell], self.name)
        stage: Any = robot.stage
        robot.stage = moments = _Moments()
        lens = CameraEffects(0, robot.settings)
        for number in range(self.frames):
            robot.advance()
            if number % STILL_EVERY == 0:
                still = {"picture": stage.picture(*moments.latest)} | stage.hidden_truth()
                for name in ("picture", "robot_free"):
                    still[name] = lens.expose(still[name], moments.latest[1])
                np.savez(folder / f"{number:06d}", number=number, stamp_ns=robot.time_ns, **still)

    @property
    def _truth_folder(self) -> Path:
        return self.cache / self.cell / f"{self.name}.truth"

    def _record(self, path: Path) -> None:
        robot, facts = perform(CELLS[self.cell], self.name), {}
        with BagWriter(path) as bag:
            for _ in range(self.frames):
                for sample in robot.advance():
                    if isinstance(sample, Truth):
                        file = self._truth_folder / f"{sample.stamp_ns}.png"
                        cv2.imwrite(str(file), sample.pictures["labels"])
                        facts[sample.stamp_ns] = sample.facts
                    elif isinstance(sample, Frame):
                        header = header_message(bag_message, sample.stamp_ns, "camera")
                        jpeg = compressed_image_message(bag_message, sample.image, header)
                        bag.write(f"{SAMPLE_TOPICS[Frame]}/compressed", jpeg, sample.received_ns)
                    else:
                        bag.write_sample(sample)
            (self._truth_folder / "facts.json").write_text(json.dumps(facts))


class _Moments:
    """A stage that draws nothing, and notes the pose and the time that it was asked for."""

    latest: tuple[Array, float]

    def picture(self, pose: Array, time_s: float, alone: bool = False) -> Image:
        self.latest = pose, time_s
        return np.zeros((1, 1, 3), np.uint8)

    def truth(self) -> tuple[dict[str, Array], dict[str, float]]:
        return {}, {}
