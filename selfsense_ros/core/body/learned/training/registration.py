"""How the learning frames line up with each other, in place and in exposure."""

from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.camera import Camera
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
from selfsense_ros.core.body.learned.pixels import brighten, exposure_gain, masked_median

SAMPLES = 40
MARGIN = 0.75
"""The most that the panorama extends past each side of the reference view, in its widths."""


@dataclass(frozen=True)
class Registration:
    """The frames' places on a panorama, which is the size of one frame for a still camera."""

    places: Array
    """(n, 3, 3): takes each frame's pixels to the panorama's."""
    gains: Array
    """(n,): each frame's exposure against the panorama's."""
    size: tuple[int, int]
    extent: tuple[int, int]
    """Width and height of a frame, and of the panorama."""
    corner: Array
    """Where the panorama starts, in the reference view."""

    def view(
        self, layer: Array, row: int, crop: Array = np.eye(3), size: tuple[int, int] | None = None
    ) -> Array:
        """A layer of the panorama as one frame saw it, or a `crop` of that frame."""
        return warp(layer, self.places[row] @ crop, size or self.size)

    def spread(self, layer: Array, row: int, outside: float | None = None) -> Array:
        """A layer of one frame, laid on the panorama."""
        return warp(layer, np.linalg.inv(self.places[row]), self.extent, outside)

    def carried(self, picture: Image, source: int, row: int) -> Image:
        """The picture of the frame `source`, in the view and exposure of the frame `row`."""
        back = np.linalg.solve(self.places[source], self.places[row])
        return brighten(warp(picture, back, self.size), self.gains[row] / self.gains[source])

    def laid_out(self, images: Array, rows: Array) -> tuple[Array, Array]:
        """Those rows' pictures on the panorama, at its exposure; and where each lies."""
        whole = np.full(self.size[::-1], 255, np.uint8)
        return (
            np.array(
                [self.spread(brighten(images[row], 1 / self.gains[row]), row) for row in rows]
            ),
            np.array([self.spread(whole, row, 0) == 255 for row in rows]),
        )


def register(frames: PairedFrames, camera: Camera) -> Registration:
    count, height, width = frames.images.shape[:3]
    size = width, height
    views = np.array([camera.homography(camera.rotation(pose)) for pose in frames.poses])
    reach = np.concatenate([outline(view, size) for view in views[::5]]).round()
    low = reach.min(axis=0).clip(-MARGIN * width, 0).round()
    high = np.minimum(reach.max(axis=0) + 1, np.add(size, MARGIN * width)).clip(size)
    columns, lines = (high - low).astype(int).tolist()
    registration = Registration(
        translation(*-low) @ views, np.ones(count), size, (columns, lines), low.astype(int)
    )
    sample = np.arange(0, count, count // SAMPLES + 1)
    for rows in sample, np.arange(count):
        panorama = masked_median(*registration.laid_out(frames.images, sample))
        _align(frames, registration, grey(panorama), rows, camera)
    return registration


def _align(
    frames: PairedFrames, registration: Registration, panorama: Array, rows: Array, camera: Camera
) -> None:
    """Correct the rows' places for sway and parallax, and measure their exposure."""
    landmarks = corners(panorama, None, 48 * panorama.size // frames.images[0, ..., 0].size)
    places, lens, key = registration.places, camera.lens(), None
    for row in rows:
        picture = grey(frames.images[row])
        points = inside(project(np.linalg.inv(places[row]), landmarks), registration.size)
        # Frames that line up with each other must stay so, however badly the panorama fits them.
        if key is not None and _shift(grey(frames.images[key]), picture, points, lens) is None:
            places[row] = places[key]
        else:
            shift = _shift(registration.view(panorama, row), picture, points, lens)
            if shift is not None:
                places[row] = places[row] @ np.linalg.inv(shift)
            key = None if len(camera.joints) else row
        registration.gains[row] = exposure_gain(registration.view(panorama, row), picture)


def _shift(source: Array, target: Array, points: Array, lens: Array) -> Array | None:
    return shift_between(brighten(source, exposure_gain(source, target)), target, points, lens)
