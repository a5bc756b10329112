"""What lay behind the robot in each learning frame, and how the frames line up."""

from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.empty_room import (
    UNSEEN,
    clearest,
    nearness,
    settled_room,
)
from selfsense_ros.core.body.learned.flow import (
    corners,
    grey,
    inside,
    outline,
    project,
    shift_between,
    translation,
    warp,
)
from selfsense_ros.core.body.learned.pixels import (
    above,
    brighten,
    difference,
    edge_contrast,
    exposure_gain,
)
from selfsense_ros.core.body.lesson import Lesson

SAMPLES = 200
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
    low = reach.min(axis=0).clip(-MARGIN * width, 0).round()
    high = np.minimum(reach.max(axis=0) + 1, np.add(size, MARGIN * width)).clip(size)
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
    pictures = _laid_out(lesson, backdrop, rows)
    if len(camera.joints):
        backdrop.room[:] = clearest(pictures, busy, len(rows) // 5)
    else:  # Under sway, the clearest frames differ from place to place, and no frame would fit.
        backdrop.room[:] = np.median(pictures[::3], axis=0)
    _align(lesson, backdrop, rows, camera)
    backdrop.room[:], backdrop.noise[:] = settled_room(_laid_out(lesson, backdrop, rows), busy)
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
    steady = strays < 3 * backdrop.noise + edge_contrast(usual) / np.float32(2)
    return (
        np.where(steady[..., None], usual, backdrop.room),
        np.where(steady, np.maximum(strays / np.float32(1.5), backdrop.noise), backdrop.noise),
    )


def _moving_rows(lesson: Lesson, camera: Camera) -> Array:
    """Frames spread over the lesson in which stillness says something, as the joints moved."""
    steps = lesson.movements / lesson.poses.std(axis=0).clip(0.05)
    speed = np.linalg.norm(np.delete(steps, camera.joints, axis=1), axis=1)
    speed[lesson.intervals_s == 0] = -1
    rows = np.flatnonzero((speed >= np.quantile(speed, 0.3)) & (speed >= 0))
    return rows[np.linspace(0, len(rows) - 1, min(SAMPLES, len(rows))).astype(int)]


def _near_motion(lesson: Lesson, backdrop: Backdrop, row: int) -> Array:
    earlier = row - 1
    while row - earlier < 3 and lesson.intervals_s[earlier] > 0:
        earlier -= 1
    picture, before = lesson.images[row], backdrop.carried(lesson.images[earlier], earlier, row)
    change = difference(brighten(before, exposure_gain(before, picture)), picture)
    busy = nearness(above(change, 6 + 3 * np.median(change[::4, ::4])))
    return backdrop.spread(busy, row, UNSEEN)


def _laid_out(lesson: Lesson, backdrop: Backdrop, rows: Array) -> Array:
    return np.array(
        [
            backdrop.spread(brighten(lesson.images[row], 1 / backdrop.gains[row]), row)
            for row in rows
        ]
    )


def _align(lesson: Lesson, backdrop: Backdrop, rows: Array, camera: Camera) -> None:
    """Correct the rows' places for sway and parallax, and measure their exposure."""
    room = grey(backdrop.room)
    landmarks = corners(room, None, 48 * room.size // lesson.images[0, ..., 0].size)
    lens, key = camera.lens(), None
    for row in rows:
        picture = grey(lesson.images[row])
        points = inside(project(np.linalg.inv(backdrop.places[row]), landmarks), backdrop.size)
        # Frames that line up with each other must stay so, however badly the room fits them.
        if key is not None and _shift(grey(lesson.images[key]), picture, points, lens) is None:
            backdrop.places[row] = backdrop.places[key]
        else:
            if (shift := _shift(backdrop.view(room, row), picture, points, lens)) is not None:
                backdrop.places[row] = backdrop.places[row] @ np.linalg.inv(shift)
            key = None if len(camera.joints) else row
        backdrop.gains[row] = exposure_gain(backdrop.view(room, row), picture)


def _shift(source: Array, target: Array, points: Array, lens: Array) -> Array | None:
    return shift_between(brighten(source, exposure_gain(source, target)), target, points, lens)
