"""The tracker on a cartoon: a red ball, a grey bar for the body, and perfect masks."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.body.objects.results import Violation
from selfsense_ros.core.body.objects.tracker import ObjectTracker

FPS = 15
RED, GREEN = (30, 30, 220), (30, 220, 30)
BAR, LIFTED = (70, 100), (130, 160)
WALL = cv2.resize(np.random.default_rng(0).integers(90, 150, (12, 40, 3), np.uint8), (400, 120))


def scene(*balls, pan=0):
    image = WALL[:, pan : pan + 160].copy()
    for x, y, colour in balls:
        cv2.circle(image, (round(16 * (x - pan)), round(16 * y)), 80, colour, -1, shift=4)
    return image


class Watcher:
    def __init__(self):
        self.tracker = ObjectTracker((320, 240))
        self.frames = self.pan = 0
        self.surprises = []

    def see(self, *balls, bar=BAR, remembered=(), pan=0, **found):
        frame, background = scene(*balls, pan=pan), scene(*remembered, pan=pan)
        body = np.zeros((120, 160), np.uint8)
        body[:, bar[0] : bar[1]] = 255
        foreground = ~body * (frame != background).any(axis=2) * (not found)
        enhanced = np.where(body[..., None], background, frame)
        frame[body > 0] = 200
        shift = np.array([[1, 0, self.pan - pan], [0, 1, 0], [0, 0, 1.0]])
        homography = None if pan == self.pan else shift
        self.frames, self.pan = self.frames + 1, pan
        stamp_ns = self.frames * 10**9 // FPS
        objects = self.tracker.step(
            stamp_ns, frame, background, body, foreground, homography, **found
        )
        self.enhanced = cv2.resize(enhanced, (320, 240))
        self.tracker.draw(self.enhanced, np.ones(3))
        self.surprises += objects.surprises
        return objects.tracks

    def roll_in_and_rest(self, absorbed):
        for x in [*range(50, 86, 3), *[85] * 20]:
            tracks = self.see((x, 60, RED), bar=LIFTED)
        remembered = [(85, 60, RED)] * absorbed
        self.see((85, 60, RED), bar=LIFTED, remembered=remembered)
        return tracks[0].identity, remembered

    def cover_and_lift(self, before, after, remembered):
        for left in [*range(130, 70, -6), *[70] * 15]:
            tracks = self.see(*before, bar=(left, left + 30), remembered=remembered)
        for left in [*range(70, 130, 3), *[130] * 8]:
            self.see(*after, bar=(left, left + 30), remembered=remembered)
        return tracks


@pytest.mark.parametrize("turning", [False, True])
def test_a_rolling_ball_is_drawn_behind_the_body_with_growing_doubt(turning):
    watcher, doubts, identities = Watcher(), [], set()
    for frame in range(60):
        x, y, pan = 30 + 2.4 * frame, 50 + 0.4 * frame, turning * round(8 + 8 * np.sin(frame / 4))
        tracks = watcher.see((x, y, RED), pan=pan)
        identities |= {track.identity for track in tracks}
        if 74 < x - pan < 96:
            (track,) = tracks
            assert track.hidden
            doubts.append(track.uncertainty)
            rows, columns = np.nonzero(watcher.enhanced[..., 2] > 190)
            assert (columns.mean(), rows.mean()) == pytest.approx((2 * (x - pan), 2 * y), abs=4)
    assert identities == {1}
    assert np.all(np.diff(doubts) > 0)
    assert not watcher.surprises


def test_two_balls_that_cross_behind_the_body_keep_their_identities():
    watcher, owners = Watcher(), set()
    for frame in range(45):
        tracks = watcher.see((40 + 2 * frame, 60, RED), (130 - 2 * frame, 60, GREEN))
        owners |= {(track.identity, track.velocity_x > 0) for track in tracks}
    assert len(owners) == len(tracks) == 2
    assert not watcher.surprises


def test_a_ball_first_seen_with_its_ghost_is_still_drawn_behind_the_body():
    watcher, ghost, identities = Watcher(), (200, 200, 200), set()
    for x in range(20, 86, 2):
        tracks = watcher.see(*[(x - 6, 60, ghost), (x, 66, ghost)] * (x < 26), (x, 60, RED))
        identities |= {track.identity for track in tracks}
    assert identities == {1}
    assert tracks[0].radius == pytest.approx(11, abs=1)
    assert np.abs(watcher.enhanced[120, 168].astype(int) - RED).max() < 30


def test_a_ball_that_does_not_come_out_is_a_surprise_once():
    watcher = Watcher()
    for x in range(30, 160, 2):
        tracks = watcher.see(*[(x, 60, RED)] * (x < 85))
    assert [(s.violation, s.identity) for s in watcher.surprises] == [(Violation.DID_NOT_EMERGE, 1)]
    assert not tracks


@pytest.mark.parametrize("ending", ["out of the frame", "in plain view"])
def test_other_disappearances_are_no_surprise(ending):
    watcher = Watcher()
    for x in range(90, 220, 2):
        if ending == "out of the frame":
            tracks = watcher.see((x, 60, RED), bar=LIFTED)
        else:
            tracks = watcher.see(*[(x, 60, RED)] * (x < 115), bar=(0, 20))
    assert not watcher.surprises
    assert not tracks


@pytest.mark.parametrize("absorbed", [False, True])
@pytest.mark.parametrize("taken", [False, True])
def test_a_resting_ball_should_be_there_when_the_body_lifts(absorbed, taken):
    watcher, ball = Watcher(), [(85, 60, RED)]
    identity, remembered = watcher.roll_in_and_rest(absorbed)
    (track,) = watcher.cover_and_lift(ball, [] if taken else ball, remembered)
    assert (track.identity, track.hidden) == (identity, True)
    expected = [(Violation.VANISHED, identity)] * taken
    assert [(s.violation, s.identity) for s in watcher.surprises] == expected


@pytest.mark.parametrize("carried", [False, True])
def test_a_thing_that_never_moved_is_missed_unless_the_robot_has_it(carried):
    watcher, lying = Watcher(), [(85, 60, RED)]
    absence, handled = (scene(*lying) != scene()).any(axis=2), np.tile(RED, (40 * carried, 1))
    watcher.see(bar=LIFTED, remembered=lying, absences=[absence * np.uint8(255)], handled=handled)
    places = [(round(s.x / 2), round(s.y / 2)) for s in watcher.surprises]
    assert places == [(85, 60)] * (not carried)


def test_a_gap_in_the_frames_raises_no_expectation():
    watcher = Watcher()
    for x in range(30, 86, 2):
        watcher.see((x, 60, RED))
    watcher.frames += 2 * FPS
    assert not any(watcher.see() for _ in range(20))
    assert not watcher.surprises


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1))
def test_clutter_never_breaks_it(seed):
    rng, watcher = np.random.default_rng(seed), Watcher()
    places, speeds = rng.uniform(-10, 170, (12, 2)), rng.normal(0, 3, (12, 2))
    for frame in range(30):
        balls = [(*place, RED) for place in places + frame * speeds if rng.random() < 0.95]
        bar = tuple(np.sort(rng.integers(0, 161, 2))) if frame % 7 == 6 else BAR
        tracks = watcher.see(*balls, bar=bar, pan=int(rng.integers(3)))
        assert len({track.identity for track in tracks}) == len(tracks) <= 8
        assert np.isfinite([(t.x, t.y, t.radius, t.uncertainty) for t in tracks]).all()
