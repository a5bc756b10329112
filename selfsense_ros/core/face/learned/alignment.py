"""Fits the imagined face to a picture, in place and pose at once: an active appearance model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.face.learned.appearance import AppearanceModel
from selfsense_ros.core.face.learned.search import FaceSearch, detail
from selfsense_ros.core.mirror.pictures import Place, cut

SIDE, REACH = 48, 9
EXAMPLES = 24
STEPS, STRIDE = 3, 1.3
POSE_STEP = 0.25
SHAPE_DAMPING, POSE_DAMPING = np.array([300.0, 300, 30] * 2), 4.0
ROUNDNESS = 300.0
"""How strongly the shape is drawn towards a mere roll and change of size."""
SIZE, STRETCH, SHEAR, ROLL = np.array(
    [[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1], [1, 0]]]
)
RESTARTS = [0.25 * SIZE, -0.2 * SIZE] + [
    0.1 * SIZE + sign * change
    for change in (0.13 * STRETCH, 0.13 * SHEAR, 0.35 * ROLL)
    for sign in (1, -1)
]
GRID = np.dstack([*np.meshgrid(*[(np.arange(SIDE) + 0.5) / SIDE - 0.5] * 2), np.ones((SIDE,) * 2)])


@dataclass(frozen=True)
class FaceFit:
    place: Place
    flipped: bool
    """It looks more like the twin than like the mirror image."""
    pose: Array
    match: float = 0.0
    """The correlation with the face imagined there."""


class FaceAligner:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._imagine, self._share = AppearanceModel(arrays, SIDE), float(arrays["shares"][0])
        self._poses = arrays["poses"][:EXAMPLES]
        faces = np.stack([self._imagine(pose) for pose in self._poses])
        self.search = FaceSearch(faces, self._share)
        examples = [detail(face[..., :3], REACH) * (face[..., 3:] >> 7) for face in faces]
        examples = [each / (np.linalg.norm(each) + 1e-6) for each in examples]
        self._examples = np.reshape([examples, np.flip(examples, 2)], (2 * len(faces), -1))

    def fit(self, image: Image, place: Place, rounds: int) -> FaceFit:
        """Starting from the learned face that looks most like what is near `place`."""
        wide = detail(cut(image, place.scaled(1.25), (SIDE * 5 // 4,) * 2), REACH)
        shifts = [(x, y) for x in range(0, SIDE // 4 + 1, 2) for y in range(0, SIDE // 4 + 1, 2)]
        crops = np.stack([wide[y : y + SIDE, x : x + SIDE].ravel() for x, y in shifts])
        scores = crops @ self._examples.T
        shift, example = np.unravel_index(scores.argmax(), scores.shape)
        flipped, number = divmod(int(example), len(self._poses))
        place = place.warped(np.c_[np.zeros((2, 2)), np.divide(shifts[shift], SIDE) - 1 / 8])
        return self.refine(image, FaceFit(place, bool(flipped), self._poses[number]), rounds)

    def restart(self, image: Image, fit: FaceFit) -> FaceFit:
        """From other sizes, slants and rolls, since a slanted face has false minima."""
        places = (fit.place.warped(np.c_[change, np.zeros(2)]) for change in RESTARTS)
        starts = (self.fit(image, place, 1) for place in places)
        other = self.refine(image, max(starts, key=lambda each: each.match), 3)
        return max(fit, other, key=lambda each: each.match)

    def refine(self, image: Image, fit: FaceFit, rounds: int) -> FaceFit:
        for _ in range(rounds):
            better = self._descend(image, fit)
            sizes = np.linalg.svd(better.place.shape)[1] * better.place.side
            longest, shortest = sizes / (self._share * len(image))
            if shortest < 0.35 or longest > min(2.0, 1.6 * shortest):
                break
            fit = better
        return fit

    def _descend(self, image: Image, fit: FaceFit) -> FaceFit:
        """Robust Gauss-Newton steps, linear about the face imagined at the fit's pose."""
        steps = np.where(fit.pose > 0, -POSE_STEP, POSE_STEP)
        faces = self._imagine(np.vstack([fit.pose, fit.pose + np.diag(steps)]))
        faces = np.ascontiguousarray(faces[:, :, ::-1]) if fit.flipped else faces
        details = _details_before(cut(image, fit.place, (SIDE, SIDE)), faces)
        inside = np.flatnonzero(faces[0, ..., 3] > 75)
        slopes = [cv2.Sobel(details[0], -1, *way, scale=SIDE / 8) for way in ((1, 0), (0, 1))]
        grid = GRID.reshape(-1, 3)[inside].T[..., None].astype(np.float32)
        by_shape = [slope.reshape(-1, 3)[inside] * grid for slope in slopes]
        template, *others = details.reshape(len(faces), -1, 3)[:, inside]
        by_pose = (template - others) / steps[:, None, None].astype(np.float32)
        jacobian = np.concatenate([*by_shape, by_pose]).reshape(6 + len(steps), -1)
        template = template.ravel()
        damping = np.diag(np.r_[SHAPE_DAMPING, np.full(len(steps), POSE_DAMPING)])
        place, pose = fit.place, fit.pose
        for _ in range(STEPS):
            actual = detail(cut(image, place, (SIDE, SIDE)), REACH).reshape(-1, 3)[inside].ravel()
            expected = template - (pose - fit.pose).astype(np.float32) @ jacobian[6:]
            error = actual - expected
            weighted = jacobian / (1 + 4 * np.square(error))
            pull = np.r_[ROUNDNESS * _skew(place.shape), np.zeros(len(steps))]
            change = STRIDE * np.linalg.solve(
                weighted @ jacobian.T + damping, -(weighted @ error) - pull
            )
            place = place.warped(change[:6].reshape(2, 3))
            pose = np.clip(pose + change[6:], -1.1, 1.1)
        match = actual @ expected / np.sqrt((actual @ actual) * (expected @ expected) + 1e-9)
        return replace(fit, place=place, pose=pose, match=float(match))


def _details_before(seen: Image, faces: Array) -> Array:
    """Of each face, in the picture's light and laid over it, so that its outline counts too."""
    mask = faces[0, ..., 3] >> 7
    gains = np.divide(cv2.mean(seen, mask), np.add(cv2.mean(faces[0], mask), 1))
    column = faces.reshape(-1, SIDE, 4)
    lit, head = (
        cv2.multiply(cv2.cvtColor(column, cv2.COLOR_BGRA2BGR), gains),
        column[..., 3] / np.float32(255),
    )
    composite = cv2.blendLinear(lit, np.tile(seen, (len(faces), 1, 1)), head, 1 - head)
    return detail(composite, REACH).reshape(len(faces), SIDE, SIDE, 3)


def _skew(shape: Array) -> Array:
    """How a shape departs from a similarity, as the six numbers of an affine change."""
    strain = shape.T @ shape / abs(np.linalg.det(shape))
    return np.c_[(strain - np.eye(2) * np.trace(strain) / 2) / 2, np.zeros(2)].ravel()
