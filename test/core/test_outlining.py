"""What is kept of a refiner's answer when it takes every change for the body."""

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.outlining import outline_body
from selfsense_ros.core.body.learned.pixels import above, difference
from support.pictures import SHAPE, texture

NOWHERE = np.zeros(SHAPE, np.uint8)
ARM = cv2.rectangle(NOWHERE.copy(), (40, 30, 30, 90), 255, -1)
KNOB = cv2.circle(NOWHERE.copy(), (74, 60), 6, 255, -1) & ~ARM
ISLAND = cv2.circle(NOWHERE.copy(), (79, 90), 3, 255, -1)


class Credulous:
    def __init__(self, changed):
        self._changed = changed

    def chances(self, features, tiles):
        body = tiles.cut(self._changed).reshape(features.shape[:3]) / 255
        return body, np.zeros_like(body[:, ::2, ::2])


@pytest.mark.parametrize(
    ("seen", "remembered", "kept"),
    [(KNOB, NOWHERE, KNOB), (NOWHERE, KNOB, NOWHERE), (ISLAND, NOWHERE, NOWHERE)],
    ids=["a part that the map lacks", "the place of a thing that has gone", "a thing apart"],
)
def test_beyond_the_map_only_what_is_there_and_attached_is_body(seen, remembered, kept):
    picture, memory = (
        np.where(shape[..., None], np.uint8(255), texture(0, grain=20))
        for shape in (ARM | seen, remembered)
    )
    changed = above(difference(picture, memory), 0)
    glimpse = Glimpse(picture, picture, memory, NOWHERE, ARM, ARM, picture, NOWHERE)
    body, _ = outline_body(Credulous(changed), glimpse, changed)
    assert np.array_equal(body[:, 72:], kept[:, 72:])
    assert body[30:, 40:70].all()
