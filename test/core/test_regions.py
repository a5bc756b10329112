"""Whose doing a thing is, on a cartoon with a perfect refiner."""

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.learned.inference import classes as kinds
from selfsense_ros.core.body.learned.inference.light import Lamp
from selfsense_ros.core.body.learned.inference.measures import Layers
from selfsense_ros.core.body.learned.inference.regions import Regions
from support.pictures import SHAPE, texture

FRAME_S = 0.1
NOWHERE = np.zeros(SHAPE, np.uint8)
ROOM = texture(5, grain=30) // 4 + np.uint8(60)
HAND = texture(6, grain=4) // 2 + np.uint8(120)
GREEN, RED = (texture(7, grain=4) // 3 + np.uint8(tint) for tint in [(0, 150, 0), (0, 0, 150)])


class Stage:
    """Things are (coat, x, y, side). The refiner misses `missed_px` of the hand's outline."""

    def __init__(self, *things, missed_px=0):
        self.room, self._missed_px = ROOM.copy(), missed_px
        self.scene = self._before = self._paint(things)[0]
        self._regions, self._classes, self._things = Regions(SHAPE), NOWHERE, things
        self._hand, self.age_s = None, NOWHERE.astype(np.float32)

    def see(self, *things, hand=(20, 90), least=-np.inf):
        picture, covers = self._paint([*things, (HAND, *hand, 20)])
        moves, body = NOWHERE.copy(), cv2.erode(covers[-1], None, iterations=self._missed_px)
        for thing, cover in zip(things, covers, strict=False):
            if not any(thing[1:] == each[1:] for each in self._things):
                moves |= cover & ~body
        contrast = kinds.Contrast.of(picture, self._before, self.scene, 0.2, Lamp().colour)
        gaps = cv2.distanceTransform(~body, cv2.DIST_L1, 3, dstType=cv2.CV_8U)
        moves = moves * np.uint8(self._hand == hand or not gaps[moves > 0].min(initial=9) < 3)
        classes = kinds.classify(*contrast[:3], body, moves, gaps, body, NOWHERE > 0, self._classes)
        layers = Layers(
            *(classes, picture, self.scene, contrast.shaded, contrast.changed, moves, gaps),
            *(gaps.astype(np.float32), self.age_s, ~NOWHERE),
            *(self._before, self._classes),
        )
        found = self._regions.step(layers, FRAME_S, least, self._hand != hand)
        self.scene = cv2.copyTo(
            picture, kinds.of_class(classes, kinds.NEW_SCENE), self.scene.copy()
        )
        self._before, self._classes, self._things, self._hand = picture, classes, things, hand
        return found

    def walk_in(self, *others):
        for x in range(150, 100, -4):
            found = self.see((RED, x, 10, 30), *others)
        assert found.presence and found.motion > 10
        return RED, x, 10, 30

    def _paint(self, things):
        picture, covers = self.room.copy(), []
        for coat, x, y, side in things:
            covers.append(cv2.rectangle(NOWHERE.copy(), (x, y, side, side), 255, -1))
            cv2.copyTo(np.roll(coat, (y, x), (0, 1)), covers[-1], picture)
        return picture, covers


def area(found, kind):
    return np.count_nonzero(found.classes == kind)


def test_what_the_hand_picks_up_is_held_and_never_present():
    stage = Stage((GREEN, 40, 92, 14))
    seen = [stage.see((GREEN, x + 20, 92, 14), hand=(x, 90)) for x in range(20, 90, 2)]
    assert not any(each.presence for each in seen)
    assert area(seen[-1], kinds.HELD) == pytest.approx(14 * 14, rel=0.2)


def test_a_visitor_is_present_while_it_stands_and_gone_when_it_leaves():
    stage = Stage()
    visitor = stage.walk_in()
    still = [stage.see(visitor) for _ in range(300)]
    assert all(each.presence for each in still) and still[-1].motion == 0
    assert not stage.see().presence


def test_a_visitor_that_keeps_pace_with_the_hand_stays_a_visitor():
    stage = Stage()
    for x in range(150, 40, -4):
        stage.see((RED, x, 85, 30))
    assert all(stage.see((RED, x + 20, 85, 30), hand=(x, 90)).presence for x in range(20, 60, 2))


def test_a_visitor_does_not_make_the_load_that_it_touches_its_own():
    stage = Stage((GREEN, 40, 92, 14))
    for step in range(30):
        visitor = RED, max(150 - 4 * step, 54 + step), 80, 30
        found = stage.see((GREEN, 40 + step, 92, 14), visitor, hand=(20 + step, 90))
    assert found.presence
    assert not stage.see((GREEN, 70, 92, 14), hand=(50, 90)).presence


def test_someone_who_was_there_from_the_start_leaves_no_ghost():
    stage = Stage((RED, 100, 10, 30))
    assert not stage.see((RED, 100, 10, 30)).presence
    assert all([stage.see((RED, x, 10, 30)).presence for x in range(104, 156, 4)][3:])
    assert not [stage.see().presence for _ in range(10)][-1]
    assert np.array_equal(stage.scene[10:40, 100:130], ROOM[10:40, 100:130])


def test_a_thing_left_behind_joins_the_scene_ten_seconds_after_its_visitor_has_gone():
    stage = Stage()
    for x in range(150, 100, -4):
        stage.see((RED, x, 10, 30), (GREEN, x - 10, 20, 10))
    box = GREEN, x - 10, 20, 10
    for away in range(x, 164, 4):
        stage.see((RED, away, 10, 30), box)
    present = [bool(stage.see(box).presence) for _ in range(120)]
    assert present.index(False) * FRAME_S == pytest.approx(10, abs=0.5)


def test_a_visitor_stays_present_when_most_of_it_is_lost_from_sight():
    stage = Stage()
    _, x, y, _ = stage.walk_in()
    assert all(stage.see((RED, x, y, 16)).presence for _ in range(200))


def test_a_visitor_that_stirs_keeps_the_part_that_the_hand_hides():
    stage = Stage()
    visitor = _, x, y, side = stage.walk_in()
    for _ in range(5):
        stage.see(visitor)
    stage.see(visitor, hand=(x - 2, y - 2))
    stirring = [stage.see((RED, x, y + step % 2, side), hand=(x - 2, y - 2)) for step in range(6)]
    assert area(stirring[-1], kinds.OTHER) < 0.7 * side**2
    assert stirring[-1].presence > 0.95 * side**2


def test_a_hand_that_slides_over_a_still_visitor_does_not_carry_it():
    stage, plain = Stage(missed_px=2), np.full_like(RED, (40, 40, 220))
    for x in range(150, 88, -4):
        stage.see((plain, x, 40, 60), hand=(138, 45))
    for step in [*range(40), *range(40, 0, -1)]:
        assert stage.see((plain, x, 40, 60), hand=(138 - step, 45)).presence


def test_a_visitor_that_the_hand_cuts_in_two_is_present_on_both_sides():
    stage = Stage()
    for x in range(150, 58, -4):
        stage.see((RED, x, 10, 50))
    halves = (RED, x, 10, 18), (RED, x, 44, 17)
    assert [stage.see(*halves, hand=(x, 26)) for _ in range(3)][-1].presence > 18 * 18 + 200


def test_a_visitor_that_stops_before_stripes_of_its_colour_is_no_ghost():
    stage, stripes = Stage(), np.arange(SHAPE[1]) % 8 < 3
    plain = np.full_like(RED, (40, 40, 220))
    stage.room[20:55, stripes] = stage.scene[20:55, stripes] = plain[0, 0]
    for x in range(150, 58, -4):
        stage.see((plain, x, 10, 70))
    assert all(stage.see((plain, x, 10, 70)).presence for _ in range(20))


def test_what_the_hand_uncovers_is_not_scene_until_the_visitor_has_gone():
    stage, place = Stage(), np.s_[92:106, 22:30]
    visitor, sleeve = stage.walk_in(), (RED, 22, 92, 14)
    stage.age_s[90:110, 20:40] = 1
    for x in [20] * 3 + [*range(21, 32)] + [32] * 60:
        stage.see(visitor, sleeve, hand=(x, 90))
    assert np.array_equal(stage.scene[place], ROOM[place])
    for _ in range(60):
        stage.see(sleeve, hand=(32, 90))
    assert not np.array_equal(stage.scene[place], ROOM[place])


def test_the_shadows_of_a_warm_lamp_are_learned():
    scene, lamp = ROOM + np.uint8(100), Lamp()
    picture = scene.copy()
    picture[:40] = scene[:40] * (1 - np.linspace(0, 1, SHAPE[1])[:, None] * [0.25, 0.45, 0.6])
    shares = []
    for _ in range(20):
        contrast = kinds.Contrast.of(picture, picture, scene, 0.2, lamp.colour)
        shadow = contrast.darker * (contrast.shaded <= kinds.ROOM_FOR_ERROR)
        lamp.update(picture, scene, shadow, FRAME_S)
        shares.append(np.mean(shadow[:40, 40:] > 0))
    assert shares[0] < 0.6 and shares[-1] > 0.99


def test_an_accepted_visitor_is_scene():
    stage = Stage()
    visitor = stage.walk_in()
    stage.see(visitor, least=np.inf)
    assert not stage.see(visitor).presence
