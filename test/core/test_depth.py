import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.depth import surfaces
from selfsense_ros.core.depth.depth_filter import DepthFilter
from selfsense_ros.core.depth.pairing import ColourFrame, DepthFrame, DepthPairing, Masks
from selfsense_ros.core.depth.segmentation import robot_pixels, warm_up
from selfsense_ros.core.depth.settings import DepthSettings
from selfsense_ros.core.errors import SelfsenseError
from support.depth_scenes import before_the_room, drawn, room

SHAPE, MS = (240, 320), 10**6
COLUMN, ARM, FINGER = (60, 60, 84, 200), (60, 60, 220, 80), (205, 80, 215, 130)
CUBE, HAND = (198, 130, 222, 150), (215, 95, 320, 110)
NOTHING = drawn(SHAPE)
ROBOT = drawn(SHAPE, COLUMN, ARM, FINGER)
STANDS_AT_M = float(room(SHAPE)[200, 0])


def noisy(metres):
    noise = np.random.default_rng(0).normal(0, 0.002, metres.shape)
    return np.float32(metres + noise * metres**2)


def share(removed, mask):
    return np.mean(removed[mask > 0] > 0)


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_depth_mends_a_mask_that_is_shifted_and_lacks_a_finger_and_the_base(scale):
    truth = cv2.resize(ROBOT, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    mask = np.roll(drawn(SHAPE, (60, 60, 84, 170), ARM), (3, 4), (0, 1))
    depth = noisy(before_the_room(truth, STANDS_AT_M))
    removed = robot_pixels(depth, Masks(mask, NOTHING, NOTHING))
    assert share(removed, truth) > 0.99
    assert share(removed, ~truth) < 0.005


def test_flying_pixels_go_and_the_wall_beside_them_stays():
    rim = cv2.dilate(ROBOT, np.ones((3, 3), np.uint8)) & ~ROBOT & drawn(SHAPE, (0, 0, 320, 115))
    depth = before_the_room(ROBOT, STANDS_AT_M)
    depth[rim > 0] = np.random.default_rng(1).uniform(1.1, 1.9, np.count_nonzero(rim))
    removed = robot_pixels(noisy(depth), Masks(ROBOT, NOTHING, NOTHING))
    assert share(removed, rim) > 0.98
    assert share(removed, ~(ROBOT | rim)) < 0.004


@pytest.mark.parametrize("remove_held", [False, True])
def test_a_held_cube_stays_unless_it_is_to_go_and_a_touching_arm_always(remove_held):
    cube, hand = drawn(SHAPE, CUBE), drawn(SHAPE, HAND)
    depth = noisy(before_the_room(ROBOT | cube | hand, STANDS_AT_M))
    masks = Masks(ROBOT, cv2.erode(cube, np.ones((3, 3), np.uint8)), NOTHING)
    removed = robot_pixels(depth, masks, remove_held)
    assert share(removed, ROBOT) > 0.99
    assert share(removed, cube) == pytest.approx(int(remove_held), abs=0.05)
    assert share(removed, hand) < 0.05


def test_a_false_fringe_of_held_pixels_keeps_none_of_the_robot():
    fringe = drawn(SHAPE, (100, 60, 200, 62))
    depth = noisy(before_the_room(ROBOT, STANDS_AT_M))
    assert share(robot_pixels(depth, Masks(ROBOT & ~fringe, fringe, NOTHING)), fringe) == 1


def test_no_frame_compiles_a_kernel_after_the_warm_up():
    warm_up()
    kernels = [each for each in vars(surfaces).values() if hasattr(each, "signatures")]
    assert [len(each.signatures) for each in kernels] == [1] * 4
    robot_pixels(np.uint16(1000 * before_the_room(ROBOT)), Masks(ROBOT, NOTHING, NOTHING))
    assert [len(each.signatures) for each in kernels] == [1] * 4


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_any_readings_at_any_size(height, width, seed):
    rng = np.random.default_rng(seed)
    depth = rng.choice(np.float32([0, np.nan, np.inf, -1, 1e-30, 1, 1.001, 3e38]), (height, width))
    mask = np.uint8(255 * (rng.random((12, 16)) < seed / 99))
    removed = robot_pixels(depth, Masks(mask, 0 * mask, 0 * mask))
    assert removed is None or removed.shape == depth.shape


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(20, 120), st.integers(20, 120), st.integers(0, 50), st.integers(-400, 400))
def test_pairs_are_nearest_by_stamp_whichever_stream_is_late(colour_ms, depth_ms, phase, late_ms):
    colours = [ColourFrame(x * MS, "", None) for x in range(0, 2000, colour_ms)]
    depths = [DepthFrame(x * MS, "", NOTHING) for x in range(phase, 2000, depth_ms)]
    pairing, pairs = DepthPairing(), []
    for frame in sorted(
        colours + depths, key=lambda x: x.stamp_ns + late_ms * MS * isinstance(x, DepthFrame)
    ):
        pairing.add(frame)
        pairs += pairing.take_ready()
    pairs += pairing.take_ready(flush=True)
    assert [depth.stamp_ns for depth, _ in pairs] == [depth.stamp_ns for depth in depths]
    for depth, colour in pairs:
        least_ns = min(abs(each.stamp_ns - depth.stamp_ns) for each in colours)
        assert abs(colour.stamp_ns - depth.stamp_ns) == least_ns


def colour(stamp_ms, doubt=""):
    return ColourFrame(
        stamp_ms * MS, "eye", None if doubt else Masks(ROBOT, NOTHING, NOTHING), doubt
    )


def depth(stamp_ms, frame_id="eye", shape=SHAPE):
    return DepthFrame(stamp_ms * MS, frame_id, before_the_room(ROBOT)[: shape[0]])


def passed(depth_filter, *frames):
    stamps_ms = []
    for frame in frames:
        depth_filter.add(frame)
        stamps_ms += [each.stamp_ns // MS for each, _ in depth_filter.take_ready()]
    return stamps_ms


def test_depth_without_a_trustworthy_mask_is_withheld_also_across_a_loop():
    first = colour(1000), depth(1020), colour(1100, "stale"), depth(1090), depth(1300), colour(1500)
    looped = depth(1600), colour(0), depth(0)
    depth_filter = DepthFilter()
    assert passed(depth_filter, *first, *looped) == [1020, 0]
    assert depth_filter.withheld["stale"] == 2
    assert depth_filter.withheld.total() == 3


def test_depth_does_not_pile_up_while_no_masks_come():
    depth_filter = DepthFilter()
    assert passed(depth_filter, *map(depth, range(100))) == []
    assert depth_filter.withheld.total() == 36
    assert "no colour frame" in depth_filter.reason


def test_depth_from_another_view_is_withheld_also_when_it_fits_by_chance():
    aside = DepthFrame(0, "eye", before_the_room(np.roll(ROBOT, (30, 40), (0, 1))))
    depth_filter = DepthFilter()
    assert passed(depth_filter, colour(0), aside, aside, depth(0)) == []
    assert "not aligned" in depth_filter.reason


def test_depth_that_is_not_aligned_is_refused():
    with pytest.raises(SelfsenseError, match=r"not aligned.*320x180"):
        passed(DepthFilter(), colour(0), depth(0, shape=(180, 320)))
    with pytest.raises(SelfsenseError, match=r"not aligned.*other_eye"):
        passed(DepthFilter(), colour(0), depth(0, "other_eye"))
    assert passed(DepthFilter(DepthSettings(assume_aligned=True)), colour(0), depth(0, "x")) == [0]
