"""A camera that shows nothing, or nothing new, is never taken for a quiet scene."""

from functools import cache

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.body.motion_grid.blindness import blindness
from selfsense_ros.core.body.prediction.freeze import FROZEN
from support import bags, puppet
from support.bags import frames_of
from support.spoilers import BLIND, lit, spoiled

MODELS = {"paper": bags.paper_model, "learned": bags.body_model}
FAULTY = range(10, 30)


@cache
def clip():
    end_ns = frames_of(bags.visit())[36].received_ns
    return [each for each in bags.visit() if each.received_ns <= end_ns]


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("fault", ["frozen", "white", "covered"])
def test_a_failed_camera_is_named_within_a_second_and_forgotten_when_it_recovers(method, fault):
    last_good = frames_of(clip())[FAULTY.start - 1].image
    spoil = BLIND.get(fault, lambda image, number: last_good)
    monitor, results, warnings = BodyMonitor(MODELS[method]()), [], []
    for result in monitor.run(spoiled(clip(), spoil, FAULTY)):
        results.append(result)
        warnings.append(monitor.health().get("warning: camera"))
    noticed = slice(FAULTY.start + 14 * (fault == "frozen"), FAULTY.stop)
    for result, warning in zip(results[noticed], warnings[noticed], strict=True):
        assert not result.agency.known and result.prediction.expected is None
        assert fault in result.agency.reason == warning
    assert not results[FAULTY.stop].agency.known
    assert all(each.agency.known for each in results[FAULTY.stop + 1 :]) and not warnings[-1]


@pytest.mark.parametrize("fault", BLIND)
@pytest.mark.parametrize("quality", [40, 95])
def test_a_picture_of_nothing_is_blind_also_as_a_jpeg(fault, quality):
    for number in range(3):
        image = BLIND[fault](puppet.wall(), number)
        data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        assert "blind" in blindness(grey(cv2.imdecode(data, cv2.IMREAD_COLOR)))


@pytest.mark.parametrize("gain", [1, 0.2])
def test_a_dim_or_plain_room_is_not_blind(gain):
    plain = np.full((240, 320, 3), 200, np.uint8)
    cv2.line(plain, (160, 240), (200, 150), (150, 150, 150), 14)
    for image in (plain, puppet.wall(), frames_of(clip())[0].image):
        assert not blindness(grey(lit(image, gain)))


def test_a_still_robot_before_a_noiseless_camera_is_not_frozen():
    path, rng = puppet.wander(2), np.random.default_rng(0)

    def pausing(time_s):
        return path(time_s - np.clip(time_s - 1, 0, 3))

    def jittering(time_s):
        return pausing(time_s) + rng.uniform(-0.003, 0.003, 2)

    samples = puppet.record(pausing, 6, lag_s=0.15, joints=jittering)
    results = list(BodyMonitor(puppet.paper_model()).run(samples))
    assert sum(each.grid.unchanged for each in results) > 40
    assert FROZEN not in {each.agency.reason for each in results}
