"""The small size at which the body model sees every frame."""

import math

import cv2

from selfsense_ros.core.arrays import Image

WORKING_PIXELS = 160 * 120
SIDE_MULTIPLE = 8
DETAIL = 2
"""The scene is remembered this many times as finely."""
KEY_FRAME_PIXELS = 640 * 480


def working_size(image_size: tuple[int, int]) -> tuple[int, int]:
    """Width and height with about the camera's aspect ratio, and sides that halve evenly."""
    width, height = image_size
    scale = math.sqrt(WORKING_PIXELS / (width * height)) / SIDE_MULTIPLE
    return (
        max(round(width * scale), 1) * SIDE_MULTIPLE,
        max(round(height * scale), 1) * SIDE_MULTIPLE,
    )


def key_frame_size(image_size: tuple[int, int]) -> tuple[int, int]:
    width, height = image_size
    scale = min(math.sqrt(KEY_FRAME_PIXELS / (width * height)), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def working_pictures(image: Image, size: tuple[int, int]) -> tuple[Image, Image]:
    """In `DETAIL`, and at the working `size`."""
    detailed = shrink(image, (DETAIL * size[0], DETAIL * size[1]))
    return detailed, shrink(detailed, size)


def shrink(image: Image, size: tuple[int, int]) -> Image:
    """Resize by halving, which OpenCV does several times faster than a general area average."""
    while image.shape[1] > 2 * size[0]:
        image = cv2.resize(image, (image.shape[1] // 2, max(image.shape[0] // 2, size[1])))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)
