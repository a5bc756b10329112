"""The real recordings of the mask benchmark: their split, reference masks and scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask

REFERENCES = Path(__file__).resolve().parent / "real"
RECORDINGS = Path(__file__).resolve().parents[2] / "shared" / "recordings"

TUNING = ("1_0", "2_1", "3_0", "4_1", "899_0", "18599_1")
REPORT_ONLY = ("1_1", "2_0", "3_1", "4_0", "899_1", "18599_0")
ALSO_IN_DEVELOPMENT = ("g1", "franka")
REPORT = (*ALSO_IN_DEVELOPMENT, *REPORT_ONLY)
NO_BASE_IN_VIEW = ("1_1", "3_1", "18599_0")
STILL = 128


@dataclass(frozen=True)
class Case:
    name: str
    learning: Path
    test: Path
    hints: Path
    robot: dict[int, Mask]
    """By stamp: 255 for the working arm, and `STILL` for robot that hardly moves."""
    can: dict[int, Mask]

    @property
    def stamps(self) -> set[int]:
        return self.robot.keys() | self.can.keys()


def load_case(name: str, recordings: Path = RECORDINGS) -> Case:
    if name in ALSO_IN_DEVELOPMENT:
        source, own = recordings / name, REFERENCES / name
        robot, can = _masks(source / "masks"), _masks(own / "can")
        return Case(name, source / "train", source / "test", own / "hints.json", robot, can)
    clip, own = recordings / "droid" / name, REFERENCES / "droid" / name
    robot = _masks(own)
    if name not in NO_BASE_IN_VIEW:
        # A clip's masks don't mark still parts, so those are what all of them cover.
        still = np.all(list(robot.values()), axis=0)
        for mask in robot.values():
            mask[still] = STILL
    return Case(name, clip, clip, own / "hints.json", robot, {})


def score(case: Case, masks: dict[int, Mask]) -> dict[str, float]:
    """Figures pooled over frames, for `masks` by stamp, which must cover `case.stamps`."""
    found = np.stack([masks[stamp] for stamp in case.robot]) > 0
    robot = np.stack(list(case.robot.values()))
    figures = {
        "whole IoU": _iou(found, robot > 0),
        "arm IoU": _iou(found[robot != STILL], robot[robot != STILL] > 0),
    }
    if case.can:
        on_can = np.concatenate([masks[stamp][can > 0] for stamp, can in case.can.items()])
        figures["can in mask"] = float(np.mean(on_can > 0))
    return figures


def contact_sheet(case: Case, images: dict[int, Image], masks: dict[int, Mask]) -> Image:
    """The reference frames at twice their size: the reference in green, and `masks` in red."""
    return np.hstack(
        [
            _outlined(images[stamp], [(reference, (0, 255, 0)), (masks[stamp], (0, 0, 255))])
            for stamp, reference in case.robot.items()
        ]
    )


def _outlined(image: Image, outlines: Iterable[tuple[Mask, tuple[int, int, int]]]) -> Image:
    image = cv2.resize(image, None, fx=2, fy=2)
    for mask, colour in outlines:
        large = cv2.resize(mask, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        contours, _ = cv2.findContours(large, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(image, contours, -1, colour)
    return image


def _masks(folder: Path) -> dict[int, Mask]:
    return {
        int(path.stem): cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        for path in sorted(folder.glob("*.png"))
    }


def _iou(first: Array, second: Array) -> float:
    return float(np.sum(first & second) / np.sum(first | second))
