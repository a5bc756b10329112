"""Fits the body map to labelled frames. `body` is uint8: how much of each pixel is covered."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
import torch
from torch.nn import functional

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import (
    HIDDEN,
    PARTS,
    SHARPNESS,
    BodyMap,
    claims,
    conics,
    monomials,
    pixel_places,
)
from selfsense_ros.core.body.learned.training.descent import descend

BATCH = 48
PIXELS = 256
RATE = 2.5e-3
COHESION = 0.02
"""The weight of keeping every part on the body, where it can be of use."""
SPARSITY = 2e-3
"""The cost of relying on a joint, so that one which does not show is left unused."""
STRAY_LABELS = 0.01
"""The share of labels taken to be wrong, so that a passer-by does not pull the body about."""
PARKED = np.array([10, 10, -2, 0, 0], np.float32)
FIXED = ("centre", "scale", "colours")


def new_body_map(poses: Array, body: Array, random: np.random.Generator) -> BodyMap:
    """A map whose parts are scattered over the body and move, together, with its middle."""
    joints, centre, scale = poses.shape[1], poses.mean(axis=0), 1 / poses.std(axis=0).clip(1e-9)
    stride = len(poses) // 300 + 1
    standard = (poses[::stride] - centre) * scale
    places = _places(body)[::2, ::2].reshape(-1, 2)
    cover = body[::stride, ::2, ::2].reshape(len(standard), -1) + 1e-4
    areas = cover.sum(axis=1)
    middles = cover @ places / areas[:, None]
    ridge = standard.T @ standard + 10 * np.eye(joints)
    slopes = np.linalg.solve(ridge, standard.T @ (middles - middles.mean(axis=0)))
    straight, offset = np.zeros((joints, PARTS, 5)), np.zeros((PARTS, 5))
    straight[..., :2] = slopes[:, None]
    for part, row in enumerate(random.choice(len(areas), PARTS, p=areas / areas.sum())):
        offset[part, :2] = random.choice(places, p=cover[row] / areas[row]) - standard[row] @ slopes

    def drawn(inputs: int, *shape: int) -> Array:
        return random.uniform(-1, 1, shape) / np.sqrt(inputs)

    arrays = (
        *(centre, scale, straight.reshape(joints, -1), offset.ravel()),
        *(drawn(joints, joints, HIDDEN), drawn(joints, HIDDEN)),
        *(drawn(HIDDEN, HIDDEN, HIDDEN), drawn(HIDDEN, HIDDEN)),
        *(0.05 * drawn(HIDDEN, HIDDEN, PARTS * 5), np.zeros((PARTS, 3))),
    )
    return BodyMap(*(array.astype(np.float32) for array in arrays))


def fit_body_map(
    start: BodyMap,
    poses: Array,
    body: Array,
    steps: int,
    rough: float,
    random: np.random.Generator,
    report: Callable[[float], None],
) -> BodyMap:
    """In the first share `rough` of the steps, uncovered body counts for more and pulls from
    afar, so that parts find it before they can shrink away."""
    tensors = {
        name: torch.tensor(array, requires_grad=name not in FIXED)
        for name, array in asdict(start).items()
    }
    body_map = BodyMap(**tensors)
    basis, labels = monomials(_places(body)), body.reshape(len(body), -1)
    inputs = poses.astype(np.float32)
    interest = np.sqrt(labels[::8].mean(axis=0) / 255) + 0.02
    draws = random.choice(len(interest), (steps, PIXELS), p=interest / interest.sum())

    def loss(step: int) -> torch.Tensor:
        rows, pixels = random.integers(len(body), size=BATCH), draws[step]
        parts = body_map.parts(torch.from_numpy(inputs[rows]), torch)
        claim = claims(conics(parts, torch), torch.from_numpy(basis[:, pixels]), torch)
        odds = SHARPNESS * claim.sum(dim=1).log()
        truth = torch.from_numpy(labels[rows[:, None], pixels]) / 255
        early = max(1 - step / (rough * steps + 1), 0)
        missed = -(1 + 3 * early) * torch.log(STRAY_LABELS + torch.sigmoid(odds))
        missed += 0.1 * early * functional.softplus(-odds)
        on_body = claim @ torch.stack([truth, torch.ones_like(truth)], dim=2)
        astray = -torch.log(on_body[..., 0] / on_body[..., 1] + 1e-3).mean()
        misfit = (truth * missed + (1 - truth) * functional.softplus(odds)).mean()
        reliance = torch.hstack([body_map.straight, body_map.first]).norm(dim=1).sum()
        return misfit + COHESION * astray + SPARSITY * reliance

    descend([each for each in tensors.values() if each.requires_grad], loss, steps, RATE, report)
    return BodyMap(**{name: tensor.detach().numpy() for name, tensor in tensors.items()})


def regrown(body_map: BodyMap, poses: Array, body: Array, random: np.random.Generator) -> BodyMap:
    """Each part that has strayed off the body starts again as a bud of a large one."""
    sizes = _useful_sizes(body_map, poses, body)
    parents = np.where(
        sizes > 0,
        np.arange(PARTS),
        random.choice(PARTS, PARTS, p=(sizes + 1e-9) / (sizes + 1e-9).sum()),
    )
    columns = (5 * parents[:, None] + np.arange(5)).ravel()
    offset = body_map.offset[columns].reshape(PARTS, 5)
    offset[sizes == 0, :3] += random.normal([0, 0, -0.15], 0.03, (np.count_nonzero(sizes == 0), 3))
    return replace(
        body_map,
        straight=body_map.straight[:, columns],
        offset=offset.ravel(),
        last=body_map.last[:, columns],
    )


def pruned(body_map: BodyMap, poses: Array, body: Array) -> BodyMap:
    """Parts that have strayed off the body are parked far outside the picture."""
    kept = np.repeat(_useful_sizes(body_map, poses, body) > 0, 5)
    offset = np.where(kept, body_map.offset, np.tile(PARKED, PARTS))
    return replace(
        body_map, straight=body_map.straight * kept, offset=offset, last=body_map.last * kept
    )


def _useful_sizes(body_map: BodyMap, poses: Array, body: Array) -> Array:
    """The area of each part, or 0 if most of it lies off the body."""
    rows = slice(None, None, len(poses) // 150 + 1)
    claim, cover = sampled_claims(body_map, poses[rows], body[rows])
    inside = claim > 0.5
    sizes = inside.sum(axis=(0, 2))
    return sizes * ((inside @ cover[..., None]).sum(axis=(0, 2)) > 0.35 * sizes)


def painted(body_map: BodyMap, poses: Array, images: Array, body: Array) -> BodyMap:
    """Each part with the mean colour of the body's pixels that it claims."""
    rows = slice(None, None, len(poses) // 100 + 1)
    claim, cover = sampled_claims(body_map, poses[rows], body[rows])
    weights = np.square(claim / claim.sum(axis=1, keepdims=True)) * cover[:, None] + 1e-9
    colours = images[rows, ::3, ::3].reshape(len(cover), -1, 3)
    means = (weights @ colours).sum(axis=0) / weights.sum(axis=(0, 2))[:, None]
    return replace(body_map, colours=means)


def sampled_claims(body_map: BodyMap, poses: Array, body: Array) -> tuple[Array, Array]:
    """The parts' claims, and the body's cover from 0 to 1, at one pixel in nine."""
    basis = monomials(_places(body)[::3, ::3])
    claim = claims(conics(body_map.parts(poses.astype(np.float32))), basis)
    return claim, body[:, ::3, ::3].reshape(len(body), -1) / np.float32(255)


def _places(body: Array) -> Array:
    height, width = body.shape[1:]
    return pixel_places((width, height), height / width)
