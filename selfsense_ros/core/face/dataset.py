"""What both methods learn from: the lag, the settled expressions, the face."""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.face.dataset_builder import FaceDatasetBuilder
from selfsense_ros.core.face.expressions import Motors, OnsetDetector
from selfsense_ros.core.face.outline import cut_faces, explained_variation, moving_hull
from selfsense_ros.core.mirror.pictures import Place, difference, halve_to, thumbnail
from selfsense_ros.core.streams.health import Fault

LEAST_EXPRESSIONS, MOST_EXPRESSIONS = 20, 400
MOST_MOTORS = 64
TIMED_FRAMES = 1500
LAGS_S = np.arange(-1.2, 1.8, 0.05)
LONGEST_RESPONSE_S = 1.0


@dataclass(frozen=True)
class FaceDataset:
    builder: FaceDatasetBuilder
    flipped: bool
    joint_names: tuple[str, ...]
    motors: Motors
    lag_s: float
    """From the joints starting to move until the picture does."""
    times_s: Array
    poses: Array
    """Of every frame, allowing for the lag."""
    settled: Array
    """The frames that each show one settled expression."""
    held: Array
    """The pose of each."""
    hull: Array
    """The outline of what moves."""

    def image(self, index: int) -> Image:
        return self.as_in_mirror(self.builder.image(index))

    def faces(self) -> tuple[Array, Place]:
        """The settled faces, as `cut_faces` gives them."""
        typical = int(np.argmin(np.square(self.held).sum(axis=1)))
        return cut_faces([self.image(index) for index in self.settled], self.hull, typical)

    def as_in_mirror(self, image: Image) -> Image:
        return cv2.flip(image, 1) if self.flipped else image


def make_dataset(builder: FaceDatasetBuilder, flipped: bool) -> FaceDataset:
    """With `flipped`, the face was seen directly, and is turned into its mirror image."""
    names, times_s, positions, frames = _moving_joints(builder)
    low, high = positions.min(axis=0), positions.max(axis=0)
    motors = Motors((low + high) / 2, (high - low) / 2, 4 * _noise(positions) / ((high - low) / 2))
    poses = motors.pose(positions)
    starts = _starts(times_s, poses, motors)
    timed = slice(max(starts[0] - 15, 0), starts[0] + TIMED_FRAMES)
    thumbnails = np.stack([thumbnail(builder.image(index)) for index in frames[timed]])
    lag_s = _lag(times_s[timed], poses[timed], thumbnails, times_s[starts])

    # An expression is at its most settled just before the next one shows.
    starts = starts[1 : MOST_EXPRESSIONS + 1]
    ends = np.maximum(np.searchsorted(times_s, times_s[starts] + lag_s) - 1, 1)
    held = poses[starts - 1]
    now, just_before = (
        np.stack([thumbnail(builder.image(index)) for index in frames[ends - back]])
        for back in (0, 1)
    )
    variation = explained_variation(now, held)
    unrest = _unrest(now, just_before, variation)
    still = unrest <= np.median(unrest) + 0.1 * np.median(_unrest(now[1:], now[:-1], variation))

    width = builder.image(0).shape[1]
    hull = (moving_hull(variation) + 0.5) * (width / now.shape[2]) - 0.5
    if flipped:
        hull[:, 0] = width - 1 - hull[:, 0]
    every_s = np.array(builder.times_s)
    poses, settled = poses_at(every_s - lag_s, times_s, poses), frames[ends[still]]
    return FaceDataset(
        builder, flipped, names, motors, lag_s, every_s, poses, settled, held[still], hull
    )


def poses_at(when_s: Array, times_s: Array, poses: Array) -> Array:
    return np.stack([np.interp(when_s, times_s, column) for column in poses.T], axis=-1)


def _moving_joints(builder: FaceDatasetBuilder) -> tuple[tuple[str, ...], Array, Array, Array]:
    """Their names, then the time, their positions and the index of each frame that has them all."""
    builder.synchronizer.check_joints()
    if builder.synchronizer.faults[Fault.CONFLICTING_JOINT_STATES] > len(builder.times_s) / 10:
        raise NothingToLearnError(Fault.CONFLICTING_JOINT_STATES.value)
    if len(builder.times_s) < LEAST_EXPRESSIONS:
        raise NothingToLearnError(
            "The recording has too few images with joint states beside them: record for longer."
        )
    names = builder.synchronizer.joints.names
    positions = np.full((len(builder.times_s), len(names)), np.nan)
    for row, known in zip(positions, builder.positions, strict=True):
        row[: len(known)] = known
    spans = np.nan_to_num(np.fmax.reduce(positions) - np.fmin.reduce(positions))
    moving = spans > 14 * _noise(positions)
    moving &= spans > 0.01 * min(spans[moving].max(initial=0), 1.0)
    if not moving.any():
        raise NothingToLearnError("No joint moves: record while the robot makes expressions.")
    if moving.sum() > MOST_MOTORS:
        raise NothingToLearnError(
            f"{moving.sum()} joints move, past a face's limit of {MOST_MOTORS}: name the face's."
        )
    frames = np.flatnonzero(~np.isnan(positions[:, moving]).any(axis=1))
    times_s = np.array(builder.times_s)[frames]
    return tuple(compress(names, moving)), times_s, positions[frames][:, moving], frames


def _noise(positions: Array) -> Array:
    """Each joint's standard deviation at rest, from its smallest first and second differences."""
    changes = (np.abs(np.nan_to_num(np.diff(positions, order, axis=0))) for order in (1, 2))
    first, second = (np.percentile(change, 20, axis=0) for change in changes)
    return np.minimum(first / 0.36, second / 0.62)


def _starts(times_s: Array, poses: Array, motors: Motors) -> Array:
    onsets = OnsetDetector(motors.jitter)
    starts = np.flatnonzero([onsets.step(*moment) for moment in zip(times_s, poses, strict=True)])
    if len(starts) < LEAST_EXPRESSIONS:
        raise NothingToLearnError(
            f"The recording has {len(starts)} expressions, and {LEAST_EXPRESSIONS} are the least: "
            "record 200 to 400, holding each for a second."
        )
    return starts


def _lag(times_s: Array, poses: Array, thumbnails: Array, starts_s: Array) -> float:
    """Poses explain the pictures best when the servos are halfway; motion starts before that."""
    pixels = np.stack([halve_to(picture, 100).ravel() for picture in thumbnails]).astype(np.float32)
    pixels -= pixels.mean(axis=0)

    def explained(lag_s: float) -> float:
        shifted = poses_at(times_s - lag_s, times_s, poses)
        basis = np.linalg.qr(shifted - shifted.mean(axis=0))[0].astype(np.float32)
        return float(np.square(basis.T @ pixels).sum())

    halfway_s = max(LAGS_S, key=explained)
    variation = explained_variation(thumbnails, poses_at(times_s - halfway_s, times_s, poses))
    unrest = _unrest(thumbnails[1:], thumbnails[:-1], variation)
    lags_s = halfway_s + np.arange(0.2, -LONGEST_RESPONSE_S, -0.02)
    starts_s = starts_s[starts_s < times_s[-1]]
    # The last frame before each start, if the lag were this.
    frames = np.searchsorted(times_s, starts_s + lags_s[:, None] - 1e-3) - 2
    profile = np.percentile(unrest[np.clip(frames, 0, len(unrest) - 1)], 70, axis=1)
    quiet = profile <= profile.min() + 0.08 * np.ptp(profile)
    quiet[: np.argmax(profile[:20])] = False
    # Frames come a step apart, so any lag within one step looks the same. The least is safe.
    return float(lags_s[np.argmax(quiet)] - np.median(np.diff(times_s)) / 2)


def _unrest(after: Array, before: Array, variation: Array) -> Array:
    """How much the face changes between the thumbnails of each pair."""
    face = variation > 0.15 * variation.max()
    changes = (difference(*pair)[face] for pair in zip(after, before, strict=True))
    return np.array([np.abs(change).sum() for change in changes])
