"""Which joints matter to the picture. The model keeps only those, and so needs no others."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.optimize import nnls

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import SHARPNESS, BodyMap
from selfsense_ros.core.body.learned.body_map_fit import sampled_claims
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.lesson import Lesson

MOTION_SHARE = 0.02
NEGLIGIBLE_SHARE = 0.015
"""Of what all the joints together explain."""


def without_idle_joints(
    lesson: Lesson, camera: Camera, body_map: BodyMap, body: Array, aside: Array
) -> tuple[Lesson, Camera, BodyMap]:
    """A joint goes if its speed does not show as motion and the frames `aside` fit without it."""
    rows = aside[:: len(aside) // 80 + 1]

    def error(kept: Array) -> float:
        claim, cover = sampled_claims(
            _only(body_map, kept), lesson.poses[rows][:, kept], body[rows]
        )
        return float(np.square(1 / (1 + claim.sum(axis=1).clip(1e-3) ** -SHARPNESS) - cover).mean())

    needed = _makes_motion(lesson)
    needed[camera.joints] = True
    kept = np.ones_like(needed)
    bearable = (1 - NEGLIGIBLE_SHARE) * error(kept) + NEGLIGIBLE_SHARE * error(~kept)
    for others in sorted(~np.eye(len(kept), dtype=bool)[~needed], key=error)[: len(kept) - 1]:
        if error(kept & others) > bearable:
            break
        kept &= others
    return (
        replace(
            lesson,
            joint_names=tuple(compress(lesson.joint_names, kept)),
            poses=lesson.poses[:, kept],
            movements=lesson.movements[:, kept],
        ),
        replace(camera, joints=np.cumsum(kept)[camera.joints] - 1),
        _only(body_map, kept),
    )


def _makes_motion(lesson: Lesson) -> Array:
    travel, motion = np.abs(lesson.movements), lesson.grids.sum(axis=(1, 2))
    shares = nnls(travel - travel.mean(axis=0), motion - motion.mean())[0] * travel.mean(axis=0)
    return shares > MOTION_SHARE * motion.mean()


def _only(body_map: BodyMap, kept: Array) -> BodyMap:
    """The same map, with the other joints held at their means."""
    by_joint = ("centre", "scale", "straight", "first")
    return replace(body_map, **{name: getattr(body_map, name)[kept] for name in by_joint})
