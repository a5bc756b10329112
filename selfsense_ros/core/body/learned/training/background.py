"""What lay behind the body in each learning frame, and which of the body is always there."""

from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.learned.pixels import above, brighten, dilate, masked_median
from selfsense_ros.core.body.learned.training.registration import Registration

NEAREST = 5
BASE_SHARES = (0.75, 0.95)
"""A place is the base, more and more surely, if the body covers it in this share of frames."""


@dataclass(frozen=True)
class BackgroundModel:
    registration: Registration
    key_rows: Array
    panoramas: list[Image]
    unseen: list[Mask]
    """One of each for every key frame, made of the others: things are moved as time goes by."""
    base: Array
    """uint8, a panorama."""

    @classmethod
    def of(
        cls, images: Array, body: Array, rows: Array, registration: Registration
    ) -> "BackgroundModel":
        """From the key frames `rows`, in which the `body` is known."""
        pictures, seen = registration.laid_out(images, rows)
        covers = np.array([registration.spread(body[row], row, 0) for row in rows])
        clear = seen & np.array([dilate(above(cover, 30), 1) == 0 for cover in covers])
        panoramas, unseen = [], []
        for row in rows:
            others = np.argsort(np.abs(rows - row))[1:]
            first = others[np.argsort(~clear[others], axis=0, kind="stable")[:NEAREST]]
            usable = np.take_along_axis(clear, first, 0)
            panoramas.append(
                masked_median(np.take_along_axis(pictures, first[..., None], 0), usable)
            )
            unseen.append(~usable[0] * np.uint8(255))
        shares = (covers * seen).sum(axis=0) / (255 * seen.sum(axis=0).clip(len(rows) / 4))
        base = np.interp(shares, BASE_SHARES, (0, 255)).astype(np.uint8)
        return cls(registration, rows, panoramas, unseen, base)

    def behind(
        self, row: int, picture: Image, crop: Array = np.eye(3)
    ) -> tuple[Image, Mask, Array]:
        """The room, where it was never seen, and the base, for `picture`: a `crop` of a frame."""
        nearest = int(np.abs(self.key_rows - row).argmin())
        room, unseen, base = (
            self.registration.view(layer, row, crop, picture.shape[1::-1])
            for layer in (self.panoramas[nearest], self.unseen[nearest], self.base)
        )
        unseen = above(unseen, 0)
        return (
            cv2.copyTo(picture, unseen, brighten(room, self.registration.gains[row])),
            unseen,
            base,
        )
