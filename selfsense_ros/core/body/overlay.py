"""Draws the masks and the paper's dots (its Figure 2) on a camera image."""

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.objects.overlay import draw_objects
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.core.body.results import Residual

SELF_COLOUR = (255, 170, 40)
EXTERNAL_COLOUR = (40, 40, 255)
DOT_COLOUR = (0, 230, 255)
TINT = 0.4
DOT_RADIUS = 0.36
"""As a share of a cell's shorter side."""
FAINTEST_DOT = 0.03


def draw_overlay(
    image: Image,
    residual: Residual,
    self_mask: Mask,
    external_mask: Mask,
    objects: Objects | None = None,
) -> Image:
    """The body tinted blue, other moving things red, and a dot where motion is left over."""
    overlay = image.copy()
    _tint(overlay, self_mask, SELF_COLOUR)
    _tint(overlay, external_mask, EXTERNAL_COLOUR)
    draw_dots(overlay, residual.cells)
    if objects is not None:
        draw_objects(overlay, objects)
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


def _tint(image: Image, mask: Mask, colour: tuple[int, int, int]) -> None:
    left, top, width, height = cv2.boundingRect(mask)
    if width:
        box = slice(top, top + height), slice(left, left + width)
        blend = np.column_stack([np.eye(3) * (1 - TINT), np.multiply(colour, TINT)])
        cv2.copyTo(cv2.transform(image[box], blend), mask[box], image[box])
