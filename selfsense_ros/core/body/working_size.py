"""The small size at which the body model sees every frame."""

import math

import cv2

from selfsense_ros.core.arrays import Image

WORKING_PIXELS = 160 * 120
SIDE_MULTIPLE = 8


def working_size(image_size: tuple[int, int]) -> tuple[int, int]:
    """Width and height with about the camera's aspect ratio, and sides that halve evenly."""
    width, height = image_size
    scale = math.sqrt(WORKING_PIXELS / (width * height)) / SIDE_MULTIPLE
    return (
        max(round(width * scale), 1) * SIDE_MULTIPLE,
        max(round(height * scale), 1) * SIDE_MULTIPLE,
    )


def shrink(image: Image, size: tuple[int, int]) -> Image:
    """Resize by halving, which OpenCV does several times faster than a general area average."""
    while image.shape[1] > 2 * size[0]:
        width = max(image.shape[1] // 2, 2 * size[0])
        height = max(image.shape[0] // 2, 2 * size[1])
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
