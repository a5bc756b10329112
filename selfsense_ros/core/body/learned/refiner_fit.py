"""Trains the refiner on rehearsed examples."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.descent import descend
from selfsense_ros.core.body.learned.glimpse import FEATURES, Glimpse
from selfsense_ros.core.body.learned.props import SIDE
from selfsense_ros.core.body.learned.refiner import (
    FEATURE_UNIT,
    LAYERS,
    NOTHING_OF_NOTE,
    in_blocks,
    log_odds,
)
from selfsense_ros.core.body.learned.rehearsal import Rehearsal

BATCH = 12
RATE = 5e-3
EXTERNAL_WEIGHT = 1.5


class TrainableRefiner(nn.ModuleDict):
    """The refiner in torch, on whole pictures."""

    def __init__(self) -> None:
        super().__init__()
        for name, (inputs, outputs, stride) in LAYERS.items():
            layer = (
                nn.Conv2d(inputs, outputs, 3, stride, 1) if stride else nn.Linear(inputs, outputs)
            )
            nn.init.zeros_(cast(Tensor, layer.bias))
            if name != "write":
                nn.init.kaiming_normal_(layer.weight, a=0.6)
            if stride:
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
            self[name] = layer
        self["write"].bias.data = torch.tensor([-1.0] * 4 + [-4.0])

    def forward(self, blocks: Tensor) -> Tensor:
        return log_odds(
            blocks, self._apply_layer, partial(functional.interpolate, scale_factor=2.0)
        )

    def weights(self) -> dict[str, Array]:
        return {name: tensor.contiguous().numpy() for name, tensor in self.state_dict().items()}

    def _apply_layer(self, name: str, inputs: Tensor) -> Tensor:
        if name == "write":
            return self[name](inputs.permute(0, 2, 3, 1))
        outputs = self[name](inputs).relu_()
        return outputs.permute(0, 3, 1, 2) if name == "read" else outputs


def as_input(features: Array) -> Tensor:
    centred = (in_blocks(features) ^ NOTHING_OF_NOTE).view(np.int8)
    return torch.from_numpy(np.multiply(centred, np.float32(1 / FEATURE_UNIT)))


def fit_refiner(
    rehearsal: Rehearsal, steps: int, report: Callable[[float], None]
) -> dict[str, Array]:
    """The next batch is made on a second thread while this one is learned from."""
    net = TrainableRefiner()
    with ThreadPoolExecutor(1) as stage:
        coming = [stage.submit(_batch, rehearsal) for _ in range(2)]

        def loss(step: int) -> Tensor:
            coming.append(stage.submit(_batch, rehearsal))
            inputs, truth, weight = coming.pop(0).result()
            return functional.binary_cross_entropy_with_logits(net(inputs), truth, weight)

        descend(list(net.parameters()), loss, steps, RATE, report)
    return net.weights()


def _batch(rehearsal: Rehearsal) -> tuple[Tensor, Tensor, Tensor]:
    """Inputs, the right outputs, and how much each output counts."""
    glimpses, *labels = zip(*(rehearsal.example() for _ in range(BATCH)), strict=True)
    tall = Glimpse(*map(np.concatenate, zip(*glimpses, strict=True))).features()
    body, external, doubtful = (in_blocks(np.array(each)[..., None]) for each in labels)
    found = external.sum(axis=3, keepdims=True, dtype=np.uint16) > 450
    clear = (external | doubtful).view(np.uint32) == 0
    # A small visitor's pixels count for more, or the large ones would be all that is learned.
    size = found.sum(axis=(1, 2), keepdims=True) + 10
    weight = 4 * EXTERNAL_WEIGHT * np.where(found, np.sqrt(150 / size), clear)
    return (
        as_input(tall.reshape(BATCH, SIDE, SIDE, FEATURES)),
        torch.from_numpy(np.concatenate([body / np.float32(255), found], 3, dtype=np.float32)),
        torch.from_numpy(np.concatenate([np.ones_like(body), weight], 3, dtype=np.float32)),
    )
