"""Flat pictures behind what is rendered."""

from pathlib import Path

import cv2
import numpy as np

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.errors import SelfsenseError


def read_photograph(path: str, size: tuple[int, int]) -> Image:
    file = Path(path).expanduser()
    if not file.is_file() or (photograph := cv2.imread(str(file))) is None:
        raise SelfsenseError(f"{path} is not a picture that can be read: give a PNG or a JPEG.")
    return cv2.resize(photograph, size, interpolation=cv2.INTER_AREA)


def laid_over(front: Image, back: Image) -> Image:
    """Pure black, which no lit surface is, lets `back` through."""
    return cv2.copyTo(front, ~cv2.inRange(front, np.zeros(3), np.zeros(3)), back.copy())
