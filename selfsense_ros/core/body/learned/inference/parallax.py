"""How near each part of the scene is, from how it slips against the rest as the head turns.

A camera that sits ahead of its neck travels as it turns. A near thing then moves through the
picture a little farther than the turn alone would take it, by a share that is its `nearness`.
Each candidate share is tried on two frames a short turn apart, and the mismatches add up.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.flow import MESH, mesh_nodes, project, translation, warp
from selfsense_ros.core.body.learned.pixels import (
    brighten,
    difference,
    dilate,
    erode,
    exposure_gain,
)

NEARNESSES = np.array([-0.04, -0.02, 0, 0.02, 0.04, 0.06, 0.09, 0.13, 0.18], np.float32)
"""Against the bulk of the scene, by which the camera's turn was measured."""
BASELINE_PX = 12
MISMATCH_LEVELS = 60
KEPT = 0.85
"""Of a place's earlier mismatches at each new sight of it, since things are moved."""
DOUBT = 0.3
PRIOR = 8 * np.abs(NEARNESSES)


@dataclass(frozen=True, slots=True)
class _Sighting:
    picture: Image
    clear: Mask
    place: Array
    turn: Array


class Parallax:
    """A `place` takes a frame's pixels to the panorama's, and a `turn` is how far the joints have
    moved the picture's centre from the reference view."""

    def __init__(self, panorama_size: tuple[int, int]) -> None:
        shape = panorama_size[1] // MESH + 1, panorama_size[0] // MESH + 1
        self._mismatches = np.zeros((*shape, len(NEARNESSES)), np.float32)
        self._nearness = np.zeros(shape, np.float32)
        self._last: _Sighting | None = None

    def to_panorama(self, place: Array, turn: Array, size: tuple[int, int]) -> Array:
        """The mesh that takes a frame to the panorama."""
        far = project(place, mesh_nodes(size))
        return far + self._slip(far + self._slip(far, turn), turn)

    def to_frame(self, place: Array, turn: Array, corner: Array, size: tuple[int, int]) -> Array:
        """The mesh that takes a window of the panorama to a frame."""
        nodes = mesh_nodes(size) + corner.astype(np.float32)
        return project(np.linalg.inv(place), nodes - self._slip(nodes, turn))

    def see(self, picture: Image, clear: Mask, place: Array, turn: Array) -> None:
        """`clear` is where the picture shows things that keep still."""
        now, last = _Sighting(picture, clear, place, turn), self._last
        if last is None or np.hypot(*(turn - last.turn)) >= BASELINE_PX:
            self._last = now
            if last is not None:
                self._compare(now, last)

    def _compare(self, now: _Sighting, last: _Sighting) -> None:
        size = now.clear.shape[1], now.clear.shape[0]
        back, cells = np.linalg.solve(last.place, now.place), (size[0] // MESH, size[1] // MESH)
        clear = erode(now.clear & warp(last.clear, back, size, 0), 2)
        gain = exposure_gain(warp(last.picture, back, size), now.picture, clear)
        earlier = brighten(last.picture, gain)

        def mismatch(nearness: float) -> Array:
            slipped = warp(earlier, back @ translation(*nearness * (now.turn - last.turn)), size)
            levels = np.minimum(difference(slipped, now.picture) & clear, MISMATCH_LEVELS)
            return cv2.resize(levels.astype(np.float32), cells, interpolation=cv2.INTER_AREA)

        found = np.dstack([mismatch(each) for each in NEARNESSES])
        nodes = self.to_panorama(now.place, now.turn, size)[1:-1, 1:-1]
        places = np.rint(_in_cells(nodes)).astype(int)
        seen = (places >= 0).all(axis=2) & (places < self._nearness.shape[::-1]).all(axis=2)
        seen &= cv2.resize(clear, cells, interpolation=cv2.INTER_AREA) > 127
        columns, lines = places[seen].T
        self._mismatches[lines, columns] = KEPT * self._mismatches[lines, columns] + found[seen]
        costs = cv2.GaussianBlur(self._mismatches, (5, 5), 0.7) + PRIOR
        weights = np.exp((costs.min(axis=2, keepdims=True) - costs) / DOUBT)
        # A near thing keeps its whole outline, and the wall beside it takes the strain.
        self._nearness = dilate(weights @ NEARNESSES / weights.sum(axis=2), 1)

    def _slip(self, places: Array, turn: Array) -> Array:
        nearness = cv2.remap(self._nearness, _in_cells(places), None, cv2.INTER_LINEAR)
        return cv2.merge([nearness * float(each) for each in turn])


def _in_cells(places: Array) -> Array:
    return (places + 0.5) / MESH - 0.5
