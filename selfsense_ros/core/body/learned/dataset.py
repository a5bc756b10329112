"""What a model was learned from, which it keeps so that it can be reviewed and learned again."""

import json
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.data.codec import decoded, to_jpeg, to_png
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.working_size import shrink
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.units import radians_of

STORED_FRAMES = 1200
STRETCH_FRAMES = 8
SAME_PLACE_RAD = 0.01
"""For a joint at rest, whose encoder has noise."""
PREFIX = "dataset/"


@dataclass(frozen=True)
class KeyFrame:
    clicks: Array = field(default_factory=lambda: np.empty((0, 3), np.float32))
    """(n, 3): x and y in shares of the picture's sides, then 1 for the robot or 0."""
    cues: Array | None = None
    """float32, at the working size: 1 where it moved with the joints, down to -1."""
    label: Array | None = None
    """uint8, at the frame's size in `PairedFrames.details`: how much of each pixel is the body."""
    certainty: float = 0.0
    """The IoU that the teacher expects of that label."""


@dataclass(frozen=True)
class Dataset:
    frames: PairedFrames
    key_frames: dict[int, KeyFrame] = field(default_factory=dict)
    """By their rows."""

    def picture(self, row: int) -> Image:
        return decoded(self.frames.details[row])

    def followed_by(self, later: "Dataset") -> "Dataset":
        """Both, with the joints that both know. One that rested at two places has moved."""
        first, second = self.frames, later.frames
        known = {*second.joint_names, *second.resting}
        shared = [name for name in (*first.joint_names, *first.resting) if name in known]
        before, after = (each.with_joints(shared).poses for each in (first, second))
        in_place = np.abs(before[0] - after[0]) <= SAME_PLACE_RAD * radians_of(before)
        resting = {
            name: second.resting[name]
            for name in compress(shared, in_place)
            if name in first.resting and name in second.resting
        }
        names = [name for name in shared if name not in resting]
        first, second = first.with_joints(names), second.with_joints(names)
        size, count = first.images.shape[2:0:-1], len(first.poses)
        second = replace(second, images=np.array([shrink(each, size) for each in second.images]))
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(first, name), getattr(second, name)])
            for name in ("images", "poses", "movements", "grids", "intervals_s", "stamps_ns")
        }
        details = first.details | {count + row: each for row, each in second.details.items()}
        frames = replace(second, details=details, resting=resting, **columns)
        added = {count + row: key for row, key in later.key_frames.items()}
        return Dataset(frames, self.key_frames | added)

    def arrays(self) -> dict[str, Array]:
        """The key frames, and short stretches of the other frames, spread over all of them."""
        stretches = np.arange(len(self.frames.poses)) // STRETCH_FRAMES
        keyed = np.unique(stretches[list(self.key_frames)])
        others = np.setdiff1d(stretches, keyed)
        room = np.clip(STORED_FRAMES // STRETCH_FRAMES - len(keyed), 0, len(others))
        kept = np.r_[keyed, others[np.linspace(0, len(others) - 1, room).astype(int)]]
        rows = np.flatnonzero(np.isin(stretches, kept))
        frames, keys = self.frames.with_rows(rows), self.key_frames.values()
        joints = json.dumps({"moving": frames.joint_names, "resting": frames.resting})
        named: dict[str, Array] = {
            "joints": np.frombuffer(joints.encode(), np.uint8),
            "poses": frames.poses.astype(np.float32),
            "movements": frames.movements.astype(np.float32),
            "grids": to_png(np.rint(255 * np.vstack(list(frames.grids))).astype(np.uint8)),
            "intervals_s": frames.intervals_s,
            "stamps_ns": frames.stamps_ns,
            "key_rows": np.searchsorted(rows, list(self.key_frames)),
            "certainties": np.array([key.certainty for key in keys]),
            **_packed("images", [to_jpeg(image) for image in frames.images]),
            **_packed("key_images", [self.frames.details[row] for row in self.key_frames]),
            **_packed("labels", [to_png(key.label) for key in keys if key.label is not None]),
            **_packed("cues", [to_png(_levels(key.cues)) for key in keys if key.cues is not None]),
            **_packed("clicks", [key.clicks for key in keys]),
        }
        return {PREFIX + name: array for name, array in named.items()}

    @classmethod
    def stored_in(cls, model: Model) -> "Dataset":
        check_extensible(model)
        named = {name.removeprefix(PREFIX): array for name, array in model.arrays.items()}
        joints, rows = json.loads(named["joints"].tobytes()), named["key_rows"].tolist()
        grids = decoded(named["grids"]) / np.float32(255)
        frames = PairedFrames(
            joint_names=tuple(joints["moving"]),
            image_size=model.image_size,
            lag_s=model.lag_s,
            images=np.array([decoded(each) for each in _unpacked("images", named)]),
            poses=named["poses"].astype(float),
            movements=named["movements"].astype(float),
            grids=grids.reshape(len(named["poses"]), -1, grids.shape[1]),
            intervals_s=named["intervals_s"],
            stamps_ns=named["stamps_ns"],
            details=dict(zip(rows, _unpacked("key_images", named), strict=True)),
            resting=joints["resting"],
        )
        keys = map(
            KeyFrame,
            _unpacked("clicks", named),
            (decoded(each) / np.float32(127) - 1 for each in _unpacked("cues", named)),
            map(decoded, _unpacked("labels", named)),
            named["certainties"].tolist(),
        )
        return cls(frames, dict(zip(rows, keys, strict=True)))


def check_extensible(model: Model) -> None:
    if PREFIX + "joints" not in model.arrays:
        raise SelfsenseError(
            "This model holds no frames; only a `learned` body model of format 3 or later does. "
            "Learn it again from its recordings."
        )


def _levels(cues: Array) -> Array:
    return np.rint(127 * (cues + 1)).astype(np.uint8)


def _packed(name: str, pieces: list[Array]) -> dict[str, Array]:
    return {name: np.concatenate(pieces), f"{name}_ends": np.cumsum([len(x) for x in pieces])}


def _unpacked(name: str, named: dict[str, Array]) -> list[Array]:
    return np.split(named[name], named[f"{name}_ends"][:-1])
