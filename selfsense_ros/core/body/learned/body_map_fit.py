"""Fits the body map to labelled frames."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import (
    PARTS,
    BodyMap,
    claims,
    log_odds,
    monomials,
    pixel_places,
    squared_distances,
)
from selfsense_ros.core.body.learned.descent import descend

BATCH = 48
PIXELS = 256
RATE = 2.5e-3
COHESION = 0.02
NEGLIGIBLE = 0.003
STRAY_LABELS = 0.01
"""The share of labels taken to be wrong, so that a passer-by does not pull the body about."""


def new_body_map(poses: Array, body: Array) -> BodyMap:
    """A map whose parts are scattered over the body and move, together, with its middle."""
    height, width = body.shape[1:]
    net = BodyMap(poses.shape[1])
    spread = poses.std(axis=0)
    # A joint that only trembles must not be magnified into a signal.
    centre, scale = poses.mean(axis=0), 1 / spread.clip(0.3 * spread.max())
    places = pixel_places((width, height), height / width)
    stride = len(poses) // 300 + 1
    cover = torch.from_numpy(body[::stride]).flatten(1) + 1e-4
    standard = torch.from_numpy((poses[::stride] - centre) * scale).float()
    middles = cover @ places / cover.sum(dim=1, keepdim=True)
    ridge = standard.T @ standard + 10 * torch.eye(len(spread))
    slopes = torch.linalg.solve(ridge, standard.T @ (middles - middles.mean(dim=0)))
    rows = torch.multinomial(cover.sum(dim=1), PARTS, replacement=True)
    starts = places[torch.multinomial(cover[rows], 1)[:, 0]] - standard[rows] @ slopes
    with torch.no_grad():
        net.centre.copy_(torch.from_numpy(centre))
        net.scale.copy_(torch.from_numpy(scale))
        net.bent[-1].weight.mul_(0.05)
        net.straight.weight.zero_().view(PARTS, 5, -1)[:, :2] = slopes.T
        net.straight.bias.zero_().view(PARTS, 5)[:, :2] = starts
    return net


def fit_body_map(
    net: BodyMap,
    poses: Array,
    body: Array,
    steps: int,
    report: Callable[[float], None],
    rough: float,
) -> None:
    """`body` is uint8 (n, height, width): how much of each pixel the body covers.

    In the first share `rough` of the steps, uncovered body counts for more and pulls from afar,
    so that parts find it before they can shrink away.
    """
    count, height, width = body.shape
    basis = monomials(pixel_places((width, height), height / width))
    labels = torch.from_numpy(body.reshape(count, -1))
    inputs = torch.from_numpy(poses).float()
    interest = torch.from_numpy(np.sqrt(body[::8].mean(axis=0).ravel() / 255) + 0.02)
    draws = torch.multinomial(interest, steps * PIXELS, replacement=True).view(steps, -1)

    def loss(step: int) -> Tensor:
        rows, pixels = torch.randint(count, (BATCH,)), draws[step]
        claim = claims(squared_distances(net(inputs[rows]), basis[:, pixels]))
        odds = log_odds(claim)
        truth = labels[rows[:, None], pixels] / 255
        early = max(1 - step / (rough * steps + 1), 0)
        missed = -torch.log(STRAY_LABELS + torch.sigmoid(odds))
        fit = ((1 + 3 * early) * truth * missed + (1 - truth) * functional.softplus(odds)).mean()
        pull = 0.1 * early * (truth * functional.softplus(-odds)).mean()
        on_body = claim @ torch.stack([truth, torch.ones_like(truth)], dim=2)
        astray = -torch.log(on_body[..., 0] / on_body[..., 1] + 1e-3).mean()
        return fit + pull + COHESION * astray

    descend(net, loss, steps, RATE, report)


@torch.no_grad()
def paint_parts(net: BodyMap, poses: Array, images: Array, body: Array) -> None:
    """Give each part the mean colour of the body's pixels that it claims."""
    stride = len(poses) // 100 + 1
    cover = torch.from_numpy(body[::stride, ::3, ::3]).flatten(1) / 255
    colours = torch.from_numpy(images[::stride, ::3, ::3]).flatten(1, 2).float()
    claim = claims(
        squared_distances(net(torch.from_numpy(poses[::stride]).float()), _thinned(body))
    )
    weights = claim / claim.sum(dim=1, keepdim=True) * cover[:, None] + 1e-9
    net.colours.copy_((weights @ colours).sum(dim=0) / weights.sum(dim=(0, 2))[:, None])


@torch.no_grad()
def telling_joints(net: BodyMap, poses: Array, body: Array, sure: Array) -> Array:
    """Which joints matter: the `sure` ones, and those without which these frames fit worse."""
    stride = len(poses) // 120 + 1
    inputs, basis = torch.from_numpy(poses[::stride]).float(), _thinned(body)
    truth = torch.from_numpy(body[::stride, ::3, ::3]).flatten(1) / 255

    def error(kept: Array) -> float:
        parts = net(torch.where(torch.from_numpy(kept), inputs, net.centre))
        chance = torch.sigmoid(log_odds(claims(squared_distances(parts, basis))))
        return float((chance - truth).square().mean())

    kept = np.ones(poses.shape[1], bool)
    whole = error(kept)
    for without in sorted(~np.eye(len(kept), dtype=bool)[~sure], key=error)[: len(kept) - 1]:
        if error(kept & without) > whole * (1 + NEGLIGIBLE):
            break
        kept &= without
    return kept


def with_joints(net: BodyMap, kept: Array) -> BodyMap:
    """The same map, with the other joints held at their means."""
    state = net.state_dict()
    for name in ("centre", "scale", "straight.weight", "bent.0.weight"):
        state[name] = state[name][..., kept]
    smaller = BodyMap(int(kept.sum()))
    smaller.load_state_dict(state)
    return smaller


def _thinned(body: Array) -> Tensor:
    """The basis for every third pixel of every third row."""
    height, width = body.shape[1:]
    places = pixel_places((width, height), height / width).view(height, width, 2)
    return monomials(places[::3, ::3].flatten(0, 1))
