"""The room without the robot, recovered from frames that all have the robot in them.

A median over time takes in the robot wherever it dwells. So each pixel is taken from the few
frames in which the robot was farthest from it: first judged by motion, then by what differs
from the room found so far, which works its way in from where the room is certain.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.flow import (
    corners,
    grey,
    outline,
    project,
    shift_between,
    translation,
    warp,
)
from selfsense_ros.core.body.learned.palette import colour_bins, colour_density
from selfsense_ros.core.body.learned.pixels import above, brighten, difference, exposure_gain, grow
from selfsense_ros.core.body.lesson import Lesson

SAMPLES = 200
CLEAREST = 7
ROUNDS = 3
COLOUR_WEIGHT = 0.6
UNSEEN = 1e6
MARGIN = 0.75
"""The most that the panorama extends past each side of the reference view, in its widths."""


@dataclass(frozen=True)
class Backdrop:
    room: Image
    """A panorama; the size of one frame for a still camera."""
    noise: Array
    """float32: how far each of its pixels strays while nothing covers it."""
    places: Array
    """(n, 3, 3): takes each frame's pixels to the panorama's."""
    gains: Array
    """(n,): each frame's exposure against the panorama's."""
    size: tuple[int, int]
    corner: Array
    """Where the panorama starts, in the reference view."""
    rooms: list[Image]
    noises: list[Array]
    """Each frame's own panorama, as things may be moved between one run and the next."""

    def view(self, layer: Array, row: int) -> Array:
        """A layer of the panorama as one frame saw it."""
        return warp(layer, self.places[row], self.size)

    def behind(self, row: int) -> Image:
        return brighten(self.view(self.rooms[row], row), self.gains[row])

    def carried(self, picture: Image, source: int, row: int) -> Image:
        """The picture of the frame `source`, in the view and exposure of the frame `row`."""
        back = np.linalg.solve(self.places[source], self.places[row])
        return brighten(warp(picture, back, self.size), self.gains[row] / self.gains[source])

    def spread(self, layer: Array, row: int, outside: float | None = None) -> Array:
        """A layer of one frame, laid on the panorama."""
        return warp(layer, np.linalg.inv(self.places[row]), self.room.shape[1::-1], outside)


def find_backdrop(lesson: Lesson, camera: Camera) -> Backdrop:
    count, height, width = lesson.images.shape[:3]
    size = width, height
    views = np.array([camera.homography(camera.rotation(pose)) for pose in lesson.poses])
    reach = np.concatenate([outline(view, size) for view in views[::5]]).round()
    low = reach.min(axis=0).clip(-MARGIN * width, 0)
    high = np.minimum(reach.max(axis=0) + 1, np.add(size, MARGIN * width))
    columns, lines = (high - low).astype(int)
    backdrop = Backdrop(
        np.zeros((lines, columns, 3), np.uint8),
        np.zeros((lines, columns), np.float32),
        translation(*-low) @ views,
        np.ones(count),
        size,
        low.astype(int),
        [],
        [],
    )
    rows = _moving_rows(lesson, camera)
    busy = np.array([_near_motion(lesson, backdrop, row) for row in rows])
    backdrop.room[:] = _clearest(_laid_out(lesson, backdrop, rows), busy, len(rows) // 5)
    _align(lesson, backdrop, rows, camera)
    backdrop.room[:], backdrop.noise[:] = _settle(_laid_out(lesson, backdrop, rows), busy)
    _align(lesson, backdrop, np.arange(count), camera)
    for run in runs(lesson):
        room, noise = _room_during(lesson, backdrop, run)
        backdrop.rooms.extend([room] * len(run))
        backdrop.noises.extend([noise] * len(run))
    return backdrop


def runs(lesson: Lesson) -> list[Array]:
    """The rows of each stretch of consecutive frames."""
    return np.split(np.arange(len(lesson.poses)), np.flatnonzero(lesson.intervals_s == 0)[1:])


def _room_during(lesson: Lesson, backdrop: Backdrop, run: Array) -> tuple[Image, Array]:
    """The room, with whatever lay still through nearly all of one run while the robot moved."""
    spread = lesson.poses.std(axis=0)
    travel = lesson.poses[run].std(axis=0) / spread.clip(0.3 * spread.max())
    if len(run) < 20 or len(run) > len(lesson.poses) / 2 or np.quantile(travel, 0.75) < 0.3:
        return backdrop.room, backdrop.noise
    pictures = _laid_out(lesson, backdrop, run[np.linspace(0, len(run) - 1, 15).astype(int)])
    usual = np.sort(pictures, axis=0)[len(pictures) // 2]
    strays = np.sort([difference(each, usual) for each in pictures], axis=0)[-3]
    steady = strays < 3 * backdrop.noise + _edges(usual) / 2
    return (
        np.where(steady[..., None], usual, backdrop.room),
        np.where(steady, np.maximum(strays / np.float32(1.5), backdrop.noise), backdrop.noise),
    )


def _edges(image: Image) -> Array:
    return difference(grow(image, 1), grow(image, -1)).astype(np.float32)


def _settle(pictures: Array, busy: Array) -> tuple[Image, Array]:
    """The room and its noise, from aligned pictures and how near each pixel was to motion."""
    seen = busy < UNSEEN / 2
    room = _clearest(pictures, busy, len(pictures) // 5)
    strays = np.array([difference(picture, room) for picture in pictures])
    level = 5 + 3 * np.median(strays[::8][seen[::8]])
    tolerance = level + _edges(room) / 4
    covered = seen & (strays > tolerance)
    certain = covered.sum(axis=0) < 0.3 * seen.sum(axis=0)
    bins = colour_bins(pictures)
    body = colour_density(bins[covered & certain & (busy > 0.1)])
    rest = colour_density(bins[::4][(seen & ~covered & certain)[::4]])
    bodily = COLOUR_WEIGHT * (body / (body + rest)).astype(np.float32)
    fixed = 0.3 * busy + np.array([cv2.blur(bodily.take(each), (3, 3)) for each in bins])
    in_view = np.array([_near(each * np.uint8(255)).clip(0.1) for each in seen])
    for _ in range(ROUNDS):
        cover = np.array([_near(each * np.uint8(255)) for each in covered]) / in_view
        room = _clearest(pictures, fixed + cover, CLEAREST)
        strays = np.array([difference(picture, room) for picture in pictures])
        covered = seen & (strays > tolerance)

    alike = seen & (strays < level)
    votes = alike.sum(axis=0).clip(1)
    mean = (pictures * alike[..., None]).sum(axis=0, dtype=np.float32) / votes[..., None]
    room = np.where(alike.any(axis=0)[..., None], mean + 0.5, room).astype(np.uint8)
    return room, _noise(room, strays[::4], (seen & (busy < 0.1))[::4])


def _noise(room: Image, strays: Array, quiet: Array) -> Array:
    """The sensor's noise, and more along edges by as much as the frames fail to line up."""
    edges = _edges(room)
    flat, sharp = (quiet & (edges <= np.median(edges))), (quiet & (edges > np.quantile(edges, 0.9)))
    if not flat.any() or not sharp.any():
        return np.full_like(edges, 2)
    floor = max(np.quantile(strays[flat], 0.75), 2) / 1.3
    excess = np.quantile(((strays / 1.3 - floor) / edges.clip(1))[sharp], 0.75)
    return floor + max(excess, 0.02) * edges


def _moving_rows(lesson: Lesson, camera: Camera) -> Array:
    """Frames spread over the lesson in which stillness says something, as the joints moved."""
    steps = lesson.movements / lesson.poses.std(axis=0).clip(0.05)
    speed = np.linalg.norm(np.delete(steps, camera.joints, axis=1), axis=1)
    speed[lesson.intervals_s == 0] = -1
    rows = np.flatnonzero((speed >= np.quantile(speed, 0.3)) & (speed >= 0))
    return rows[np.linspace(0, len(rows) - 1, min(SAMPLES, len(rows))).astype(int)]


def _near(mask: Array) -> Array:
    """float32: how much of `mask` lies round each pixel, what is nearer counting for more."""
    share = mask.astype(np.float32) / 255
    return cv2.blur(0.6 * cv2.blur(share, (13, 13)) + 0.4 * cv2.blur(share, (51, 51)), (11, 11))


def _near_motion(lesson: Lesson, backdrop: Backdrop, row: int) -> Array:
    earlier = row - 1
    while row - earlier < 3 and lesson.intervals_s[earlier] > 0:
        earlier -= 1
    picture, before = lesson.images[row], backdrop.carried(lesson.images[earlier], earlier, row)
    change = difference(brighten(before, exposure_gain(before, picture)), picture)
    busy = _near(above(change, 6 + 3 * np.median(change[::4, ::4])))
    return backdrop.spread(busy, row, UNSEEN)


def _laid_out(lesson: Lesson, backdrop: Backdrop, rows: Array) -> Array:
    return np.array(
        [
            backdrop.spread(brighten(lesson.images[row], 1 / backdrop.gains[row]), row)
            for row in rows
        ]
    )


def _clearest(pictures: Array, scores: Array, count: int) -> Image:
    """Each pixel's median over the `count` pictures that score lowest there."""
    scores = np.ascontiguousarray(scores.transpose(1, 2, 0))
    count = max(min(count, len(pictures) - 1), 1)
    best = np.argpartition(scores, count, axis=2)[..., :count]
    lowest = np.take_along_axis(scores, best, 2)
    best = np.where(
        lowest < lowest.min(axis=2, keepdims=True) + 0.3, best, scores.argmin(axis=2)[..., None]
    )
    lines, columns = np.indices(scores.shape[:2], sparse=True)
    return np.sort(pictures[best.transpose(2, 0, 1), lines, columns], axis=0)[count // 2]


def _align(lesson: Lesson, backdrop: Backdrop, rows: Array, camera: Camera) -> None:
    """Correct the rows' places for sway and parallax, and measure their exposure."""
    room = grey(backdrop.room)
    landmarks = corners(room, None, 48 * room.size // lesson.images[0, ..., 0].size)
    key = None
    for row in rows:
        picture = grey(lesson.images[row])
        points = project(np.linalg.inv(backdrop.places[row]), landmarks)
        points = points[((points > 3) & (points < np.subtract(backdrop.size, 4))).all(axis=1)]
        # Frames that line up with each other must stay so, however badly the room fits them.
        if key is not None and _shift(grey(lesson.images[key]), picture, points) is None:
            backdrop.places[row] = backdrop.places[key]
        else:
            if (shift := _shift(backdrop.view(room, row), picture, points)) is not None:
                backdrop.places[row] = backdrop.places[row] @ np.linalg.inv(shift)
            key = None if len(camera.joints) else row
        backdrop.gains[row] = exposure_gain(backdrop.view(room, row), picture)


def _shift(source: Array, target: Array, points: Array) -> Array | None:
    return shift_between(brighten(source, exposure_gain(source, target)), target, points)
