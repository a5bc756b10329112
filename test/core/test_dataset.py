"""What a model keeps of its frames, and how hints and further recordings join them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.body.data.hints import Hint
from selfsense_ros.core.body.data.joint_ranking import MOST_JOINTS, main_joints
from selfsense_ros.core.body.learned import dataset as datasets
from selfsense_ros.core.body.learned.dataset import Dataset, KeyFrame
from selfsense_ros.core.body.learned.pixels import difference
from selfsense_ros.core.body.learned.training.key_frames import choose_rows, with_hints
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from support.paired_frames import frames_of, stick
from support.pictures import SHAPE, SIZE, texture


def dataset_of(count=60, **changes):
    poses = np.sin(np.arange(count)[:, None] / [7, 3])
    frames = frames_of([texture(row, grain=30) for row in range(count)], poses, **changes)
    clicks, cues = np.float32([[0.25, 0.5, 1]]), np.full(SHAPE, -0.5, np.float32)
    keys = {row: KeyFrame(clicks[: row % 2], cues, stick(row / 99), 0.8) for row in (3, 18, 45)}
    return Dataset(frames, keys)


def stored(dataset):
    return Dataset.stored_in(
        Model("body", "learned", ("joint0",), SIZE, 0, arrays=dataset.arrays())
    )


def test_a_stored_dataset_comes_back():
    before = dataset_of(resting={"<é>": 1 / 3})
    after = stored(before)
    assert after.frames.resting == {"<é>": 1 / 3}
    assert np.array_equal(after.frames.stamps_ns, before.frames.stamps_ns)
    assert np.allclose(after.frames.poses, before.frames.poses, atol=1e-6)
    assert difference(after.frames.images[7], before.frames.images[7]).mean() < 4
    for row, key in before.key_frames.items():
        assert np.array_equal(after.picture(row), before.picture(row))
        assert np.array_equal(after.key_frames[row].label, key.label)
        assert np.array_equal(after.key_frames[row].clicks, key.clicks)
        assert np.allclose(after.key_frames[row].cues, key.cues, atol=0.01)


def test_a_long_one_is_thinned_and_keeps_its_key_frames(monkeypatch):
    monkeypatch.setattr(datasets, "STORED_FRAMES", 40)
    before = dataset_of(200)
    after = stored(before)
    assert len(after.frames.poses) == 40
    stamps = [each.frames.stamps_ns[list(each.key_frames)].tolist() for each in (before, after)]
    assert stamps[0] == stamps[1]
    jumps = np.diff(after.frames.stamps_ns) > 10**8
    assert jumps.any() and np.array_equal(after.frames.intervals_s[1:] == 0, jumps)


def test_a_joint_that_rested_in_one_recording_and_moves_in_the_next_is_learned():
    first = dataset_of(joint_names=("a", "b"), resting={"c": 2.0, "d": 1.0, "e": 0.0, "f": 0.0})
    second = dataset_of(joint_names=("c", "a"), resting={"b": 0.5, "d": 1.002, "e": 3.0})
    both = first.followed_by(second)
    assert (both.frames.joint_names, both.frames.resting) == (("a", "b", "c", "e"), {"d": 1.002})
    assert np.array_equal(both.frames.poses[0], [*first.frames.poses[0], 2, 0])
    assert np.array_equal(both.frames.poses[-1, 1:], [0.5, second.frames.poses[-1, 0], 3])
    assert list(both.key_frames) == [3, 18, 45, 63, 78, 105]
    assert np.array_equal(both.picture(63), second.picture(3))


def test_a_hint_finds_its_frame_though_its_stamp_went_through_a_double():
    dataset = dataset_of()
    hint = Hint(stamp_ns=float(dataset.frames.stamps_ns[3]), not_robot=[(79.5, 29.5)])
    (hinted,) = with_hints([dataset], [hint])
    assert hinted.key_frames[3].clicks.tolist() == [[0.5, 0.25, 0]]
    assert hinted.key_frames[3].label is None and dataset.key_frames[3].label is not None


@pytest.mark.parametrize(
    ("row", "click", "copies", "words"),
    [(1, (5, 5), 1, "No frame"), (3, (161, 5), 1, "160x120"), (6, (5, 5), 2, "Several frames")],
)
def test_a_hint_that_fits_no_one_frame_is_refused(row, click, copies, words):
    dataset = dataset_of()
    with pytest.raises(SelfsenseError, match=words):
        hint = Hint(stamp_ns=int(dataset.frames.stamps_ns[row]), robot=[click])
        with_hints([dataset] * copies, [hint])


LESSON = dataset_of().frames


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers(1, 40), st.lists(st.sampled_from([1e-3, 1, 57.3, 4096]), min_size=2, max_size=2))
def test_key_frames_are_distinct_and_the_same_in_any_unit(count, units):
    rows = choose_rows(LESSON, count, [9])
    assert rows[0] == 9 and len(set(rows)) == len(rows) == min(count, len(LESSON.details))
    assert rows == choose_rows(replace(LESSON, poses=LESSON.poses * units), count, [9])


def test_the_few_joints_that_make_the_motion_are_found_among_hundreds_in_any_unit():
    random = np.random.default_rng(0)
    movements = random.normal(size=(100, 500)).repeat(10, axis=0)
    grids = 0.01 * random.random((1000, 20, 20))
    for band, joint in enumerate([7, 123, 499]):
        grids[:, 5 * band : 5 * band + 8] += np.abs(movements[:, joint, None, None]) / 9
    found = main_joints(movements * 10.0 ** random.integers(-3, 4, 500), grids)
    assert len(found) == MOST_JOINTS and {7, 123, 499} <= set(found)
