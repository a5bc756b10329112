"""Turns sampled runs into paired frames: which joints move, at what lag, and if it is enough."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.data.joint_ranking import MOST_JOINTS, main_joints
from selfsense_ros.core.body.data.runs import Run
from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.lag import LagFit, fit_lag
from selfsense_ros.core.streams.pairing import MAX_LAG_NS

MIN_FRAMES = 40
MIN_SECONDS = 5.0
FRAMES_FOR_OWN_LAG = 150
JITTER = 1.2
"""A joint whose steps are this large against its spread only jitters: noise gives 1.4."""
SCREENING_LAGS_NS = range(-MAX_LAG_NS, MAX_LAG_NS + 1, 200_000_000)


def assemble(runs: list[Run], names: Sequence[str], image_size: tuple[int, int]) -> PairedFrames:
    _check_length(_intervals_s(runs), "The recording")
    moving, usual = _moving_joints(runs, len(names))
    lag_ns, lags_ns = _lags(runs, moving)

    paired = [run.movements(lags_ns[run.recording], len(names)) for run in runs]
    poses = np.concatenate([poses for poses, _ in paired])[:, moving]
    movements = np.concatenate([movements for _, movements in paired])[:, moving]
    fresh = ~np.isnan(movements).any(axis=1)
    intervals_s = _intervals_s(runs)
    intervals_s[1:] *= fresh[:-1]
    _check_length(intervals_s[fresh], "The part of the recording with fresh joint states")
    details = compress((detail for run in runs for detail in run.details), fresh)
    return PairedFrames(
        joint_names=tuple(compress(names, moving)),
        image_size=image_size,
        lag_s=lag_ns / SECOND_NS,
        images=np.stack(list(compress((image for run in runs for image in run.images), fresh))),
        poses=poses[fresh],
        movements=movements[fresh],
        grids=np.stack([grid.cells for run in runs for grid in run.grids])[fresh],
        intervals_s=intervals_s[fresh],
        stamps_ns=np.array([grid.stamp_ns for run in runs for grid in run.grids])[fresh],
        details={row: detail for row, detail in enumerate(details) if detail is not None},
        resting={
            name: float(position)
            for name, position in compress(zip(names, usual, strict=True), ~moving)
            if not np.isnan(position)
        },
    )


def _check_length(intervals_s: Array, subject: str) -> None:
    if len(intervals_s) < MIN_FRAMES or intervals_s.sum() < MIN_SECONDS:
        raise NothingToLearnError(
            f"{subject} is too short to learn from ({len(intervals_s)} frames in "
            f"{intervals_s.sum():.1f} s; the least is {MIN_FRAMES} frames and {MIN_SECONDS:.0f} s)"
            ": record about two minutes of movement."
        )


def _moving_joints(runs: list[Run], joint_count: int) -> tuple[Array, Array]:
    """Which joints move, and their medians; of those fresh for most of the time that any is."""
    poses = np.concatenate([run.movements(0, joint_count)[0] for run in runs])
    fresh = (~np.isnan(poses)).sum(axis=0)
    if not fresh.any():
        raise NothingToLearnError(
            "No frame has joint states from the same time: record both topics together."
        )
    moving = fresh > fresh.max() / 2
    usual = np.full(joint_count, np.nan)
    usual[moving] = np.nanmedian(poses[:, moving], axis=0)
    offsets = poses[:, moving] - usual[moving]
    moving[moving] = np.nanstd(np.diff(offsets, axis=0), 0) < JITTER * np.nanstd(offsets, 0)
    if not moving.any():
        raise NothingToLearnError(
            "The joints never move: record while the robot babbles or works in view of the camera."
        )
    return moving, usual


def _lags(runs: list[Run], moving: Array) -> tuple[int, dict[int, int]]:
    """The model's lag, and each recording's: its own where it is long enough to tell."""
    recordings: dict[int, list[Run]] = {}
    for run in runs:
        recordings.setdefault(run.recording, []).append(run)
    fits = {
        number: fit
        for number, own in recordings.items()
        if len(recordings) > 1
        and sum(len(run.grids) for run in own) >= FRAMES_FOR_OWN_LAG
        and (fit := _fit(own, moving)).related
    }
    usual = fits[max(fits, key=lambda n: len(recordings[n]))] if fits else _fit(runs, moving)
    if not usual.related:
        raise NothingToLearnError(
            "The joints' movements are unrelated to the picture at every lag up to 1 s: check "
            "that the camera sees this robot move, and that the two topics belong together."
        )
    return usual.lag_ns, {number: fits.get(number, usual).lag_ns for number in recordings}


def _fit(runs: list[Run], moving: Array) -> LagFit:
    def movements_at(lag_ns: int) -> Array:
        return np.concatenate([run.movements(lag_ns, len(moving))[1][:, moving] for run in runs])

    grids = np.array([grid.cells for run in runs for grid in run.grids])
    motion, joints = grids.mean(axis=(1, 2)), np.arange(moving.sum())
    if len(joints) > 2 * MOST_JOINTS:  # So many would explain anything, at any lag.
        candidates = (np.nan_to_num(movements_at(lag_ns)) for lag_ns in SCREENING_LAGS_NS)
        joints = main_joints(max(candidates, key=partial(_best_correlation, motion)), grids)
    return fit_lag(motion, lambda lag_ns: movements_at(lag_ns)[:, joints])


def _best_correlation(motion: Array, movements: Array) -> float:
    travel, roots = np.sqrt(np.abs(movements)), np.sqrt(motion)
    return float(((roots - roots.mean()) @ travel / travel.std(axis=0).clip(1e-12)).max())


def _intervals_s(runs: list[Run]) -> Array:
    """Since the previous row's frame, and 0 where that is not the frame compared with."""
    parts = [run.intervals_ns / SECOND_NS for run in runs]
    for earlier, run, part in zip([None, *runs], runs, parts, strict=False):
        if earlier is None or not run.follows or run.number != earlier.number + 1:
            part[0] = 0
    return np.concatenate(parts)
