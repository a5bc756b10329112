"""Which pixels have followed each of two groups of joints, and what they say of a new gesture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.babbling.gestures import CHOICES
from selfsense_ros.core.mirror.body.gestures import Gesture

FOLLOWS, NEAR_BEST, RELATED = 0.7, 0.1, 0.5
"""A pixel's score is how often it changed with a group, less how often it did without."""
LEAST_PIXELS = 40
GAP = 0.04
"""Patches nearer than this share of the picture's width are one limb."""
QUIET, MOVING, MISREADING = 0.15, 0.6, 0.02
"""Shares of a group's pixels that change when it rests, and when it moves."""


@dataclass(frozen=True)
class Following:
    groups: Array
    """(2, joints), boolean."""
    scores: Array
    """(2, height, width), and zero for a limb that reaches in from the picture's edge."""
    pixels: Array
    """The best of each group, boolean."""
    at_edge: bool
    """Something follows at the edge, as the robot's own arm does when it is seen directly."""

    def choice(self, gesture: Gesture) -> int | None:
        """Its index in `CHOICES`, if it is one of them."""
        matches = np.flatnonzero((_moved(self.groups, gesture) == CHOICES).all(axis=1))
        return int(matches[0]) if len(matches) else None

    def likelihoods(self, changed: Array) -> Array:
        """Of each choice. This sees no joints."""
        likelihoods = np.ones(len(CHOICES))
        for pixels, moves in zip(self.pixels, CHOICES.T, strict=True):
            if pixels.any():
                moved = np.interp(
                    changed[pixels].mean(), (QUIET, MOVING), (MISREADING, 1 - MISREADING)
                )
                likelihoods *= np.where(moves, moved, 1 - moved)
        return likelihoods


def find_following(gestures: Sequence[Gesture]) -> Following | None:
    """None until two groups of joints have each moved without the other."""
    counts = Counter(tuple(gesture.joints) for gesture in gestures)
    pairs = [pair for pair in combinations(sorted(counts), 2) if not np.all(pair, axis=0).any()]
    if not pairs:
        return None
    groups = np.array(max(pairs, key=lambda pair: counts[pair[0]] * counts[pair[1]]))
    moved = np.array([_moved(groups, gesture) for gesture in gestures]).T
    weights = moved / moved.sum(axis=1)[:, None] - ~moved / (~moved).sum(axis=1)[:, None]
    changes = np.stack([gesture.changed for gesture in gestures]).astype(np.float32)
    scores = np.tensordot(weights.astype(np.float32), changes, 1)
    at_edge = False
    for score in scores:
        cut_off = (score >= RELATED) & ~clear_of_edge(score >= RELATED)
        at_edge |= int((score[cut_off] >= FOLLOWS).sum()) >= LEAST_PIXELS
        score[cut_off] = 0
    best = np.partition(scores.reshape(2, -1), -LEAST_PIXELS)[:, -LEAST_PIXELS, None, None]
    return Following(groups, scores, (scores >= best - NEAR_BEST) & (best >= FOLLOWS), at_edge)


def clear_of_edge(mask: Array) -> Array:
    """Without the limbs that reach the picture's edge."""
    labels = label_limbs(mask)
    edge = np.zeros(labels.max() + 1, bool)
    edge[np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]] = True
    return mask & ~edge[labels]


def label_limbs(mask: Array) -> Array:
    side = round(GAP * mask.shape[1]) | 1
    return cv2.connectedComponents(
        cv2.dilate(mask.astype(np.uint8), np.ones((side, side), np.uint8))
    )[1]


def _moved(groups: Array, gesture: Gesture) -> Array:
    return 2 * (groups & gesture.joints).sum(axis=1) > groups.sum(axis=1)
