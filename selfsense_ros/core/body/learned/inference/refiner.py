"""A small network that sharpens the expected body on the live image, and spots what else moves.

It is a U-Net that works at half the working size and below. It is trained on whole crops, in
torch, and run on a few tiles of each frame, in NumPy. `log_odds` is the wiring that both use.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.inference.glimpse import FEATURES
from selfsense_ros.core.body.learned.inference.tiles import TILE, Tiles

FINE, COARSE = 16, 32
NOTHING_OF_NOTE, FEATURE_UNIT = 128, 64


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

    def __init__(self, weights: dict[str, Array]) -> None:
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
        for matrix, bias in self._layers["read"], self._layers["direct"]:
            matrix /= FEATURE_UNIT
            bias -= np.resize(NOTHING_OF_NOTE * matrix.sum(axis=0), len(bias))

    def chances(self, features: Array, tiles: Tiles) -> tuple[Array, Array]:
        """For the tiles' features: of the body at each pixel, and of external motion by blocks."""
        count = tiles.count

        def apply(name: str, inputs: Array) -> Array:
            (matrix, bias), stride = self._layers[name], LAYERS[name].stride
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

        odds = log_odds(in_blocks(features).astype(np.float32), apply, _doubled)
        found = 0.5 + 0.5 * np.tanh(odds / 2)
        body = found[..., :4].reshape(count, TILE // 2, TILE // 2, 2, 2).swapaxes(2, 3)
        return body.reshape(count, TILE, TILE), found[..., 4]


def in_blocks(layers: Array) -> Array:
    """(n, height, width, channels) as blocks of 2x2 pixels, with four times the channels."""
    count, height, width, channels = layers.shape
    pairs = layers.reshape(count, height // 2, 2, width // 2, 2 * channels)
    return pairs.swapaxes(2, 3).reshape(count, height // 2, width // 2, 4 * channels)


def _doubled(layers: Array) -> Array:
    return layers.repeat(2, axis=2).repeat(2, axis=1)
