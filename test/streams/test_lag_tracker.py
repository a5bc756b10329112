"""The lag in a run, with the paper's predictor: the bluntest that it has to work with."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.samples import Frame
from support.puppet import paper_model, record, wander


def with_grids(samples):
    detector = MotionDetector()
    return [detector.step(sample) if isinstance(sample, Frame) else sample for sample in samples]


@functools.cache
def clean():
    return with_grids(record(wander(5), 12))


def shifted(stamp_s, arrival_s):
    def shift(grid):
        stamp_ns, received_ns = grid.stamp_ns + to_ns(stamp_s), grid.received_ns + to_ns(arrival_s)
        return replace(grid, stamp_ns=stamp_ns, received_ns=received_ns)

    samples = [shift(sample) if hasattr(sample, "cells") else sample for sample in clean()]
    return sorted(samples, key=lambda sample: sample.received_ns)


def predict(samples):
    model, predictions = ForwardModel(paper_model()), []
    for sample in samples:
        model.add(sample)
        predictions += model.take_ready(sample.received_ns)
    return predictions + model.flush()


def changes_s(predictions):
    return np.array([each.lag_s - paper_model().lag_s for each in predictions])


@pytest.mark.parametrize("offset_s", [0.4, -0.4, 0.9])
def test_moved_stamps_are_found_exactly_when_arrival_times_agree(offset_s):
    assert changes_s(predict(shifted(offset_s, 0)))[25:] == pytest.approx(offset_s)


@pytest.mark.parametrize("offset_s", [0.4, -0.4])
def test_moved_stamps_are_found_from_the_picture_alone(offset_s):
    changes = changes_s(predict(shifted(offset_s, offset_s)))
    assert changes[30:] == pytest.approx(offset_s, abs=0.04)


def test_images_that_merely_arrive_late_change_nothing():
    assert not changes_s(predict(shifted(0, 0.4))).any()


@pytest.mark.parametrize("seed", [6, 7])
def test_visitors_never_drag_the_lag(seed):
    path = wander(seed)
    resting = lambda time_s: path(min(time_s, 6) + max(time_s - 10, 0))  # noqa: E731
    samples = record(resting, 16, visiting=lambda time_s: time_s % 5 < 4)
    assert not changes_s(predict(with_grids(samples))).any()


def test_joints_from_another_time_stay_known():
    predictions = predict(with_grids(record(wander(5), 12, joints=wander(8))))
    assert np.mean([each.known for each in predictions]) > 0.95


@pytest.mark.parametrize("offset_s", [0.4, -0.4])
def test_the_estimate_does_not_depend_on_how_far_the_joints_run_ahead(offset_s):
    samples = shifted(offset_s, offset_s)
    joints_first = sorted(samples, key=lambda sample: hasattr(sample, "cells"))
    in_step, ahead = predict(samples), predict(joints_first)
    assert [each.lag_s for each in in_step] == [each.lag_s for each in ahead]
    assert [each.pose.tolist() for each in in_step] == [each.pose.tolist() for each in ahead]
