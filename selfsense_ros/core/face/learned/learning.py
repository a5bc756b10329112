"""Learns to imagine and to read a face, and measures how far the readings can be trusted."""

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.face.dataset import TIMED_FRAMES, FaceDataset
from selfsense_ros.core.face.learned.appearance import learn_appearance
from selfsense_ros.core.face.learned.regressor import PoseRegressor, learn_regressor
from selfsense_ros.core.face.learned.timing import learn_responses
from selfsense_ros.core.face.outline import square_round
from selfsense_ros.core.progress import Progress

READ_MARGIN = 1.1


def learn(
    dataset: FaceDataset, seed: int, progress: Progress
) -> tuple[dict[str, Array], dict[str, float]]:
    """The model's arrays, and its quality."""
    poses = dataset.held
    progress("Learning to imagine the face", 0.0)
    faces, place = dataset.faces()
    arrays, explained = learn_appearance(poses, faces)

    progress("Learning to read the face", 0.0)
    features = square_round(dataset.hull).scaled(READ_MARGIN)
    share = features.side / place.side
    regressor, tried, readings = learn_regressor(poses, faces, share, np.random.default_rng(seed))
    calibration = _calibrate(tried, readings)
    visible = calibration["reading_slope"] > 0
    if not visible.any():
        raise NothingToLearnError(
            "No joint's position can be read from the face: bring it closer, or record for longer."
        )

    progress("Timing the servos", 0.0)
    read, frames = (
        PoseRegressor(regressor),
        np.arange(len(dataset.poses))[dataset.settled[0] :][:TIMED_FRAMES],
    )
    seen = np.stack([read(dataset.image(index), features)[0] for index in frames])
    arrays["responses_s"] = learn_responses(
        dataset.times_s[frames], seen, dataset.times_s, dataset.poses
    )
    arrays["shares"] = np.array([place.side / len(dataset.image(0)), share])
    errors = np.abs(readings[0] - tried).mean(axis=0)[visible] / 2
    quality = {
        "expressions": len(poses),
        "variance of unseen faces imagined": explained,
        "error in reading a motor, as a share of its range": float(np.median(errors)),
        "motors that can be read": int(visible.sum()),
        "motors that move sideways": int(calibration["sideways"].sum()),
    }
    return arrays | regressor | calibration, quality


def _calibrate(poses: Array, readings: Array) -> dict[str, Array]:
    """Each motor's reading as a slope and noise, and whether flipping the face changes it."""
    coupling = np.array([_coupling(poses, readings[0], motor) for motor in range(poses.shape[1])])
    coupled = poses * (readings[0] @ coupling.T)
    poses = poses - poses.mean(axis=0)
    readings = readings - readings.mean(axis=1, keepdims=True)
    slope, flipped_slope = (poses * readings).mean(axis=1) / poses.var(axis=0)
    noise = (readings[0] - slope * poses - coupled).std(axis=0)
    visible = slope * poses.std(axis=0) > 0.5 * noise
    # In a flipped face a turn reverses, and a one-sided motor, such as a wink, swaps sides.
    swaps = np.abs(np.linalg.lstsq(poses, readings[1], rcond=None)[0] * (1 - np.eye(len(slope))))
    swapped = (flipped_slope < 0.3 * slope) & (swaps.max(axis=1) > 0.5 * slope)
    return {
        "reading_slope": slope * visible,
        "reading_coupling": coupling * visible[:, None],
        "reading_noise": noise,
        "sideways": visible & ((flipped_slope < -0.15 * slope) | swapped),
    }


def _coupling(poses: Array, readings: Array, motor: int) -> Array:
    """How a motor's slope varies with the others' readings: closed eyelids hide the gaze."""
    own, others = poses[:, [motor]], readings * (np.arange(poses.shape[1]) != motor)
    terms = np.c_[own * others, own, np.ones(len(own))]
    return np.linalg.lstsq(terms, readings[:, motor], rcond=None)[0][:-2]
