"""What goes wrong with a camera's pictures. Each spoiler takes a picture and its number."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from selfsense_ros.core.streams.samples import Frame


def lit(image, gain):
    return np.clip(image * gain, 0, 255).astype(np.uint8)


def covered(level, noise, glow=0):
    """A lens that shows only its sensor's noise, and light that leaks in from one side."""

    def spoil(image, number):
        light = level + np.linspace(0, glow, image.shape[1])[:, None]
        return lit(np.random.default_rng(number).normal(light, noise, image.shape), 1)

    return spoil


def flicker(image, number):
    phases = np.linspace(0, 3, len(image))[:, None, None] + 0.27 * number
    return lit(image, 1 + 0.2 * np.sin(2 * np.pi * phases))


def hunting(image, number):
    """Autofocus loses the scene for a second, at 15 frames a second."""
    blur = 3 * np.sin(np.pi * (number - 15) / 15)
    return cv2.GaussianBlur(image, (0, 0), blur) if 15 < number < 30 else image


BLIND = {
    "white": lambda image, _: np.full_like(image, 255),
    "black": lambda image, _: np.zeros_like(image),
    "covered": covered(12, 4),
    "covered, at full gain": covered(40, 15),
    "covered by a hand": covered(70, 3, glow=80),
}
CHANGED = {
    "dim": lambda image, _: lit(image, 0.35),
    "warm": lambda image, _: lit(image, np.array([0.55, 0.85, 1])),
    "flicker": flicker,
    "autofocus": hunting,
}
MISLABELLED = {
    "grey": lambda image, _: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None].repeat(3, axis=2),
    "swapped": lambda image, _: image[..., ::-1].copy(),
    "flipped": lambda image, _: image[:, ::-1].copy(),
}


def spoiled(samples, spoil, frames=None):
    """`frames` holds the numbers of those that are spoilt; all by default."""
    numbers = count()

    def changed(frame, number):
        wanted = frames is None or number in frames
        return replace(frame, image=spoil(frame.image, number)) if wanted else frame

    return [changed(x, next(numbers)) if isinstance(x, Frame) else x for x in samples]
