"""Which pixels of the learning frames are the body, with no ground truth.

A pixel is the body if the body's colours explain it better than the room does, lit or shaded.
Those colours come from pixels that no shadow could explain.
"""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.backdrop import Backdrop, runs
from selfsense_ros.core.body.learned.body_picture import expected_odds
from selfsense_ros.core.body.learned.palette import colour_bins, colour_density
from selfsense_ros.core.body.learned.pixels import above, brighten, difference, grow
from selfsense_ros.core.body.learned.shadows import Darkening, dark_link, penumbra, shadow_cores
from selfsense_ros.core.body.lesson import Lesson

SAMPLES = 300
SURE = 4.0
"""The most log-odds that one pixel's colour can give."""
MAP_SAY = ((-12, -5, 7), (-9, -1.2, 4.5))
"""The log-odds that the map adds, between points of its own. Far from the body it decides."""
FIRST_BIAS = 0.7
"""A colour can match the room's by chance, so the first labels lean towards the body."""
LOW_CONTRAST = 700
"""A squared colour distance below which an outline can't be placed by colour."""
SHADY = 0.015
"""Shadows are fully expected where they fell, clear of the body, in this share of frames."""
HOLE_SHARE = 0.1
TRAVEL = 0.9
"""A pose is elsewhere when the joints have moved by this many standard deviations."""


def label_body(lesson: Lesson, backdrop: Backdrop, rows: Array, expected: Array | None) -> Array:
    """uint8 (rows, height, width): how much of each pixel the body covers.

    `expected` is a first body map's coarse picture of every frame, once there is one.
    """
    elsewhere = _rows_elsewhere(lesson)
    palette, cores, shadiness = _survey(lesson, backdrop, elsewhere, expected)
    shifting = np.ptp(backdrop.places[:, :2, 2], axis=0).max() > 0.5
    labels = []
    for row in rows:
        picture, room = lesson.images[row], backdrop.behind(row)
        noise = backdrop.view(backdrop.noises[row], row)
        bodily = palette.take(colour_bins(brighten(picture, 1 / backdrop.gains[row])))
        shadows = backdrop.view(cores, row), backdrop.view(shadiness, row)
        odds, changed = _colour_odds(picture, room, noise, bodily, *shadows)
        for other in elsewhere[row]:
            odds[_unchanged(lesson, backdrop, row, other, noise) & changed] = -1.5 * SURE
        odds = cv2.GaussianBlur(odds, (5, 5), 0.7)
        if expected is None:
            if shifting:  # Thin lines are then the room's edges, imperfectly lined up.
                odds = grow(grow(odds, -1), 1)
            # Gaps where the body matches the room would be learned by the first map, and kept.
            odds = grow(grow(odds, 2), -2) + FIRST_BIAS
        else:
            odds += np.interp(expected_odds(expected[row], backdrop.size), *MAP_SAY)
        labels.append(body_share(picture, room, _without_holes(above(odds, 0))))
    return np.array(labels)


def _colour_odds(
    picture: Image, room: Image, noise: Array, bodily: Array, cores: Array, shadiness: Array
) -> tuple[Array, Array]:
    """Each pixel's log-odds of being the body, by colour alone; and where it is not the room's."""
    stray = difference(picture, room) / noise
    changed = stray > 2
    where = np.nonzero(changed)
    rival = np.exp(-0.7 * stray.clip(max=8) ** 2) / (15.7 * noise * noise * noise)
    darkening = Darkening.between(picture[where], room[where], noise[where])
    full, partial = darkening.densities(cores[where])
    # A partial shadow explains any grey, so it may only tip the balance.
    rival[where] += shadiness[where] * (full + np.minimum(partial, 1.5 * bodily[where]))
    # Where the room is known only roughly, matching it must still not speak for the body.
    odds = np.minimum(np.log(bodily / (rival + 1e-12)), stray * stray - 2.5)
    dimmed = np.zeros_like(changed)
    dimmed[where] = darkening.possible
    odds[penumbra(picture, room, dimmed, ~changed, noise)] = -SURE
    return odds.clip(-1.5 * SURE, SURE), changed


def _survey(
    lesson: Lesson, backdrop: Backdrop, elsewhere: list[list[int]], expected: Array | None
) -> tuple[Array, Array, Array]:
    """The density of the body's colours; and the depth and likelihood of its shadow, by place."""
    certain, pixels, ratios = [], [], []
    shape = backdrop.noise.shape
    for row in range(0, len(lesson.images), len(lesson.images) // SAMPLES + 1):
        picture = brighten(lesson.images[row], 1 / backdrop.gains[row])
        room, noise = (
            backdrop.view(backdrop.rooms[row], row),
            backdrop.view(backdrop.noises[row], row),
        )
        changed = difference(picture, room) > 3.5 * noise
        for other in elsewhere[row]:
            changed &= ~_unchanged(lesson, backdrop, row, other, noise)
        darkening = Darkening.between(picture[changed], room[changed], noise[changed])
        shaded = np.zeros_like(changed)
        shaded[changed] = darkening.possible
        solid = grow(grow((changed & ~shaded).view(np.uint8), -1), 1) > 0
        solid |= dark_link(solid, shaded)
        if expected is None:
            shaded &= grow(solid.view(np.uint8), 3) == 0
        else:
            odds = expected_odds(expected[row], backdrop.size)
            solid = (solid & (odds > -6)) | (odds > 1.5)
            shaded &= grow((odds > 0).view(np.uint8), 4) == 0
        certain.append(colour_bins(picture[solid]))
        lines, columns = np.nonzero(shaded)
        x, y, w = backdrop.places[row] @ [columns, lines, np.ones(len(lines))]
        pixels.append(np.ravel_multi_index(np.rint([y / w, x / w]).astype(int), shape, "clip"))
        ratios.append(darkening.ratio[shaded[changed]])
    fallen = np.concatenate(pixels)
    often = np.bincount(fallen, minlength=shape[0] * shape[1]).reshape(shape) / len(pixels)
    return (
        colour_density(np.concatenate(certain)).astype(np.float32),
        shadow_cores(shape, fallen, np.concatenate(ratios)),
        np.minimum(cv2.blur(often, (21, 21)) / SHADY, 1).astype(np.float32) ** 2,
    )


def _rows_elsewhere(lesson: Lesson) -> list[list[int]]:
    """For each row, the nearest rows of its run, either way, at which most joints had moved."""
    spread = lesson.poses.std(axis=0)
    active = spread > 0.3 * spread.max()
    standard = lesson.poses[:, active] / spread[active]
    found: list[list[int]] = []
    for run in runs(lesson):
        for row in run:
            near = run[np.abs(run - row) < 60]
            travel = np.sort(np.abs(standard[near] - standard[row]))[:, active.sum() // 3]
            away = near[travel > TRAVEL]
            found.append([*away[away < row][-1:], *away[away > row][:1]])
    return found


def _unchanged(lesson: Lesson, backdrop: Backdrop, row: int, other: int, noise: Array) -> Array:
    """Patches that look the same in both rows. Things left lying about do; the body does not."""
    then = backdrop.carried(lesson.images[other], other, row)
    changed = (difference(lesson.images[row], then) > 3 * noise).view(np.uint8)
    return grow(grow(changed, 4), -4) == 0


def _without_holes(mask: Mask) -> Mask:
    """Where the body matches the room by chance, as often in grey, it seems to have holes."""
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number, outline in enumerate(outlines):
        parent = family[0, number, 3]
        if parent >= 0 and cv2.contourArea(outline) < HOLE_SHARE * cv2.contourArea(
            outlines[parent]
        ):
            cv2.drawContours(mask, outlines, number, (255,), -1)
    return mask


def body_share(picture: Image, room: Image, mask: Mask) -> Array:
    """uint8: how much of each pixel the body covers, from a mask that is a little too large.

    A pixel on the outline differs from the room however little of it is covered, so its share
    comes from where its colour lies between the room's and that of the body just inside.
    """
    share = mask.copy()
    for _ in range(2):
        inside = grow(mask, -1)
        rim = np.nonzero(mask > inside)
        reach = cv2.boxFilter(inside // 255, cv2.CV_32F, (5, 5), normalize=False)[rim]
        body = cv2.boxFilter(cv2.copyTo(picture, inside), cv2.CV_32F, (5, 5), normalize=False)[rim]
        seen = picture[rim].astype(np.float32) - room[rim]
        full = body / reach.clip(1)[:, None] - room[rim]
        covered = (np.einsum("nc,nc->n", seen, full) + LOW_CONTRAST) / (
            np.einsum("nc,nc->n", full, full) + LOW_CONTRAST
        )
        share[rim] = 255 * np.where(reach > 0, covered.clip(0, 1), 0.7)
        mask = above(share, 127)
    return share
