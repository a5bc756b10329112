"""Made-up pictures at the working size."""

import cv2
import numpy as np

SIZE = (160, 120)
SHAPE = SIZE[::-1]


def texture(seed, size=SIZE, grain=6):
    blotches = np.random.default_rng(seed).integers(
        60, 200, (size[1] // grain, size[0] // grain, 3)
    )
    return cv2.resize(blotches.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
