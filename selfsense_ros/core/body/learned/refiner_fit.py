"""Trains the refiner on rehearsed examples."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from selfsense_ros.core.body.learned.descent import descend
from selfsense_ros.core.body.learned.props import SIDE
from selfsense_ros.core.body.learned.refiner import FEATURES, Glimpse, Refiner, features
from selfsense_ros.core.body.learned.rehearsal import Rehearsal
from selfsense_ros.core.progress import Progress

BATCH = 12
RATE = 5e-3
EXTERNAL_WEIGHT = 1.5


def fit_refiner(rehearsal: Rehearsal, steps: int, progress: Progress) -> Refiner:
    net = Refiner()

    def loss(step: int) -> Tensor:
        glimpses, *labels = zip(*(rehearsal.example() for _ in range(BATCH)), strict=True)
        tall = features(Glimpse(*map(np.concatenate, zip(*glimpses, strict=True))))
        inputs = tall.permute(0, 2, 3, 1).view(BATCH, SIDE, SIDE, FEATURES).permute(0, 3, 1, 2)
        body, external, doubtful = (torch.from_numpy(np.array(each)) / 255 for each in labels)
        body_odds, external_odds = net(inputs)
        external, doubtful = functional.avg_pool2d(external, 2), functional.avg_pool2d(doubtful, 2)
        found = external > 0.45
        # Small visitors count for as much as large ones, nearly.
        size = found.sum(dim=(1, 2), keepdim=True) + 10
        weight = torch.where(found, (150 / size).sqrt(), 1.0 * (doubtful + external == 0))
        return functional.binary_cross_entropy_with_logits(
            body_odds, body
        ) + EXTERNAL_WEIGHT * functional.binary_cross_entropy_with_logits(
            external_odds, found.float(), weight
        )

    descend(net, loss, steps, RATE, partial(progress, "Learning to see the body"))
    return net
