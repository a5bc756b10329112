"""A small network that sharpens the expected body on the live image, and spots what else moves."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.body_picture import ODDS_OF_LEVEL
from selfsense_ros.core.body.learned.pixels import difference

FEATURES = 13
FINE, COARSE = 16, 32
_LEVELS = np.arange(256)
_LOG = np.rint(255 * np.log1p(_LEVELS / 16) / np.log1p(255 / 16)).astype(np.uint8)
_SIZE_OF_CHANGE = np.rint(128 + 127 * _LEVELS**1.5 / (_LEVELS**1.5 + 100)).astype(np.uint8)
_EXPECTATION = np.rint(128 + 10 * ODDS_OF_LEVEL).astype(np.uint8)


class Glimpse(NamedTuple):
    """All that the refiner sees of one moment, aligned and at one exposure."""

    picture: Image
    before: Image
    memory: Image
    unseen: Mask
    """Where the memory holds nothing."""
    body_before: Array
    expected: Array
    look: Image


def features(glimpse: Glimpse) -> Tensor:
    """(1, FEATURES, height, width), with the channels last in memory."""
    picture = glimpse.picture
    memory = cv2.copyTo(picture, glimpse.unseen, glimpse.memory.copy())
    log_picture = cv2.LUT(picture, _LOG)
    layers = [
        *cv2.split(picture),
        *_comparison(picture, log_picture, memory),
        *_comparison(picture, log_picture, glimpse.before),
        cv2.LUT(glimpse.expected, _EXPECTATION),
        cv2.convertScaleAbs(glimpse.unseen, alpha=0.4, beta=128),
        cv2.convertScaleAbs(glimpse.body_before, alpha=0.4, beta=128),
        cv2.add(difference(picture, glimpse.look), 64),
    ]
    stacked = torch.from_numpy(cv2.merge(layers))[None].permute(0, 3, 1, 2)
    return stacked.float().sub_(128).mul_(1 / 64)


def _comparison(picture: Image, log_picture: Image, other: Image) -> list[Array]:
    """How much a pixel changed, its brightening, and its change of hue, which a shadow lacks."""
    blue, green, red = cv2.split(cv2.addWeighted(log_picture, 1, cv2.LUT(other, _LOG), -1, 128))
    hue = cv2.max(cv2.absdiff(blue, green), cv2.absdiff(red, green))
    return [
        cv2.LUT(difference(picture, other), _SIZE_OF_CHANGE),
        green,
        cv2.LUT(hue, _SIZE_OF_CHANGE),
    ]


class Refiner(nn.Module):
    """A U-Net that works at half the working size and below."""

    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Conv2d(FEATURES, FINE, 2, 2)
        self.fine = nn.Conv2d(FINE, FINE, 3, 1, 1)
        self.middle = nn.Conv2d(FINE, COARSE, 3, 2, 1)
        self.coarse = nn.Conv2d(COARSE, COARSE, 3, 2, 1)
        self.wide = nn.Conv2d(COARSE, COARSE, 3, 1, 1)
        self.middle_up = nn.Conv2d(COARSE, FINE, 3, 1, 1)
        self.fine_up = nn.Conv2d(FINE, FINE, 3, 1, 1)
        self.write = nn.Conv2d(FINE, 5, 1)
        for layer in list(self.children())[:-1]:
            nn.init.kaiming_normal_(layer.weight.data, a=0.6)
            nn.init.zeros_(layer.bias.data)
        self.write.bias.data = torch.tensor([-1.0] * 4 + [-4.0])
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds of the body, for each pixel, and of external motion, at half that size."""
        read = self.read(inputs).relu_()
        fine = self.fine(read).relu_()
        middle = self.middle(fine).relu_()
        coarse = self.coarse(middle).relu_()
        middle = self.middle_up(middle + _doubled(self.wide(coarse).relu_())).relu_()
        odds = self.write(self.fine_up(fine + _doubled(middle)).relu_() + read)
        return functional.pixel_shuffle(odds[:, :4], 2)[:, 0], odds[:, 4]


def _doubled(layers: Tensor) -> Tensor:
    return functional.interpolate(layers, scale_factor=2.0)
