import functools
import pickle
from dataclasses import replace

import numpy as np
import pytest

from selfsense_ros.core.body.data import runs
from selfsense_ros.core.body.data.in_view import check_body_in_view
from selfsense_ros.core.errors import NothingToLearnError, SelfsenseError
from selfsense_ros.core.streams.samples import Frame, JointSample
from support.puppet import NAMES, builder_of, record, wander


@functools.cache
def babbling():
    return record(wander(1), 20)


def changed(samples, kind, change):
    return [change(sample) if isinstance(sample, kind) else sample for sample in samples]


@pytest.mark.parametrize(
    ("lag_s", "fps", "joints"),
    [(0.137, 15, 2), (-0.63, 15, 2), (0.96, 15, 2), (0.08, 4, 2), (0.11, 15, 4)],
)
def test_lag_is_found_to_about_10_ms_with_a_walker_in_a_tenth_of_the_frames(lag_s, fps, joints):
    samples = record(wander(2, joints), 400 / fps, lag_s, fps, visiting=lambda t: t % 20 < 2)
    assert builder_of(samples).take_paired_frames().lag_s == pytest.approx(lag_s, abs=0.012)


def test_each_recording_is_paired_at_its_own_lag():
    path = wander(3)
    frames = builder_of(babbling(), record(path, 12, lag_s=0.25)).take_paired_frames()
    assert frames.lag_s == pytest.approx(0.05, abs=0.01)
    np.testing.assert_allclose(frames.poses[-1], path(12 - 1 / 15 - 0.25), atol=0.02)


def test_rows_are_consecutive_exactly_where_the_interval_says_so():
    frames = pickle.loads(pickle.dumps(builder_of(babbling(), babbling()))).take_paired_frames()
    follows = np.flatnonzero(frames.intervals_s)
    assert len(follows) == len(frames.images) - 2
    steps = frames.poses[follows] - frames.poses[follows - 1]
    np.testing.assert_allclose(frames.movements[follows], steps, atol=1e-9)


def test_a_long_recording_is_sampled_evenly_in_bounded_runs(monkeypatch):
    monkeypatch.setattr(runs, "MAX_FRAMES", 100)
    monkeypatch.setattr(runs, "RUN_FRAMES", 10)
    timed = changed(
        record(wander(1), 60),
        JointSample,
        lambda s: replace(s, names=(*NAMES, "t"), positions=np.r_[s.positions, s.stamp_ns / 1e9]),
    )
    frames = builder_of(timed).take_paired_frames()
    times_s = frames.poses[:, 2]
    assert 85 <= len(times_s) <= 100
    assert np.ptp(times_s) > 59
    assert np.diff(times_s).max() < 12
    assert (frames.intervals_s[1:] == 0).tolist() == (np.diff(times_s) > 0.25).tolist()


def test_joints_that_are_still_or_nan_are_left_out():
    def widen(sample):
        positions = np.r_[np.nan, sample.positions, 0.7]
        return replace(sample, names=("wheel", *NAMES, "neck"), positions=positions)

    builder = builder_of(changed(babbling(), JointSample, widen))
    assert builder.take_paired_frames().joint_names == NAMES
    assert not builder.health()


def rival(samples):
    for sample in samples:
        yield sample
        if isinstance(sample, JointSample):
            yield replace(sample, positions=sample.positions + 1)


REFUSED = {
    "too short": lambda: record(wander(1), 3),
    "never move": lambda: record(wander(1), 8, joints=lambda t: np.zeros(2)),
    "unrelated to the picture": lambda: record(wander(1), 30, joints=wander(2)),
    "Conflicting publishers": lambda: rival(babbling()),
    "No frame has joint states": lambda: [s for s in babbling() if isinstance(s, Frame)],
    "no usable image": lambda: [s for s in babbling() if isinstance(s, JointSample)],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_nothing_to_learn_says_which(cause):
    with pytest.raises(NothingToLearnError, match=cause):
        builder_of(REFUSED[cause]()).take_paired_frames()


def test_a_misnamed_joint_and_a_change_of_shape_are_named():
    with pytest.raises(SelfsenseError, match="position for elbo:"):
        builder_of(babbling()[:200], joint_names=["shoulder", "elbo"]).take_paired_frames()
    with pytest.raises(SelfsenseError, match=r"160x90 .* 160x120"):
        builder_of(babbling()[:50], [Frame(1, 1, np.zeros((90, 160, 3), np.uint8))])


def test_a_turning_camera_must_also_see_a_limb():
    check_body_in_view(builder_of(record(wander(4, 4), 20)).take_paired_frames())
    with pytest.raises(NothingToLearnError, match="not in view"):
        check_body_in_view(builder_of(record(wander(4, 4), 20, arm=False)).take_paired_frames())
