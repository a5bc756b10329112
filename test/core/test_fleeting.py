"""What the scene memory should wait with, beside a square body."""

import cv2
import numpy as np

from selfsense_ros.core.body.learned.inference.fleeting import Fleeting
from support.pictures import SHAPE, SIZE

NOWHERE = np.zeros(SHAPE, np.uint8)
NO_MOTION = NOWHERE[::2, ::2].astype(np.float32)


def box(left, width):
    return cv2.rectangle(NOWHERE.copy(), (left, 50, width, 20), 255, -1)


def test_an_edge_that_the_mask_misses_is_left_out_while_the_body_moves():
    fleeting = Fleeting(SIZE)
    for left in range(20, 60):
        edge = box(left + 20, 1)
        assert (fleeting.step(box(left, 20), edge, NO_MOTION, edge, 1 / 15) == edge).all()


def test_a_thing_that_stays_beside_the_body_is_let_in_within_a_second():
    fleeting = Fleeting(SIZE)
    waits = [fleeting.step(box(20, 20), box(40, 8), NO_MOTION, NOWHERE, 0.1) for _ in range(10)]
    assert waits[0].any() and not waits[-1].any()


def test_all_of_a_thing_is_left_out_if_a_part_of_it_moves():
    thing, front = box(90, 40), box(124, 6)
    moving = front[::2, ::2] / np.float32(255)
    assert Fleeting(SIZE).step(box(20, 20), thing, moving, front, 0.1)[thing > 0].all()
