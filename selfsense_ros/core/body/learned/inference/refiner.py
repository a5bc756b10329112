"""A small network that sharpens the expected body on the live image, and spots what else moves.

It is a U-Net that works at half the working size and below. It is trained on whole crops, in
torch, and run on a few tiles of each frame, in NumPy. `log_odds` is the wiring that both use.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.inference.features import FEATURES, NetworkInput
from selfsense_ros.core.body.learned.inference.tiles import TILE, Tiles
from selfsense_ros.core.body.learned.pixels import above, dilate, erode
from selfsense_ros.core.kernels import kernel

FINE, COARSE = 16, 32
POSSIBLE, HOPED, LIKELY = 25, 60, 150
"""Levels of the expected body."""
DEPTH_PX, MARGIN_PX = 3, 2
"""The refiner sees at least this margin round what it has to judge."""
REACH_PX, UNSEEN_REACH_PX = 14, 2
"""Farther than this from where it is hoped for, what looks like the body is not. With no scene to
compare with, a mistake would keep that place unseen, and so would last."""


class Layer(NamedTuple):
    inputs: int
    outputs: int
    stride: int = 0
    """Of a 3x3 convolution; 0 for a layer that takes each place alone."""


LAYERS = {
    "read": Layer(4 * FEATURES, FINE),
    "fine": Layer(FINE, FINE, 1),
    "middle": Layer(FINE, COARSE, 2),
    "coarse": Layer(COARSE, COARSE, 2),
    "wide": Layer(COARSE, COARSE, 1),
    "middle_up": Layer(COARSE, FINE, 1),
    "fine_up": Layer(FINE, FINE, 1),
    "write": Layer(FINE, 5),
    "direct": Layer(4 * FEATURES, 5),
}
OUTPUTS = ("write", "direct")


def log_odds(blocks: Any, apply: Callable[[str, Any], Any], doubled: Callable[[Any], Any]) -> Any:
    """For each block: of the body at its four pixels, and of external motion.

    `apply` runs one of the `LAYERS`, and rectifies all but the `OUTPUTS`.
    """
    read = apply("read", blocks)
    fine = apply("fine", read)
    middle = apply("middle", fine)
    wide = apply("wide", apply("coarse", middle))
    middle = apply("middle_up", middle + doubled(wide))
    return apply("write", apply("fine_up", fine + doubled(middle)) + read) + apply("direct", blocks)


class Refiner:
    """Layers are (tiles + 1, side, side, channels). The extra tile is the zeros round the rest."""

    def __init__(self, weights: dict[str, Array], palette: Array) -> None:
        self._palette = palette
        self._layers = {
            name: (
                np.moveaxis(weights[f"{name}.weight"], (0, 1), (-1, -2))
                .reshape((9 if layer.stride else 1) * layer.inputs, layer.outputs)
                .copy(),
                # Repeated for a whole tile, as NumPy is slow along short rows.
                np.tile(weights[f"{name}.bias"], TILE * TILE // 4),
            )
            for name, layer in LAYERS.items()
        }

    def chances(self, inputs: NetworkInput, changed: Mask) -> tuple[Array, Array]:
        """uint8: of the body, and of external motion.

        What was deep inside the body, should still be, and has not `changed`, is not looked at.
        """
        prior = cv2.max(inputs.expected, inputs.base)
        hoped = above(prior, HOPED)
        body = erode(above(cv2.min(inputs.body_before, prior), LIKELY), DEPTH_PX)
        moves = np.zeros_like(body)
        tiles = Tiles(dilate(changed | (hoped | inputs.body_before) & ~body, MARGIN_PX))
        if tiles.count:
            odds = log_odds(
                inputs.features(tiles.corners, TILE), partial(self._apply, tiles), _doubled
            )
            _paste(np.tanh(odds / 2), tiles.corners, inputs.picture, self._palette, body, moves)
        body &= dilate(hoped, REACH_PX) & ~inputs.unseen | dilate(hoped, UNSEEN_REACH_PX)
        erase_lookalikes(body, prior)
        return body, moves

    def _apply(self, tiles: Tiles, name: str, inputs: Array) -> Array:
        (matrix, bias), stride, count = self._layers[name], LAYERS[name].stride, tiles.count
        side = inputs.shape[1] // (stride or 1)
        inputs = tiles.neighbourhoods(inputs, stride) if stride else inputs[:count]
        outputs = np.zeros((count + 1, side, side, matrix.shape[1]), np.float32)
        flat = outputs[:count].reshape(count, -1)
        np.dot(inputs.reshape(-1, len(matrix)), matrix, flat.reshape(-1, matrix.shape[1]))
        flat += bias[: flat.shape[1]]
        if name in OUTPUTS:
            return outputs[:count]
        cv2.threshold(flat, 0, 0, cv2.THRESH_TOZERO, flat)
        return outputs


def erase_lookalikes(chance: Array, expected: Array) -> None:
    """Islands that lie where no body is expected are things of its colour."""
    covered = above(chance, 70)
    for island in cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(island)
        box = slice(top, top + height), slice(left, left + width)
        if cv2.minMaxLoc(expected[box], covered[box])[1] <= POSSIBLE:
            cv2.drawContours(chance, [island], 0, (0,), -1)


def _doubled(layers: Array) -> Array:
    return layers.repeat(2, axis=2).repeat(2, axis=1)


@kernel
def _paste(
    leanings: Array, corners: Array, picture: Image, palette: Array, body: Array, moves: Array
) -> None:
    for n in range(len(corners)):
        for line in range(2 * leanings.shape[1]):
            for column in range(2 * leanings.shape[2]):
                y, x = np.uintp(corners[n, 0] + line), np.uintp(corners[n, 1] + column)
                block = leanings[n, line // 2, column // 2]
                most = palette[picture[y, x, 0] >> 3, picture[y, x, 1] >> 3, picture[y, x, 2] >> 3]
                body[y, x] = min(128 + 127.5 * block[2 * (line % 2) + column % 2], most)
                moves[y, x] = 128 + 127.5 * block[4]
