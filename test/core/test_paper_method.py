import functools
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from threadpoolctl import ThreadpoolController

from selfsense_ros.core.body.methods import open_predictor
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame
from support.puppet import START_NS, paper_model, record, wander


def visiting(time_s):
    return time_s % 4 > 2


@functools.cache
def samples():
    return record(wander(9), 8, visiting=visiting)


def watch(samples, model=None):
    return list(BodyMonitor(model or paper_model()).run(samples))


def resized(size):
    return [
        replace(s, image=cv2.resize(s.image, size)) if isinstance(s, Frame) else s
        for s in samples()
    ]


def test_prediction_is_the_mean_of_three_neighbours_in_pose_and_movement():
    poses, movements, grids = (
        paper_model().arrays[name] for name in ("poses", "movements", "grids")
    )
    oracle = KNeighborsRegressor(3).fit(
        np.hstack([poses - movements, movements]), grids.reshape(-1, 400)
    )
    before, moved = np.random.default_rng(0).normal(0, [[[0.4]], [[0.1]]], (2, 20, 2))
    predicted = open_predictor(paper_model()).expected_grids(before + moved, moved)
    np.testing.assert_allclose(
        predicted.reshape(-1, 400), oracle.predict(np.hstack([before, moved])), atol=1e-6
    )


def test_error_attenuation_and_enhanced_image_follow_the_paper():
    results = watch(samples())
    result = max(results, key=lambda result: result.self_mask.sum())
    difference = result.grid.cells - result.prediction.expected.grid
    assert result.agency.prediction_error == pytest.approx(np.linalg.norm(difference))
    np.testing.assert_array_equal(result.residual.cells, difference.clip(0))
    own = result.self_mask[..., None] > 0
    np.testing.assert_array_equal(
        result.enhanced, np.where(own, results[0].frame.image, result.frame.image)
    )


@pytest.mark.parametrize("size", [(160, 120), (400, 300)])
def test_a_visitor_is_told_from_the_arm_at_any_resolution(size):
    results = watch(resized(size))
    labels = np.array([visiting((result.grid.stamp_ns - START_NS) / 1e9) for result in results])
    flagged = np.array([result.agency.external for result in results])
    assert roc_auc_score(labels, [result.agency.external_score for result in results]) > 0.95
    assert flagged[labels].mean() > 0.8 > 0.08 > flagged[~labels].mean()
    assert results[-1].external_mask.shape == size[::-1]


def test_a_pose_far_from_all_that_was_learned_is_not_judged():
    path = wander(9)
    results = watch(record(lambda time_s: path(time_s) + 3, 1))
    assert not any(result.agency.known or result.agency.external for result in results)
    assert "far from" in results[-1].agency.reason


def test_a_model_that_does_not_fit_is_refused_with_the_difference_named():
    with pytest.raises(SelfsenseError, match=r"160x90 \(aspect ratio 1.78\).*160x120 \(1.33\)"):
        watch(resized((160, 90)))
    with pytest.raises(SelfsenseError, match="face model"):
        watch([], replace(paper_model(), kind="face"))
    with pytest.raises(SelfsenseError, match="lack: wrist"):
        watch(samples(), replace(paper_model(), joint_names=("shoulder", "wrist")))


def test_a_monitor_works_on_one_blas_thread_and_leaves_its_caller_the_rest(monkeypatch):
    monitor, blas = BodyMonitor(paper_model()), ThreadpoolController().select(user_api="blas")
    step, inside = monitor.attenuator.step, set()

    def threads():
        return max(library.num_threads for library in blas.lib_controllers)

    monkeypatch.setattr(monitor.attenuator, "step", lambda *x: inside.add(threads()) or step(*x))
    with blas.limit(limits=2):
        outside = {threads() for _ in monitor.run(samples()[:100])}
    assert (inside, outside) == ({1}, {2})
