"""Trains the refiner on augmented examples, and labels frames with it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.inference.features import NetworkInput
from selfsense_ros.core.body.learned.inference.refiner import (
    LAYERS,
    OUTPUTS,
    log_odds,
)
from selfsense_ros.core.body.learned.training.augmentation import Augmenter, Material
from selfsense_ros.core.body.learned.training.descent import descend

BATCH = 12
RATE = 9e-3
EXTERNAL_WEIGHT = 1.5
SHARPENING = 1.5
"""Of the log-odds that become labels, or doubt would be learned as the truth."""


class TrainableRefiner(nn.ModuleDict):
    """The refiner in torch, on whole pictures."""

    def __init__(self) -> None:
        super().__init__()
        for name, (inputs, outputs, stride) in LAYERS.items():
            layer = (
                nn.Conv2d(inputs, outputs, 3, stride, 1) if stride else nn.Linear(inputs, outputs)
            )
            nn.init.zeros_(cast(Tensor, layer.bias))
            if name not in OUTPUTS:
                nn.init.kaiming_normal_(layer.weight, a=0.6)
            if stride:
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
            self[name] = layer
        nn.init.zeros_(cast(Tensor, self["direct"].weight))
        self["write"].bias.data = torch.tensor([-1.0] * 4 + [-4.0])

    def forward(self, blocks: Tensor) -> Tensor:
        return log_odds(
            blocks, self._apply_layer, partial(functional.interpolate, scale_factor=2.0)
        )

    def weights(self) -> dict[str, Array]:
        return {name: tensor.contiguous().numpy() for name, tensor in self.state_dict().items()}

    def _apply_layer(self, name: str, inputs: Tensor) -> Tensor:
        if name in OUTPUTS:
            return self[name](inputs.permute(0, 2, 3, 1) if name == "write" else inputs)
        outputs = self[name](inputs).relu_()
        return outputs.permute(0, 3, 1, 2) if name == "read" else outputs


def fit_refiner(
    net: TrainableRefiner, augmenter: Augmenter, steps: int, report: Callable[[float], None]
) -> None:
    """The next batch is made on a second thread while this one is learned from."""
    with ThreadPoolExecutor(1) as stage:
        coming = [stage.submit(_batch, augmenter) for _ in range(2)]

        def loss(step: int) -> Tensor:
            coming.append(stage.submit(_batch, augmenter))
            inputs, truth, weight = coming.pop(0).result()
            return functional.binary_cross_entropy_with_logits(net(inputs), truth, weight)

        descend(list(net.parameters()), loss, steps, RATE, report)


def label_frames(net: TrainableRefiner, material: Material, rows: Array) -> Array:
    """uint8: how much of each pixel in those rows is the body, by its look and the background."""

    @torch.inference_mode()
    def label(some: Array) -> Array:
        odds = net(_inputs([material.network_input(row) for row in some]))[..., :4]
        body = torch.pixel_shuffle(odds.permute(0, 3, 1, 2), 2)[:, 0]
        return (255.5 * torch.sigmoid(SHARPENING * body)).to(torch.uint8).numpy()

    with ThreadPoolExecutor(2) as threads:
        batches = np.split(rows, range(4, len(rows), 4)) if len(rows) else []
        return np.concatenate([material.body[:0], *threads.map(label, batches)])


def _inputs(moments: Sequence[NetworkInput]) -> Tensor:
    return torch.from_numpy(np.concatenate([each.features() for each in moments]))


def _in_blocks(layers: Array) -> Array:
    """(n, height, width) as blocks of 2x2 pixels."""
    count, height, width = layers.shape
    return (
        layers.reshape(count, -1, 2, width // 2, 2)
        .swapaxes(2, 3)
        .reshape(count, height // 2, -1, 4)
    )


def _batch(augmenter: Augmenter) -> tuple[Tensor, Tensor, Tensor]:
    """Inputs, the right outputs, and how much each output counts."""
    moments, *labels = zip(*(augmenter.example() for _ in range(BATCH)), strict=True)
    body, external, doubtful = (_in_blocks(np.array(each)) for each in labels)
    found = external.sum(axis=3, keepdims=True, dtype=np.uint16) > 450
    clear = (external | doubtful).view(np.uint32) == 0
    # A small visitor's pixels count for more, or the large ones would be all that is learned.
    size = found.sum(axis=(1, 2), keepdims=True) + 10
    weight = 4 * EXTERNAL_WEIGHT * np.where(found, np.sqrt(150 / size), clear)
    return (
        _inputs(moments),
        torch.from_numpy(np.concatenate([body / np.float32(255), found], 3, dtype=np.float32)),
        torch.from_numpy(np.concatenate([np.ones_like(body), weight], 3, dtype=np.float32)),
    )
