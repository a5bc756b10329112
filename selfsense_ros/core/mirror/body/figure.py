"""From the limbs that follow to whole figures: which way round each is, and its outline."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes, distance_transform_edt

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.mirror.body.following import RELATED, Following, label_limbs
from selfsense_ros.core.mirror.body.gestures import NEIGHBOURS

SMALLEST_LIMB = 0.25
"""As a share of its group's largest."""
EVEN = 1.4
MARGINS = np.array([[0.25, 0.55], [0.25, 0.7]])
"""How far a body may extend left and above, then right and below its limbs, in their spans."""
TRUNK = np.array([0.17, 0.42])
"""The half-axes, in spans, of what lies between two limbs and is probably body."""
SPINE = np.array([[-0.1, -0.45], [0.1, 0.15]])
"""Corners, in spans from the middle, of a column that lies mostly on the chest and the head."""
RIM = (0.025, 0.04)
"""Its width in spans, inside the trunk's outline and outside it."""
CUT_SIDE = 128


@dataclass(frozen=True)
class Partner:
    limbs: tuple[Array, ...]
    """The (x, y) points of one limb, or of two from left to right."""
    first_group: int
    """That of the first limb."""

    @property
    def span(self) -> int:
        return int(np.ptp(np.vstack(self.limbs), axis=0).max()) + 1

    @property
    def middle(self) -> Array:
        return np.mean([limb.mean(axis=0) for limb in self.limbs], axis=0).astype(int)

    def swept(self, shape: tuple[int, ...]) -> Mask:
        mask = np.zeros(shape[:2], np.uint8)
        mask[tuple(np.vstack(self.limbs).T[::-1])] = 1
        return mask

    def trunk(self, shape: tuple[int, ...], share: float) -> Array:
        """An upright ellipse between two limbs, `share` times the usual size. Boolean."""
        mask = np.zeros(shape[:2], np.uint8)
        if len(self.limbs) == 2:
            axes = (share * self.span * TRUNK).astype(int)
            cv2.ellipse(mask, self.middle.tolist(), axes.tolist(), 0, 0, 360, (1,), -1)
        return mask > 0


def find_partners(following: Following) -> list[Partner]:
    """Limbs of different groups are paired from left to right; failing that, all are one."""
    limbs = []
    for group, score in enumerate(following.scores):
        labels = label_limbs(score >= RELATED) * (score >= RELATED)
        sizes = np.bincount(labels[following.pixels[group]], minlength=2)
        for label in np.flatnonzero(sizes > SMALLEST_LIMB * sizes.max()):
            limbs.append((group, np.argwhere(labels == label)[:, ::-1]))
    limbs.sort(key=lambda limb: limb[1][:, 0].mean())
    partners, rest = [], limbs
    while len(rest) > 1:
        (group, left), (other_group, right) = rest[:2]
        if group != other_group:
            partners.append(Partner((left, right), group))
        # Two neighbours' limbs may have merged into one patch, midway between their others.
        gaps = np.diff([points[:, 0].mean() for _, points in rest])
        shared = len(gaps) == 2 and gaps.max() < EVEN * gaps.min()
        rest = rest[1 + (group != other_group and not shared) :]
    if partners or not limbs:
        return partners
    return [Partner((np.vstack([points for _, points in limbs]),), limbs[0][0])]


def outline(image: Image, partner: Partner) -> Mask:
    """By GrabCut, seeded with the limbs and with the trunk that must lie between two of them."""
    points, span = np.vstack(partner.limbs), partner.span
    corners = np.array([points.min(axis=0), points.max(axis=0)]) + MARGINS * span * [[-1], [1]]
    (left, top), (right, bottom) = np.clip(corners, 0, image.shape[1::-1]).astype(int)
    limbs = partner.swept(image.shape)
    near = cv2.dilate(limbs, np.ones((round(span / 6) | 1,) * 2, np.uint8))
    seeds = np.select([limbs > 0, near > 0], [cv2.GC_PR_FGD, cv2.GC_PR_BGD]).astype(np.uint8)
    for share, label in ((1.6, cv2.GC_PR_BGD), (0.8, cv2.GC_PR_FGD), (0.3, cv2.GC_FGD)):
        seeds[partner.trunk(seeds.shape, share) & (limbs == 0)] = label

    mask = _grab_cut(image, seeds, np.s_[top:bottom, left:right])
    mask |= cv2.erode(binary_fill_holes(limbs).astype(np.uint8), NEIGHBOURS, iterations=3)
    return _joined_to(mask, (seeds & 1) > 0) * np.uint8(255)


def rim(image: Image, partner: Partner) -> Array:
    """A boolean band along the outline of the trunk and the head, where they curve away.

    One view shows no depth, but a rounded body's front ends short of its outline.
    """
    limbs, core = partner.swept(image.shape) > 0, partner.trunk(image.shape, 0.3)
    if not (core := core & ~limbs).any():
        return core
    seeds = np.uint8(cv2.GC_PR_BGD) * (partner.trunk(image.shape, 1.7) | limbs)
    corners = (partner.middle + SPINE * partner.span).astype(int).tolist()
    cv2.rectangle(seeds, *corners, (cv2.GC_PR_FGD,), -1)
    seeds[core] = cv2.GC_FGD
    x, y, width, height = cv2.boundingRect(partner.trunk(image.shape, 2).astype(np.uint8))
    trunk = _joined_to(_grab_cut(image, seeds, np.s_[y : y + height, x : x + width]), core)
    inside, outside = (distance_transform_edt(each) / partner.span for each in (trunk, ~trunk))
    return (inside < RIM[0]) & (outside < RIM[1])


def _grab_cut(image: Image, seeds: Array, crop: tuple[slice, slice]) -> Mask:
    size = seeds[crop].shape[::-1]
    shrink = min(CUT_SIDE / max(size), 1)
    small = cv2.resize(image[crop], None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    labels = cv2.resize(seeds[crop], small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    labels[0] = cv2.GC_BGD
    cv2.setRNGSeed(0)
    colours = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small, labels, (0, 0, 0, 0), *colours, 2, cv2.GC_INIT_WITH_MASK)
    mask = np.zeros_like(seeds)
    mask[crop] = cv2.resize((labels & 1) * np.uint8(255), size) > 127
    return mask


def _joined_to(mask: Mask, seeds: Array) -> Array:
    parts = cv2.connectedComponents(mask)[1]
    return binary_fill_holes((mask > 0) & np.isin(parts, parts[seeds]))
