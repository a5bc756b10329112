"""From a picture of the face to the pose that it shows, by small networks on edge maps.

The regressor never sees a command, so what it reads is independent evidence.
"""

import warnings
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.face.outline import bare_heads
from selfsense_ros.core.mirror.pictures import Place, cut

SIDE, CELLS = 64, 16
PLANES = np.array([[1 / 3, 1 / 3, 1 / 3], [2, 0, -2], [-1.2, 2.4, -1.2]], np.float32)
"""Brightness and two colour contrasts. Of logarithms, the last two don't change with shading."""
LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 16)
MIRRORED = [6, 7, 8, 3, 4, 5, 0, 1, 2, 9, 10, 11]
"""Where each kind of edge goes when a picture is flipped: rightward and leftward swap."""
FLAT_GRADIENT = 0.25
EXAMPLES_PER_FACE, MOST_EXAMPLES = 40, 4800
BARE_SHARE, GLARE_SHARE = 0.5, 0.25
FOLDS, HIDDEN, EPOCHS, BATCHES = 4, 48, 12, 56


class PoseRegressor:
    """A hidden layer lets it read a part that rides on another, as the eyes do on the head.

    Earlier models have no `reader_output`, and are linear.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._weights = arrays["reader_weights"].astype(np.float32)
        self._offset, self._output = arrays["reader_offset"], arrays.get("reader_output")

    def __call__(self, image: Image, place: Place) -> Array:
        """(2, motors): the pose read from the face as it is, and flipped left to right."""
        hidden = _both_views(edges(cut(image, place, (SIDE, SIDE)))) @ self._weights + self._offset
        if self._output is None:
            return hidden
        return np.maximum(hidden, 0) @ self._output[:-1] + self._output[-1]


def _both_views(features: Array) -> Array:
    cells = features.reshape(-1, CELLS, CELLS, len(MIRRORED))
    return np.stack([features, cells[:, :, ::-1, MIRRORED].reshape(features.shape)])


def colour_planes(image: Image) -> Array:
    return cv2.transform(cv2.LUT(image, LOGARITHMS), PLANES)


def edges(crop: Image) -> Array:
    """How much edge each cell has, by plane and direction, whatever the local contrast."""
    planes = colour_planes(crop)
    slopes: Array = cv2.merge([cv2.Sobel(planes, -1, 1, 0), cv2.Sobel(planes, -1, 0, 1)])
    energy = (slopes * slopes).reshape(-1, 6) @ np.ones(6, np.float32)
    slopes /= np.sqrt(cv2.blur(energy.reshape(SIDE, SIDE), (13, 13)) + FLAT_GRADIENT**2)[..., None]
    rising = np.maximum(slopes, 0)
    return np.dstack([_pool(rising), _pool(rising - slopes)]).ravel()


def learn_regressor(
    poses: Array, faces: Array, share: float, rng: np.random.Generator
) -> tuple[dict[str, Array], Array, Array]:
    """Learn from four-channel `faces`, of whose width the regressor is to see the central `share`.

    The regressor is the mean of one network for each fold. Returns its arrays; then poses, and what
    the network that had not seen their faces read.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    rooms = [_clutter(rng) for _ in range(64)]
    picks = np.arange(min(EXAMPLES_PER_FACE * len(faces), MOST_EXAMPLES)) % len(faces)
    bare = np.concatenate([faces[..., :3], bare_heads(faces, 0.4 * share)[..., None]], axis=3)
    chosen = ((bare if rng.random() < BARE_SHARE else faces)[pick] for pick in picks)
    features = np.stack([edges(_augment(face, share, rooms, rng)) for face in chosen])
    mean = features.mean(axis=0)
    targets, folds = poses[picks].astype(np.float32), picks % FOLDS
    readings, layers = np.zeros((2, *targets.shape)), []
    for fold in range(FOLDS):
        aside = folds == fold
        network = MLPRegressor(
            hidden_layer_sizes=HIDDEN,
            alpha=0.01,
            batch_size=int((~aside).sum()) // BATCHES,
            max_iter=EPOCHS,
            random_state=int(rng.integers(2**31)),
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(features[~aside] - mean, targets[~aside].squeeze())
        for view, each in enumerate(_both_views(features[aside])):
            readings[view, aside] = network.predict(each - mean).reshape(len(each), -1)
        layers.append((*network.coefs_, *network.intercepts_))
    inner, outer, inner_bias, outer_bias = zip(*layers, strict=True)
    weights = np.hstack(inner).astype(np.float16)
    arrays = {
        "reader_weights": weights,
        "reader_offset": np.hstack(inner_bias) - mean @ weights,
        "reader_output": np.vstack([*outer, sum(outer_bias)]) / FOLDS,
    }
    return arrays, targets, readings


def _pool(strength: Array) -> Array:
    halved = cv2.GaussianBlur(cv2.resize(strength, (2 * CELLS, 2 * CELLS)), (3, 3), 0.7)
    return cv2.resize(halved, (CELLS, CELLS))


def _clutter(rng: np.random.Generator) -> Array:
    room = np.full((SIDE, SIDE, 3), rng.uniform(0, 200) + rng.uniform(0, 55, 3), np.float32)
    for _ in range(rng.integers(16)):
        start, end = rng.integers(-10, SIDE + 10, (2, 2)).tolist()
        colour = rng.uniform(0, 200) + rng.uniform(0, 55, 3)
        cv2.line(room, start, end, colour.tolist(), int(rng.integers(1, 20)))
    return room


def _augment(face: Array, share: float, rooms: Sequence[Array], rng: np.random.Generator) -> Array:
    """The face as another day might show it: badly centred, in another room and light."""
    side, middle = len(face), np.full(2, (SIDE - 1) / 2)
    linear = np.eye(2) * np.exp(rng.normal(0, 0.035)) + rng.normal(0, 0.025, (2, 2))
    linear *= side * share / SIDE
    centre = (side - 1) / 2 + rng.normal(0, 0.015 * side * share, 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(
        face,
        np.c_[linear, centre - linear @ middle],
        (SIDE, SIDE),
        flags=flags,
        borderMode=cv2.BORDER_REPLICATE,
    ).astype(np.float32)
    light = np.exp(rng.normal(-0.05, 0.25) + rng.normal(0, 0.15, (3, 3, 1)))
    light = cv2.resize((light * rng.uniform(0.9, 1.1, 3)).astype(np.float32), (SIDE, SIDE))
    shading = cv2.resize(rng.normal(1, 0.1, (12, 12)).astype(np.float32), (SIDE, SIDE))
    crop = cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR) * light * shading[..., None]
    if rng.random() < 0.8:
        head = warped[..., 3] / 255
        crop = cv2.blendLinear(crop, rooms[int(rng.integers(len(rooms)))], head, 1 - head)
    if rng.random() < GLARE_SHARE:
        veil = np.clip(rng.normal(0.2, 0.3, (4, 4)), 0, 0.7).astype(np.float32)
        crop += (255 - crop) * cv2.resize(veil, (SIDE, SIDE))[..., None]
    return cv2.convertScaleAbs(cv2.GaussianBlur(crop, (3, 3), rng.uniform(0.2, 0.8)))
