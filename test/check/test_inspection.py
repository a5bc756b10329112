from dataclasses import replace

import numpy as np
import pytest

from selfsense_ros.check.inspection import Inspection
from selfsense_ros.core.babbling.ranges import JointRange
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings


@pytest.fixture(scope="module")
def samples():
    robot = open_scene("nao", 0, SceneSettings(width=160, height=120, fps=10))
    return [each for each in record(robot, 25) if not isinstance(each, Command)]


def report(samples, ranges=()):
    inspection = Inspection(ranges)
    for sample in samples:
        inspection.add(sample)
    return [f"{each.level} {each.subject}: {each.text}" for each in inspection.findings()]


def changed(samples, kind, **values):
    return [replace(each, **values) if isinstance(each, kind) else each for each in samples]


def test_a_sound_robot_passes(samples):
    lines = report(samples)
    assert all(line.startswith("ok") for line in lines), lines
    assert "ok camera: 160x120 at 10 Hz." in lines
    assert lines[-1].startswith("ok body: In view")


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        (Frame, {"image": np.zeros((12, 16, 3), np.uint8)}, "mend camera: The picture is blank"),
        (Frame, {"stamp_ns": 5}, "mend camera: Its stamp never changes"),
        (Frame, {"stamp_ns": 0}, "note inputs: Some images are stamped zero"),
        (JointSample, {"names": ()}, "mend joints: No joint has a name"),
        (JointSample, {"names": ("a",), "positions": np.zeros(1)}, "note body: No joint moved"),
    ],
)
def test_a_fault_is_named(samples, kind, values, expected):
    assert any(line.startswith(expected) for line in report(changed(samples, kind, **values)))


def test_a_slow_camera_and_a_foreign_clock_are_named(samples):
    frames = [each for each in samples if isinstance(each, Frame)]
    assert "at only 2.0 Hz" in report(frames[::5])[0]
    late = [replace(each, received_ns=each.received_ns + 60 * 10**9) for each in frames]
    assert "60.0 s off" in report(late)[1]


def test_a_camera_that_watches_something_else_is_named(samples):
    images = [each.image for each in samples if isinstance(each, Frame)]
    other = [
        replace(each, image=images.pop()) if isinstance(each, Frame) else each for each in samples
    ]
    assert report(other)[-1].startswith(("mend body", "note body: The picture does not"))


def test_a_glimpse_does_not_prove_that_the_body_is_in_view(samples):
    assert report(samples[: len(samples) // 3])[-1].startswith("note body: Too little")


def test_ranges_are_held_against_the_robot(samples):
    lines = report(samples, [JointRange("elbow", 0, 1), JointRange("HeadYaw", -1, 0)])
    assert "mend ranges: The robot reports no 'elbow'; use the names above." in lines
    assert any("HeadYaw will ramp from 0.30 to -0.50, from outside" in line for line in lines)
