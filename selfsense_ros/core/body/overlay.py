"""Draws the masks and the paper's dots (its Figure 2) on a camera image."""

from collections.abc import Sequence

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.overlay import draw_objects
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.results import Cause

SELF_COLOUR = (255, 170, 40)
EXTERNAL_COLOUR = (40, 40, 255)
HELD_COLOUR = (60, 220, 60)
PRESENCE_COLOUR = (0, 150, 255)
DOT_COLOUR = (0, 230, 255)
TINT = 0.4
DOT_RADIUS = 0.36
"""As a share of a cell's shorter side."""
FAINTEST_DOT = 0.03


def draw_overlay(
    image: Image,
    cells: Array,
    masks: Sequence[Mask],
    objects: Objects,
    cause: Cause,
) -> Image:
    """`masks` are self, external, held and presence: blue, red, green and orange.

    A dot marks each of the `cells` in which motion is left over.
    """
    body, external, held, present = masks
    overlay = image.copy()
    _tint(overlay, body, SELF_COLOUR)
    _tint(overlay, held, HELD_COLOUR)
    _tint(overlay, cv2.subtract(present, external), PRESENCE_COLOUR)
    _tint(overlay, external, EXTERNAL_COLOUR)
    draw_dots(overlay, cells)
    draw_objects(overlay, objects)
    if cause:
        _label(overlay, cause)
    return overlay


def draw_dots(image: Image, cells: Array) -> None:
    """In place. A dot is as opaque as the share of its cell that moves."""
    rows, columns = np.nonzero(cells >= FAINTEST_DOT)
    if not len(rows):
        return
    height, width = image.shape[0] / cells.shape[0], image.shape[1] / cells.shape[1]
    radius = int(min(height, width) * DOT_RADIUS)
    offsets = np.arange(-radius, radius + 1)
    disc = (offsets[:, None] ** 2 + offsets**2 <= radius * (radius + 1)).astype(np.uint8)
    colour = np.full((*disc.shape, 3), DOT_COLOUR, np.uint8)
    for row, column, share in zip(
        rows.tolist(), columns.tolist(), cells[rows, columns].tolist(), strict=True
    ):
        top, left = int((row + 0.5) * height) - radius, int((column + 0.5) * width) - radius
        patch = image[top : top + len(disc), left : left + len(disc)]
        cv2.copyTo(cv2.addWeighted(patch, 1 - share, colour, share, 0), disc, patch)


def _label(image: Image, text: str) -> None:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, image.shape[0] / 480
    thickness, margin = max(round(1.5 * scale), 1), round(8 * scale)
    (width, height), _ = cv2.getTextSize(text, font, scale, thickness)
    image[: height + 2 * margin, : width + 2 * margin] = EXTERNAL_COLOUR
    corner, white = (margin, height + margin), (255, 255, 255)
    cv2.putText(image, text, corner, font, scale, white, thickness, cv2.LINE_AA)


def _tint(image: Image, mask: Mask, colour: tuple[int, int, int]) -> None:
    left, top, width, height = cv2.boundingRect(mask)
    if width:
        box = slice(top, top + height), slice(left, left + width)
        blend = np.column_stack([np.eye(3) * (1 - TINT), np.multiply(colour, TINT)])
        cv2.copyTo(cv2.transform(image[box], blend), mask[box], image[box])
