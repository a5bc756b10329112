"""The still part that an arm stands on. It never moves, so it shows only by its place and outline.

An arm that is seen whole has a root, which it covers nearly always. The pedestal is a thing with
a closed outline that continues the arm past that root.
"""

import cv2
import numpy as np
from scipy.spatial import KDTree

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.backdrop import Backdrop
from selfsense_ros.core.body.learned.labels import body_share
from selfsense_ros.core.body.learned.pixels import above, grow

SAMPLES = 150
ROOTED = 0.6
"""The share of its frames in which a pixel of the root is covered, at least."""
RIM, CORE_SHARE = 0.3, 0.85
"""That share for the rim round a root, and the root's least radius as a share of the rim's."""
LEAST_ROOT_PX = 2.5
SPACE = np.array([(0, 0.7), (0.7, 0.85), (1.8, 2.5), (5.5, 2.5)])
SPACE = np.concatenate([SPACE, SPACE[::-1] * (1, -1)])
"""Where a pedestal may lie: along the arm and across it, in radii of the root."""
SURROUNDINGS_PX = 5
NOVEL_LEVELS, STRAY_PX = 14, 25
USUAL_SHARE = 0.8
OPEN_SHARE = 0.2
"""What runs on past this much of that space's border is furniture."""


def find_pedestal(backdrop: Backdrop, body: Array) -> Array | None:
    """uint8: how much of each pixel of the panorama it covers. `body` labels every frame."""
    rows = range(0, len(body), len(body) // SAMPLES + 1)
    covered, seen = (
        np.sum([backdrop.spread(layer(row), row, 0) for row in rows], 0, np.float32)
        for layer in (body.__getitem__, lambda _: np.full_like(body[0], 255))
    )
    often_seen = np.greater(seen, np.max(seen) / 4)
    return _pedestal(backdrop.room, covered / np.maximum(seen, 1), often_seen)


def _pedestal(room: Image, cover: Array, often_seen: Array) -> Array | None:
    outlines = cv2.findContours(above(cover, ROOTED), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not outlines:
        return None
    outline = cv2.convexHull(max(outlines, key=cv2.contourArea))
    root = cv2.drawContours(np.zeros(cover.shape, np.uint8), [outline], 0, (255,), -1)
    radius, start = cv2.distanceTransform(root, cv2.DIST_L2, 3).max(), _centre(root * cover**8)
    radius = max(radius, CORE_SHARE * _rim_distance(cover, start))
    away = start - _centre(cover * often_seen)
    # An arm that reaches in from the picture's edge has its pedestal outside.
    in_view = np.pad(often_seen[1:-1, 1:-1], 1)[grow(root, round(radius)) > 0].all()
    if not (in_view and LEAST_ROOT_PX < radius < np.hypot(*away)):
        return None
    along = away / np.hypot(*away) * radius
    across = along[::-1] * (-1, 1)
    corners = np.rint(start + SPACE @ np.array([along, across])).astype(np.int32)
    space = cv2.fillPoly(np.zeros_like(root), [corners], (255,))

    beside = space | grow(root, round(radius))
    unlike = grow(grow(_unlike_surroundings(room, space, beside), 1), -2)
    _, pieces = cv2.connectedComponents(grow(unlike, 1))
    thing = space * np.isin(pieces, pieces[(grow(root, 1) > 0) & (pieces > 0)])
    thing &= grow(grow(thing, -2), 3)
    border = space & ~grow(beside, -1)
    if cv2.countNonZero(thing & ~root) < radius**2 or cv2.mean(thing, border)[0] > 255 * OPEN_SHARE:
        return None
    behind = cv2.inpaint(room, grow(thing | root, 1), 2, cv2.INPAINT_TELEA)
    return body_share(room, behind, thing)


def _rim_distance(cover: Array, place: Array) -> float:
    """The room may have taken in the core of the root, of which only a rim is then labelled."""
    swept = grow(grow(above(cover, RIM), 2), -2)
    outlines = cv2.findContours(swept, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return max(cv2.pointPolygonTest(each, place.tolist(), True) for each in outlines)


def _unlike_surroundings(room: Image, space: Mask, beside: Mask) -> Mask:
    """By the colours that are hardly found round `space`, and then by their outline."""
    left, top, width, height = cv2.boundingRect(grow(space, SURROUNDINGS_PX))
    box = slice(top, top + height), slice(left, left + width)
    picture, within = room[box].copy(), beside[box] > 0
    rarity = KDTree(picture[~within]).query(picture, [STRAY_PX])[0][..., 0]
    novel = rarity > max(NOVEL_LEVELS, np.quantile(rarity[~within], USUAL_SHARE))
    found = np.zeros_like(space)
    if (novel & within).any():
        kinds = np.select(
            [grow((novel & within).view(np.uint8), -2) > 0, novel & within, within],
            [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
            cv2.GC_BGD,
        ).astype(np.uint8)
        cv2.setRNGSeed(0)
        cv2.grabCut(picture, kinds, (0, 0, 0, 0), *np.zeros((2, 1, 65)), 2, cv2.GC_INIT_WITH_MASK)
        found[box] = 255 * np.isin(kinds, (cv2.GC_FGD, cv2.GC_PR_FGD))
    return found


def _centre(weights: Array) -> Array:
    moments = cv2.moments(weights)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]
