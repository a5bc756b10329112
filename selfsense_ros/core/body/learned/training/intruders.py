"""Paints intruders into real frames, to test a model. Training never sees their like."""

from collections.abc import Iterator

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask

VISIT_S = 1.5
SPEED_PX = 30


def intruded(
    pictures: Array, intervals_s: Array, random: np.random.Generator
) -> Iterator[tuple[Image, Mask, float]]:
    """Each picture, the hand that waves in it, and how long that hand has been there."""
    height, width = pictures.shape[1:3]
    age_s = VISIT_S
    for picture, interval_s in zip(pictures, intervals_s, strict=True):
        age_s += interval_s
        if age_s >= VISIT_S:
            age_s, size = 0.0, random.uniform(4, 9)
            middle = random.uniform(0.2, 0.8) * width + 1j * random.uniform(0.2, 0.8) * height
            heading, length = np.exp(2j * np.pi * random.random()), random.choice([1, 3, 30]) * size
            # A piece of the same room is as hard to tell from it as anything.
            skin = np.rot90(pictures[random.integers(len(pictures))], 2)[..., random.permutation(3)]
        palm = middle + 15 * heading * np.exp(1j * age_s * SPEED_PX / 15)
        cover = np.zeros((height, width), np.uint8)
        fingers = [(1.8 * size * np.exp(1j * angle), size / 3) for angle in (-0.9, -0.3, 0.1, 0.5)]
        for reach, thickness in [(0, 2 * size), (-length, 1.4 * size), *fingers]:
            ends = ((round(x.real), round(x.imag)) for x in (palm, palm + reach * heading))
            cv2.line(cover, *ends, 255, round(thickness))
        moved = np.roll(skin, (round(palm.imag), round(palm.real)), (0, 1))
        yield cv2.copyTo(moved, cover, picture.copy()), cover, age_s
