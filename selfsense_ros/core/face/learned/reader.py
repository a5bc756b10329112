"""From a picture of the face to the pose that it shows, by ridge regression on edge maps.

The reader never sees a command, so what it reads is independent evidence.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from scipy.linalg import cho_factor, cho_solve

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
FOLDS = 5
RIDGE = 3e-5


class Reader:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        weights = arrays["reader_weights"].astype(np.float32)
        flipped = weights.reshape(CELLS, CELLS, len(MIRRORED), -1)[:, ::-1, MIRRORED]
        self._weights = np.stack([weights, flipped.reshape(weights.shape)])
        self._offset = arrays["reader_offset"]

    def __call__(self, image: Image, place: Place) -> Array:
        """(2, motors): the pose read from the face as it is, and flipped left to right."""
        return self.read(edges(cut(image, place, (SIDE, SIDE))))

    def read(self, features: Array) -> Array:
        return features @ self._weights + self._offset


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


def learn_reader(
    poses: Array, faces: Array, share: float, rng: np.random.Generator
) -> tuple[dict[str, Array], Array, Array]:
    """Learn from four-channel `faces`, of whose width the reader is to see the central `share`.

    Returns the reader's arrays; then poses, and what a reader that had not seen their faces read.
    """
    rooms = [_clutter(rng) for _ in range(64)]
    picks = np.arange(min(EXAMPLES_PER_FACE * len(faces), MOST_EXAMPLES)) % len(faces)
    bare = np.concatenate([faces[..., :3], bare_heads(faces, 0.4 * share)[..., None]], axis=3)
    chosen = ((bare if rng.random() < BARE_SHARE else faces)[pick] for pick in picks)
    features = np.stack([edges(_augment(face, share, rooms, rng)) for face in chosen])
    mean = features.mean(axis=0)
    centred = features - mean
    targets = (poses - poses.mean(axis=0))[picks].astype(np.float32)
    gram = centred.T @ centred
    gram[np.diag_indices_from(gram)] += RIDGE * np.trace(gram)

    def fit(without: Array) -> dict[str, Array]:
        left_out = centred[without]
        moments = centred.T @ (targets * ~without[:, None])
        weights = cho_solve(cho_factor(gram - left_out.T @ left_out), moments)
        return {"reader_weights": weights, "reader_offset": poses.mean(axis=0) - mean @ weights}

    folds = [picks % FOLDS == fold for fold in range(FOLDS)]
    readings = np.concatenate([Reader(fit(fold)).read(features[fold]) for fold in folds], axis=1)
    tried = np.concatenate([poses[picks[fold]] for fold in folds])
    return fit(np.zeros(len(picks), bool)), tried, readings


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
