"""The GAN's training faces, kept on disk so that there may be any number."""

from typing import IO

import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.face.dataset_builder import decode, encode


class FaceStore:
    def __init__(self, file: IO[bytes]) -> None:
        self.poses: list[Array] = []
        self._file = file
        self._starts = [0]

    def add(self, face: Image, pose: Array) -> None:
        self._file.seek(self._starts[-1])
        self._starts.append(self._starts[-1] + self._file.write(encode(face).tobytes()))
        self.poses.append(pose)

    def batch(self, picks: Array) -> tuple[Array, Array]:
        """Faces and their poses."""
        faces = []
        for pick in picks:
            self._file.seek(self._starts[pick])
            jpeg = self._file.read(self._starts[pick + 1] - self._starts[pick])
            faces.append(decode(np.frombuffer(jpeg, np.uint8)))
        return np.stack(faces), np.array([self.poses[pick] for pick in picks], np.float32)
