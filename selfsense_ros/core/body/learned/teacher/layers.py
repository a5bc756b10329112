"""Small operations on a layer for each key frame."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array

MOST_THREADS = 8


def resized(layers: Iterable[Any], size: tuple[int, ...]) -> Array:
    def resize(layer: Array) -> Array:
        method = cv2.INTER_AREA if layer.shape[1] > size[0] else cv2.INTER_LINEAR
        return cv2.resize(layer.astype(np.float32), size, interpolation=method)

    return np.array([resize(layer) for layer in layers])


def joined(chances: Array, anchors: Array, least_share: float) -> Array:
    """Without the islands of which no more than `least_share` is among the `anchors`."""
    chances = chances.copy()
    for chance, anchored in zip(chances, anchors, strict=True):
        body = chance > 0.5
        count, islands = cv2.connectedComponents(cv2.dilate(body.view(np.uint8), None))
        held = np.bincount(islands[anchored & body], minlength=count)
        loose = (held <= least_share * np.bincount(islands.ravel()))[islands] & (islands > 0)
        chance[loose] = chance[loose].clip(max=0.1)
    return chances


def in_parallel(
    report: Callable[[float], None], work: Callable[..., Any], *inputs: Any
) -> list[Any]:
    """A frame on each core, which is quicker than several cores on one frame."""
    results: list[Any] = []
    report(0.0)
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        for result in threads.map(work, *inputs):
            results.append(result)
            report(len(results) / len(inputs[0]))
    finally:
        threads.shutdown(cancel_futures=True)
    return results
