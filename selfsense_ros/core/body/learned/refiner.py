"""A small network that sharpens the expected body on the live image, and spots what else moves."""

import os

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.glimpse import FEATURES

FINE, COARSE = 16, 32
BLOCK = 8
"""The sides of its input are multiples of this."""


class Refiner(nn.Module):
    """A U-Net that works at half the working size and below."""

    def __init__(self) -> None:
        super().__init__()
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(1)  # On a net this small, more only spin and starve other work.
        self.read = nn.Linear(4 * FEATURES, FINE)
        self.fine = nn.Conv2d(FINE, FINE, 3, 1, 1)
        self.middle = nn.Conv2d(FINE, COARSE, 3, 2, 1)
        self.coarse = nn.Conv2d(COARSE, COARSE, 3, 2, 1)
        self.wide = nn.Conv2d(COARSE, COARSE, 3, 1, 1)
        self.middle_up = nn.Conv2d(COARSE, FINE, 3, 1, 1)
        self.fine_up = nn.Conv2d(FINE, FINE, 3, 1, 1)
        self.write = nn.Linear(FINE, 5)
        for layer in (self.fine, self.middle, self.coarse, self.wide, self.middle_up, self.fine_up):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)

    @classmethod
    def having(cls, weights: dict[str, Array]) -> "Refiner":
        net = cls()
        net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return net

    def weights(self) -> dict[str, Array]:
        return {name: tensor.contiguous().numpy() for name, tensor in self.state_dict().items()}

    def forward(self, blocks: Tensor) -> Tensor:
        """For each block: log-odds of the body at its four pixels, and of external motion."""
        read = self.read(blocks).relu_().permute(0, 3, 1, 2)
        fine = self.fine(read).relu_()
        middle = self.middle(fine).relu_()
        coarse = self.coarse(middle).relu_()
        middle = self.middle_up(middle + _doubled(self.wide(coarse).relu_())).relu_()
        fine = self.fine_up(fine + _doubled(middle)).relu_()
        return self.write((fine + read).permute(0, 2, 3, 1))

    @torch.inference_mode()
    def chances(self, features: Array) -> tuple[Array, Array]:
        """Of the body, for each pixel; and of external motion, at half that size."""
        found = self(as_input(features[None]))[0].sigmoid_().numpy()
        lines, columns = found.shape[:2]
        body = found[..., :4].reshape(lines, columns, 2, 2).swapaxes(1, 2)
        return body.reshape(2 * lines, 2 * columns), found[..., 4]


def in_blocks(layers: Array) -> Array:
    """(n, height, width, channels) as blocks of 2x2 pixels, with four times the channels."""
    count, height, width, channels = layers.shape
    pairs = layers.reshape(count, height // 2, 2, width // 2, 2 * channels)
    return pairs.swapaxes(2, 3).reshape(count, height // 2, width // 2, 4 * channels)


def as_input(features: Array) -> Tensor:
    centred = (in_blocks(features) ^ 128).view(np.int8)
    return torch.from_numpy(np.multiply(centred, np.float32(1 / 64)))


def _doubled(layers: Tensor) -> Tensor:
    return functional.interpolate(layers, scale_factor=2.0)
