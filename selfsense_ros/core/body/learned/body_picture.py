"""The body map drawn as the coarse pictures that a prediction carries."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.body_map import (
    PARTS,
    SHARPNESS,
    BodyMap,
    claims,
    conics,
    monomials,
    pixel_places,
)

COARSENESS = 2
ANYWHERE = 64
_CHANCES = np.linspace(0, 1, 256, dtype=np.float32).clip(0.002, 0.998)
ODDS_OF_LEVEL = SHARPNESS / 2 * np.log(_CHANCES / (1 - _CHANCES))


class BodyPainter:
    def __init__(self, body_map: BodyMap, size: tuple[int, int]) -> None:
        self._body_map = body_map
        self._shape = size[1] // COARSENESS, size[0] // COARSENESS
        self._basis = monomials(pixel_places(self._shape[::-1], size[1] / size[0]))
        self._inks = np.vstack([body_map.colours.T, np.ones(PARTS)]).astype(np.float32)

    def paint(self, quadratics: Array) -> tuple[Array, Image]:
        """From one pose's `conics`: the uint8 chance that the body covers each pixel, and its look.

        The chance has half the map's log-odds, as on new poses the map is less right than sure.
        """
        *inked, total = (self._inks @ claims(quadratics, self._basis)).reshape(4, *self._shape)
        odds = total * total
        look = cv2.merge([cv2.divide(ink, total, dtype=cv2.CV_8U) for ink in inked])
        return cv2.divide(odds, odds + 1, scale=255, dtype=cv2.CV_8U), look

    def paint_all(self, poses: Array) -> tuple[Array, Array]:
        pictures = map(self.paint, conics(self._body_map.parts(poses.astype(np.float32))))
        chances, looks = zip(*pictures, strict=True)
        return np.array(chances), np.array(looks)


def no_prior(shape: tuple[int, ...]) -> tuple[Array, Image]:
    """What stands for those pictures where the pose says nothing: the body may be anywhere."""
    return np.full(shape, ANYWHERE, np.uint8), np.zeros((*shape, 3), np.uint8)
