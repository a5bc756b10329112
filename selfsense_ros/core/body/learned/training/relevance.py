"""Which joints matter to the picture. The model keeps only those, and so needs no others."""

from dataclasses import replace

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import SHARPNESS, BodyMap
from selfsense_ros.core.body.learned.training.body_map_fit import sampled_claims

NEGLIGIBLE_SHARE = 0.015
"""Of what all the joints together explain."""


def visible_joints(body_map: BodyMap, poses: Array, body: Array, needed: Array) -> Array:
    """Indices: those `needed`, and those without which the map fits these frames worse."""
    rows = slice(None, None, len(poses) // 100 + 1)

    def error(kept: Array) -> float:
        claim, cover = sampled_claims(with_joints(body_map, kept), poses[rows][:, kept], body[rows])
        return float(np.square(1 / (1 + claim.sum(axis=1).clip(1e-3) ** -SHARPNESS) - cover).mean())

    kept = np.ones(poses.shape[1], bool)
    least, most = error(kept), error(~kept)
    without = np.delete(~np.eye(len(kept), dtype=bool), needed, axis=0)
    for others in sorted(without, key=error)[: len(kept) - 1]:
        if (found := error(kept & others)) <= least + NEGLIGIBLE_SHARE * (most - least):
            kept, least = kept & others, min(least, found)
    return np.flatnonzero(kept)


def with_joints(body_map: BodyMap, kept: Array) -> BodyMap:
    """The same map, with the other joints held at their means."""
    by_joint = ("centre", "scale", "straight", "first")
    return replace(body_map, **{name: getattr(body_map, name)[kept] for name in by_joint})
