"""A textured hand that moves right, and a thing that touches it."""

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.learned.inference.glimpse import Glimpse
from selfsense_ros.core.body.learned.inference.screening import Screening
from selfsense_ros.core.body.learned.pixels import difference
from support.pictures import SHAPE, texture

WITH_THE_HAND, ITS_OWN_WAY = (2, 0), (-2, 1)
GREEN, RED = (0, 150, 0), (0, 0, 150)


def verdicts(screening, steps, tint=GREEN):
    """Whether the thing is external after each of its steps."""
    places = np.cumsum([(66, 52), *steps], axis=0)
    coats = texture(6, grain=4), texture(7, grain=4) // 3 + np.uint8(tint)

    def frame(time):
        image, masks = texture(5), []
        for coat, (x, y) in zip(coats, [(60 + 2 * time, 70), places[time]], strict=True):
            masks.append(cv2.rectangle(np.zeros(SHAPE, np.uint8), (x, y, 20, 18), 255, -1))
            cv2.copyTo(np.roll(coat, (y, x), (0, 1)), masks[-1], image)
        return image, masks[0] & ~masks[1], masks[1]

    found = []
    for time in range(1, len(places)):
        (before, hand_before, _), (picture, hand, thing) = frame(time - 1), frame(time)
        glimpse = Glimpse(picture, before, picture, hand * 0, hand_before, hand, picture, hand * 0)
        stirred = (difference(picture, before) > 10) * ~cv2.dilate(hand | hand_before, None)
        chance = thing[::2, ::2] / np.float32(255)
        found.append(bool(screening.step(chance, glimpse, hand, stirred, 1 / 15)[1].any()))
    return found


@pytest.mark.parametrize(
    ("step", "external"),
    [(WITH_THE_HAND, False), (ITS_OWN_WAY, True), ((0, 0), False)],
    ids=["carried", "passing", "still"],
)
def test_only_what_moves_on_its_own_beside_the_hand_is_external(step, external):
    assert verdicts(Screening(), [step] * 4) == [external] * 4


def test_a_visitor_that_keeps_pace_for_a_moment_stays_external():
    assert all(verdicts(Screening(), [(-1, 0)] * 8 + [WITH_THE_HAND] * 3))


@pytest.mark.parametrize(("tint", "external"), [(GREEN, False), (RED, True)])
def test_a_load_that_slips_is_known_by_its_colours(tint, external):
    screening = Screening()
    verdicts(screening, [WITH_THE_HAND] * 15)
    assert verdicts(screening, [ITS_OWN_WAY] * 4, tint) == [external] * 4


def test_a_load_that_leaves_the_hand_is_external_at_once():
    assert verdicts(Screening(), [WITH_THE_HAND] * 15 + [(0, -12)])[-2:] == [False, True]
