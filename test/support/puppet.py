"""A two-link arm drawn on a textured wall: a camera and joints that cost next to nothing."""

import functools
import heapq

import cv2
import numpy as np

from selfsense_ros.core.body.calibration import as_thresholds
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.results import GRID_SHAPE, Calibration
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame, JointSample

START_NS = 100 * 10**9
NAMES = ("shoulder", "elbow")
SIZE = (160, 120)


@functools.cache
def wall():
    noise = np.random.default_rng(0).integers(40, 200, (30, 40, 3), dtype=np.uint8)
    return cv2.resize(noise, (2 * SIZE[0], 2 * SIZE[1]), interpolation=cv2.INTER_CUBIC)


def wander(seed, joints=2):
    """A pose for every time, moving at ever-changing speed."""
    rng = np.random.default_rng(seed)
    rates, phases = rng.uniform(0.8, 3.2, (joints, 3)), rng.uniform(0, 6, (joints, 3))
    return lambda time_s: 0.3 * np.sin(rates * time_s + phases).sum(axis=1)


def picture(pose, visitor_x=None, arm=True):
    """Two further joints, if there are any, pan and tilt the camera."""
    centre = np.multiply(SIZE, 1.0) + (pose[2:] * (50, 25) if len(pose) > 2 else 0)
    image = cv2.getRectSubPix(wall(), SIZE, tuple(centre))
    point = np.array([80.0, 115.0]) + SIZE - centre
    for angle, colour in zip(np.cumsum(pose[:2]), ((240,) * 3, (10,) * 3), strict=True):
        start, point = point, point + 42 * np.array([np.sin(angle), -np.cos(angle)])
        if arm:
            ends = [tuple(np.rint(end * 16).astype(int).tolist()) for end in (start, point)]
            cv2.line(image, *ends, colour, 11, cv2.LINE_AA, 4)
    if visitor_x is not None:
        cv2.rectangle(image, (visitor_x, 5), (visitor_x + 22, 75), (255, 255, 255), -1)
    return image


def record(path, seconds, lag_s=0.05, fps=15, visiting=lambda time_s: False, joints=None, arm=True):
    """Samples in arrival order. `joints` is what the encoders report, if not `path`."""
    names = (*NAMES, "pan", "tilt")[: len(path(0))]

    def frames():
        for time_s in np.arange(0, seconds, 1 / fps):
            visitor_x = round(abs(time_s * 90 % 280 - 140)) if visiting(time_s) else None
            yield Frame(_ns(time_s), _ns(time_s), picture(path(time_s - lag_s), visitor_x, arm))

    readings = (
        JointSample(_ns(time_s), _ns(time_s), names, (joints or path)(time_s))
        for time_s in np.arange(-0.3, seconds, 0.02)
    )
    return list(heapq.merge(readings, frames(), key=lambda sample: sample.received_ns))


def builder_of(*recordings, joint_names=()):
    builder = DatasetBuilder(joint_names)
    for samples in recordings:
        builder.start_recording()
        for sample in samples:
            builder.add(sample)
    return builder


@functools.cache
def paper_model():
    samples = record(wander(1), 90)
    return learn_body(builder_of(samples), BodyLearningSettings(method="paper"))


def blank_model(names, lag_s=0.0):
    """Expects no motion anywhere and finds every pose familiar."""
    poses = np.zeros((3, len(names)))
    return Model(
        kind="body",
        method="paper",
        joint_names=tuple(names),
        image_size=SIZE,
        lag_s=lag_s,
        thresholds={**as_thresholds(Calibration(0.0, 1.0, 4.0, -4.0)), "reach": 1e12},
        arrays={"poses": poses, "movements": poses, "grids": np.zeros((3, *GRID_SHAPE), "f4")},
    )


def _ns(time_s):
    return START_NS + round(time_s * 1e9)
