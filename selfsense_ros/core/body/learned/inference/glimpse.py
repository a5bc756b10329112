"""What the refiner is shown of one moment."""

from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.body_picture import ODDS_OF_LEVEL
from selfsense_ros.core.body.learned.pixels import difference

FEATURES = 14
BASE_SCALE = 0.4
_LEVELS = np.arange(256)
_LOG = np.rint(255 * np.log1p(_LEVELS / 16) / np.log1p(255 / 16)).astype(np.uint8)
_SIZE_OF_CHANGE = np.rint(128 + 127 * _LEVELS**1.5 / (_LEVELS**1.5 + 100)).astype(np.uint8)
_EXPECTATION = np.rint(128 + 10 * ODDS_OF_LEVEL).astype(np.uint8)


class Glimpse(NamedTuple):
    """Pictures of one size, aligned and at one exposure."""

    picture: Image
    before: Image
    memory: Image
    """The same as `picture` where it is `unseen`."""
    unseen: Mask
    body_before: Array
    expected: Array
    look: Image
    base: Array
    """uint8: where the body is in every pose."""

    @property
    def prior(self) -> Array:
        return cv2.max(self.expected, self.base)

    def features(self) -> Array:
        """uint8 (height, width, FEATURES), with 128 for nothing of note."""
        log_picture = cv2.LUT(self.picture, _LOG)
        return cv2.merge(
            [
                self.picture,
                *_comparison(self.picture, log_picture, self.memory),
                *_comparison(self.picture, log_picture, self.before),
                cv2.LUT(self.expected, _EXPECTATION),
                cv2.convertScaleAbs(self.unseen, alpha=0.4, beta=128),
                cv2.convertScaleAbs(self.body_before, alpha=0.4, beta=128),
                cv2.convertScaleAbs(difference(self.picture, self.look), beta=64),
                cv2.convertScaleAbs(self.base, alpha=BASE_SCALE, beta=128),
            ]
        )


def _comparison(picture: Image, log_picture: Image, other: Image) -> list[Array]:
    """How much a pixel changed, its brightening, and its change of hue, which a shadow lacks."""
    blue, green, red = cv2.split(cv2.addWeighted(log_picture, 1, cv2.LUT(other, _LOG), -1, 128))
    hue = cv2.max(cv2.absdiff(blue, green), cv2.absdiff(red, green))
    size = difference(picture, other)
    return [cv2.LUT(size, _SIZE_OF_CHANGE), green, cv2.LUT(hue, _SIZE_OF_CHANGE)]
