"""What a shadow does to a colour: it darkens all three channels by about the same ratio."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import grey
from selfsense_ros.core.body.learned.pixels import above, difference, grow

DARKEST = 0.25
RATIO_BINS = 40
CORE_WIDTH = 0.025
GENTLE_LEVELS = 4
TINT_LEVELS = 12
OPEN_ROOM_PIXELS = 200
LEAST_PIECE_PX, DETOUR_PX, JOINED_SHARE = 20, 2, 0.6


@dataclass(frozen=True)
class Darkening:
    """Colours compared with the room's at the same pixels."""

    ratio: Array
    tint: Array
    """Squared distance from the room's colour at that ratio, in `spread`s."""
    spread: Array
    """How far a real shadow's tint strays, in levels."""
    brightness: Array
    """The length of the room's colour."""

    @classmethod
    def between(cls, colours: Array, room: Array, noise: Array) -> "Darkening":
        colours, room = colours.astype(np.float32), room.astype(np.float32) + 0.5
        power = np.einsum("nc,nc->n", room, room)
        ratio = np.einsum("nc,nc->n", colours, room) / power
        off = colours - ratio[:, None] * room
        brightness = np.sqrt(power)
        spread = noise + 0.02 * np.abs(1 - ratio) * brightness
        return cls(ratio, np.einsum("nc,nc->n", off, off) / spread**2, spread, brightness)

    @property
    def possible(self) -> Array:
        return (self.tint < 9) & (self.ratio > DARKEST) & (self.ratio < 1)

    def densities(self, core: Array) -> tuple[Array, Array]:
        """Per cubic level, of a full shadow with the ratio `core`, and of one of any depth."""
        width = CORE_WIDTH + self.spread / self.brightness / 2
        full = np.exp(-0.5 * ((self.ratio - core) / width) ** 2) / (2.5 * width)
        partial = 0.2 * ((self.ratio > DARKEST) & (self.ratio < 1))
        across = np.exp(-0.5 * self.tint.clip(max=50)) / (6.3 * self.spread**2)
        return full * across / self.brightness, partial * across / self.brightness


def shadow_cores(shape: tuple[int, int], pixels: Array, ratios: Array) -> Array:
    """For each pixel, the one ratio at which it is darkened again and again; 0 if there is none.

    A body's shading changes as it turns. Its shadow on one surface always has the same depth.
    """
    slots = pixels * RATIO_BINS + (ratios * RATIO_BINS).astype(int)
    counts = np.bincount(slots, minlength=shape[0] * shape[1] * RATIO_BINS).astype(np.float32)
    counts = cv2.blur(counts.reshape(*shape, RATIO_BINS), (3, 3)).reshape(-1, RATIO_BINS)
    peak, around = cv2.blur(counts, (3, 1)), cv2.blur(counts, (11, 1))
    sharp = (peak > 2.2 * around + 0.1) & (np.arange(RATIO_BINS) < 0.88 * RATIO_BINS)
    best = (peak * sharp).argmax(axis=1)
    return (
        np.where(sharp.any(axis=1), (best + 0.5) / RATIO_BINS, 0).reshape(shape).astype(np.float32)
    )


def penumbra(picture: Image, room: Image, dimmed: Array, plain: Array, noise: Array) -> Array:
    """The `dimmed` pixels that fade into the `plain` room. A body has an outline instead."""
    change = cv2.blur(cv2.subtract(grey(room), grey(picture), dtype=cv2.CV_32F), (2, 2))
    gentle = grow(change, 1) - grow(change, -1) < GENTLE_LEVELS + noise
    count, pieces = cv2.connectedComponents((gentle & (dimmed | plain)).view(np.uint8), None, 4)
    open_room = np.bincount(pieces[plain], minlength=count) > OPEN_ROOM_PIXELS
    open_room[0] = False
    return open_room.take(pieces) & dimmed


def dark_link(solid: Array, dimmed: Array) -> Array:
    """The `dimmed` pixels that join the two largest `solid` pieces: a body hangs together."""
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(solid.view(np.uint8))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    largest = np.argsort(areas)[-2:]
    if len(largest) < 2 or areas[largest[0]] < LEAST_PIECE_PX:
        return np.zeros_like(solid)
    first, second = (
        cv2.distanceTransform((pieces != piece + 1).view(np.uint8), cv2.DIST_L2, 3)
        for piece in largest
    )
    way_px = first + second
    between = (way_px < way_px.min() + DETOUR_PX) & ~solid
    link = between & dimmed
    return link if link.sum() > JOINED_SHARE * between.sum() else np.zeros_like(solid)


def shaded(picture: Image, room: Image) -> Mask:
    """Where `picture` could be `room` in shadow: a quick test, for every frame."""
    percent = cv2.divide(grey(picture), grey(room), scale=100)
    dimmed = cv2.multiply(room, cv2.cvtColor(percent, cv2.COLOR_GRAY2BGR), scale=0.01)
    return cv2.inRange(percent, 100 * DARKEST, 92) & ~above(
        difference(picture, dimmed), TINT_LEVELS
    )
