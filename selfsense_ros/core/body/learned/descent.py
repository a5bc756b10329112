"""Gradient descent, as both networks use it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def descend(
    weights: list[Tensor],
    loss: Callable[[int], Tensor],
    steps: int,
    rate: float,
    report: Callable[[float], None],
) -> None:
    """Adam, with a rate that climbs for a tenth of the steps and then falls to nothing."""
    optimiser = torch.optim.AdamW(weights, rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    for step in range(steps):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = rate * min(done / 0.1, 1, (1 - done) / 0.7)
        optimiser.zero_grad()
        loss(step).backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimiser.step()
        if step % 20 == 0:
            report(done)
    report(1.0)
