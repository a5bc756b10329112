"""Gradient descent, as both networks use it."""

from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.98, "eps": 1e-8, "weight_decay": 0.01}
ADAM |= {"fused": True, "amsgrad": False, "maximize": False}


def descend(
    weights: list[Tensor],
    loss: Callable[[int], Tensor],
    steps: int,
    rate: float,
    report: Callable[[float], None],
) -> None:
    """Adam, with a rate that climbs for a tenth of the steps and then falls to nothing.

    It is torch's function and not its class, whose first use takes seconds to import a compiler.
    """
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    for step in range(steps):
        done = (step + 0.5) / steps
        loss(step).backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        gradients = [cast(Tensor, each.grad) for each in weights]
        share = min(done / 0.1, 1, (1 - done) / 0.7)
        with torch.no_grad():
            adamw(weights, gradients, means, squares, [], counts, lr=rate * share, **ADAM)
        for each in weights:
            each.grad = None
        if step % 20 == 0:
            report(done)
    report(1.0)
