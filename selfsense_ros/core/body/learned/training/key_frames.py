"""Chooses the few frames that the teacher labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.data.hints import STAMP_TOLERANCE_NS, Hint
from selfsense_ros.core.body.learned.dataset import Dataset, KeyFrame
from selfsense_ros.core.errors import SelfsenseError

MAX_KEY_FRAMES = 64
TIME_WEIGHT = 6
"""The whole recording is as long as this many standard deviations of the pose."""


def choose_rows(frames: PairedFrames, count: int, taken: Sequence[int] = ()) -> list[int]:
    """`count` rows with details, those `taken` first, spread over the poses and over time."""
    rows = np.array(list(frames.details))
    standard = frames.poses / frames.poses.std(axis=0).clip(1e-12)
    motion = np.sqrt(frames.grids[rows].sum(axis=(1, 2)))
    interest = np.minimum(motion / np.median(motion).clip(1e-6), 1) + 0.1
    moments = np.arange(len(standard))[:, None] * TIME_WEIGHT / len(standard)
    places = np.hstack([standard / np.sqrt(standard.shape[1]), moments])
    distances, chosen = np.full(len(rows), 1e3), list(taken)
    for number in range(min(count, len(rows))):
        if number == len(chosen):
            chosen.append(int(rows[(distances * interest).argmax()]))
        latest = np.linalg.norm(places[rows] - places[chosen[number]], axis=1)
        distances = np.minimum(distances, latest)
    return chosen


def thinned(dataset: Dataset) -> Dataset:
    """With no more than `MAX_KEY_FRAMES`, and all that were clicked on."""
    keys = dataset.key_frames
    frames = replace(dataset.frames, details={row: dataset.frames.details[row] for row in keys})
    rows = choose_rows(frames, MAX_KEY_FRAMES, [row for row in keys if len(keys[row].clicks)])
    return replace(dataset, key_frames={row: keys[row] for row in sorted(rows)})


def found_again(earlier: Dataset, frames: PairedFrames) -> dict[int, KeyFrame]:
    """Those of its key frames that are still among `frames`, by their rows there."""
    keys = {earlier.frames.details[row].tobytes(): key for row, key in earlier.key_frames.items()}
    found = {row: keys.pop(image.tobytes(), None) for row, image in frames.details.items()}
    return {row: key for row, key in found.items() if key}


def with_hints(parts: Sequence[Dataset], hints: Sequence[Hint]) -> list[Dataset]:
    """Each hint makes its frame a key frame, and replaces any earlier clicks on it."""
    parts = [replace(part, key_frames=dict(part.key_frames)) for part in parts]
    merged: dict[int, Hint] = {}
    for hint in hints:
        other = merged.get(hint.stamp_ns, Hint(stamp_ns=hint.stamp_ns))
        both = {"robot": other.robot + hint.robot, "not_robot": other.not_robot + hint.not_robot}
        merged[hint.stamp_ns] = hint.model_copy(update=both)
    for hint in merged.values():
        part, row = _frame_of(hint, parts)
        size = part.frames.image_size
        clicks = np.array(
            [(*place, 1) for place in hint.robot] + [(*place, 0) for place in hint.not_robot]
        ).reshape(-1, 3)
        if ((clicks[:, :2] < 0) | (clicks[:, :2] > size)).any():
            raise SelfsenseError(
                f"A click of the hint at {hint.stamp_ns} is outside the picture: give [x, y] in "
                "the camera's {}x{} pixels.".format(*size)
            )
        clicks = ((clicks + np.array([0.5, 0.5, 0])) / [*size, 1]).clip(0, 1).astype(np.float32)
        part.key_frames[row] = KeyFrame(clicks, part.key_frames.get(row, KeyFrame()).cues)
    return parts


def _frame_of(hint: Hint, parts: Sequence[Dataset]) -> tuple[Dataset, int]:
    found = [
        (part, row)
        for part in parts
        for row in part.frames.details
        if abs(int(part.frames.stamps_ns[row]) - hint.stamp_ns) <= STAMP_TOLERANCE_NS
    ]
    found = [(part, row) for part, row in found if row in part.key_frames] or found
    if len(found) > 1:
        raise SelfsenseError(
            f"Several frames have the stamp {hint.stamp_ns} of a hint: learn from one recording "
            "with these hints, and add the others with --from."
        )
    if not found:
        raise SelfsenseError(
            f"No frame with fresh joints has the stamp {hint.stamp_ns} of a hint: take a stamp "
            "from these recordings' frames.csv, or click on the page of `selfsense review`."
        )
    return found[0]
