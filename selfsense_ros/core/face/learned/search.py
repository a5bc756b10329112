"""Where in a picture there may be a face like the robot's own, over positions, sizes and rolls."""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.face.learned.regressor import colour_planes
from selfsense_ros.core.mirror.pictures import Place, cut

SIDE = 24
SCALES = 1.17 ** np.arange(-3, 4)
ROLLS = np.radians(np.arange(-30, 31, 15))
LOOKS = 3
FLAT = 0.03
"""Contrast below this, in log levels, is noise and is not amplified."""
HEAD_PER_MOTION = 1.5
PLAIN_MOTION, STILL_WORTH = 0.1, 0.4


class FaceSearch:
    """`faces` have the head's mask as a fourth channel, and take up `share` of a picture's height.

    They and their flips are averaged in groups along their main variation, such as a head's turn.
    """

    def __init__(self, faces: Array, share: float) -> None:
        self._share = share
        faces = np.concatenate([faces, faces[:, :, ::-1]])
        middle = (faces.shape[1] - 1) / 2
        rolled = [Place(middle, middle, faces.shape[1], _rotation(-roll)) for roll in ROLLS]
        details = np.array([[_template(face, place) for place in rolled] for face in faces])
        upright = details[:, len(ROLLS) // 2].reshape(len(faces), -1)
        variation = np.linalg.svd(upright - upright.mean(axis=0), full_matrices=False)[0][:, 0]
        groups = np.array_split(np.argsort(variation), LOOKS)
        templates = np.concatenate([details[group].mean(axis=0) for group in groups])
        templates /= np.sqrt(np.square(templates).sum(axis=(1, 2, 3), keepdims=True)) + 1e-6
        self._spectra = cache(lambda shape: fft.rfft2(np.moveaxis(templates, 3, 0), shape).conj())

    def __call__(self, image: Image, moving: Array, count: int) -> list[Place]:
        """The likeliest places, best first. `moving` is a mask at any size, and is preferred."""
        height, width = image.shape[:2]
        found = []
        for side in self._share * height * SCALES:
            size = [max(round(length * SIDE / side), 2) for length in (width, height)]
            scores = self._correlate(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
            motion = cv2.resize(moving.astype(np.float32), size, interpolation=cv2.INTER_AREA)
            motion = cv2.blur(motion, (SIDE // 2,) * 2)
            best = scores.max(axis=0) * np.minimum(STILL_WORTH + motion / PLAIN_MOTION, 1)
            for _ in range(count):
                _, score, _, (column, row) = cv2.minMaxLoc(best)
                x, y = column * width / size[0] - 0.5, row * height / size[1] - 0.5
                roll = ROLLS[scores[:, row, column].argmax() % len(ROLLS)]
                found.append((score, Place(x, y, side, _rotation(roll))))
                cv2.circle(best, (column, row), SIDE // 2, -1.0, -1)
        places: list[Place] = []
        for _, place in sorted(found, key=lambda each: -each[0]):
            if not any(map(place.overlaps, places)):
                places.append(place)
        return places[:count] + self._round_motion(moving, height)

    def _round_motion(self, moving: Array, height: int) -> list[Place]:
        """About the largest patch that moves, for a face that glare has washed out."""
        side = self._share * len(moving)
        joined = cv2.dilate(moving.astype(np.uint8), np.ones((round(side / 5) | 1,) * 2, np.uint8))
        labels = cv2.connectedComponents(joined)[1] * moving
        if not labels.any():
            return []
        largest = np.argwhere(labels == np.bincount(labels[moving]).argmax())
        low, high = np.percentile(largest, (2, 98), axis=0) * height / len(moving)
        y, x = (low + high) / 2
        scale = HEAD_PER_MOTION * (high - low).max() / (self._share * height)
        return [Place(x, y, self._share * height * np.clip(scale, SCALES[0], SCALES[-1]))]

    def _correlate(self, image: Image) -> Array:
        """(templates, height, width), with each template's centre at a pixel's top left corner."""
        height, width = image.shape[:2]
        shape = tuple(fft.next_fast_len(length + SIDE, real=True) for length in (height, width))
        padded = cv2.copyMakeBorder(detail(image, 5), SIDE // 2, 0, SIDE // 2, 0, 0)
        spectrum = fft.rfft2(np.moveaxis(padded, 2, 0), shape)
        products = (self._spectra(shape) * spectrum[:, None]).sum(axis=0)
        return fft.irfft2(products, shape)[:, :height, :width]


def detail(image: Image, reach: int) -> Array:
    """A band of the picture's colour planes, without brightness and local contrast."""
    planes = colour_planes(image)
    band = cv2.GaussianBlur(planes, (3, 3), 0.8) - cv2.blur(planes, (reach, reach))
    energy = cv2.transform(band * band, np.ones((1, 3)))
    return band / np.sqrt(cv2.blur(energy, (reach + 2,) * 2) + FLAT**2)[..., None]


def _template(face: Array, place: Place) -> Array:
    small = cut(face, place, (SIDE, SIDE))
    return detail(small[..., :3], 5) * np.square(small[..., 3:] / np.float32(255))


def _rotation(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
