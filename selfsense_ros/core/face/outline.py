"""Finds the face in the pictures that it is learned from: first by motion, then by colour."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import binary_closing, binary_fill_holes, binary_propagation, maximum_filter

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import NothingToLearnError
from selfsense_ros.core.mirror.pictures import Place, cut

SIDE = 64
LARGEST_FACE = 96
LEAST_LEVELS = 3.0
HEAD_PER_MOVING_PART = 1.7
"""The most that a head extends beyond the part of it that moves."""


def explained_variation(thumbnails: Array, poses: Array) -> Array:
    """Per pixel, the standard deviation that poses explain. Noise and passers-by give zero."""
    count = len(poses)
    pixels = thumbnails.reshape(count, -1).astype(np.float32)
    # Exposure is judged on the steadier half of the picture, since the face sways the mean.
    spread = pixels.std(axis=0) / (pixels.mean(axis=0) + 1)
    exposure = pixels[:, spread <= np.median(spread)].mean(axis=1, keepdims=True) + 10
    pixels *= exposure.mean() / exposure
    pixels -= pixels.mean(axis=0)
    terms = np.hstack([poses, poses**2])
    basis = np.linalg.svd(terms - terms.mean(axis=0), full_matrices=False)[0].astype(np.float32)
    total, explained = np.square(pixels).sum(axis=0), np.square(basis.T @ pixels).sum(axis=0)
    by_chance = basis.shape[1] / count
    telling = explained > total * min(0.15 + 2.5 * by_chance, 0.85)
    return np.sqrt(explained * telling / count).reshape(thumbnails.shape[1:])


def moving_hull(variation: Array) -> Array:
    """The corners of the convex outline of what the joints move, as (x, y)."""
    moving = variation > max(LEAST_LEVELS, 0.15 * variation.max())
    moving = cv2.filter2D(moving.astype(np.uint8), -1, np.ones((3, 3))) * moving >= 3
    points = np.argwhere(moving)[:, ::-1]
    if len(points) < 8:
        raise NothingToLearnError(
            "Nothing in the picture moves with the joints. Put the face in view, before a "
            "mirror or a camera, and record again."
        )
    centre = np.average(points, axis=0, weights=variation[moving])
    distances = np.linalg.norm(points - centre, axis=1)
    near = distances <= 3.2 * np.median(distances)
    return cv2.convexHull(points[near].astype(np.float32))[:, 0]


def square_round(points: Array) -> Place:
    low, high = points.min(axis=0), points.max(axis=0)
    x, y = ((low + high) / 2).tolist()
    return Place(x, y, float((high - low).max()) + 1)


class Silhouette:
    """Tells head from background in each picture by GrabCut, seeded with what moves."""

    def __init__(self, hull: Array, example: Image) -> None:
        self.place = square_round(hull).scaled(HEAD_PER_MOVING_PART)
        corners = (hull - (self.place.x, self.place.y)) * SIDE / self.place.side
        self._seed = np.full((SIDE, SIDE), cv2.GC_BGD, np.uint8)
        cv2.circle(self._seed, (SIDE // 2, SIDE // 2), SIDE // 2 - 1, (cv2.GC_PR_BGD,), -1)
        for share, label in ((1.1, cv2.GC_PR_FGD), (0.6, cv2.GC_FGD)):
            outline = np.round(corners * share + (SIDE - 1) / 2).astype(np.int32)
            cv2.fillConvexPoly(self._seed, outline, (label,))
        self._colours = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.setRNGSeed(0)
        self._grab(example, 4, cv2.GC_INIT_WITH_MASK)

    def __call__(self, image: Image) -> Array:
        """A mask of the square `place`."""
        return self._grab(image, 1, cv2.GC_EVAL_FREEZE_MODEL)

    def _grab(self, image: Image, rounds: int, mode: int) -> Array:
        labels = self._seed.copy()
        crop = cut(image, self.place, (SIDE, SIDE))
        cv2.grabCut(crop, labels, (0, 0, 0, 0), *self._colours, rounds, mode)
        return (labels & 1) * np.uint8(255)


def cut_faces(images: Sequence[Image], hull: Array, typical: int) -> tuple[Array, Place]:
    """Each head as colours and a mask, and the square that they were cut from."""
    silhouette = Silhouette(hull, images[typical])
    masks = [silhouette(image) for image in images]
    head = np.abs(np.argwhere(np.mean(masks, axis=0) > 127) - (SIDE - 1) / 2).max(axis=1)
    share = np.clip(2.2 * np.percentile(head, 97) / SIDE, 1.2 / HEAD_PER_MOVING_PART, 1)
    place = silhouette.place.scaled(float(share))
    size = (min(round(place.side), LARGEST_FACE),) * 2
    within = Place((SIDE - 1) / 2, (SIDE - 1) / 2, SIDE * share)
    pairs = zip(images, masks, strict=True)
    faces = [np.dstack([cut(image, place, size), cut(mask, within, size)]) for image, mask in pairs]
    return np.stack(faces), place


def bare_heads(faces: Array, core: float) -> Array:
    """A second opinion on each mask: the colours of the central `core`, and what they enclose.

    GrabCut may keep wall between two ears, or cut off a chin. This loses hair instead.
    """
    side = faces.shape[1]
    middle = slice(round(side * (1 - core) / 2), round(side * (1 + core) / 2))
    levels = faces[..., :3] >> 4
    colours = levels[..., 0] * np.uint16(256) + levels[..., 1] * np.uint16(16) + levels[..., 2]
    counts = np.bincount(colours[:, middle, middle].ravel(), minlength=16**3)
    common = maximum_filter(counts.reshape(16, 16, 16), 3).ravel() > 0.015 * counts.sum()
    centre = np.zeros((side, side), bool)
    centre[middle, middle] = True
    joined = (binary_propagation(centre, mask=mask | centre) for mask in common[colours])
    closed = (binary_closing(mask, iterations=max(side // 30, 1)) for mask in joined)
    return np.stack([binary_fill_holes(mask) for mask in closed]) * np.uint8(255)
