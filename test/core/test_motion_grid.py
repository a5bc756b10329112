import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.streams.samples import Frame
from support.puppet import wall

STEP_NS = 33_000_000


def grids(images):
    detector = MotionDetector()
    return [
        detector.step(Frame(n * STEP_NS, n * STEP_NS, image)) for n, image in enumerate(images, 1)
    ]


def with_square(left, image=None):
    image = (wall() if image is None else image).copy()
    image[96:144, left : left + 48] = 255
    return image


def exposed(image, gains):
    return np.clip(image * np.reshape(gains, (-1, 1, 1)), 0, 255).astype(np.uint8)


def test_cells_hold_the_share_of_blurred_pixels_past_the_threshold():
    before, after = wall(), with_square(64)
    blurred = [
        cv2.GaussianBlur(cv2.cvtColor(i, cv2.COLOR_BGR2GRAY), (5, 5), 0) for i in (before, after)
    ]
    changed = np.abs(blurred[0].astype(int) - blurred[1]) > 15
    first, second = grids([before, after])
    np.testing.assert_allclose(second.cells, changed.reshape(20, 12, 20, 16).mean((1, 3)), 1e-6)
    assert (first.interval_s, first.cells.any(), second.interval_s) == (0, False, 0.033)


@pytest.mark.parametrize("size", [(160, 120), (640, 480), (1280, 960)])
def test_other_resolutions_give_much_the_same_grid(size):
    images = [wall(), with_square(64)]
    resized = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
    assert np.abs(grids(resized)[1].cells - grids(images)[1].cells).max() < 0.15


HUNTING = {
    "gain": [1.0, 1.2, 1.0, 1.2],
    "bands": [1 + 0.2 * np.sin(np.arange(240) / 9 + phase) for phase in (0, 2, 4, 6)],
    "sharp bands": [1 + 0.2 * ((np.arange(240) + shift) % 40 < 20) for shift in (0, 9, 18, 27)],
}


@pytest.mark.parametrize("gains", HUNTING.values(), ids=HUNTING)
def test_exposure_hunting_is_no_motion_and_hides_none(gains):
    bright = exposed(wall(), 1.2)
    assert max(grid.cells.sum() for grid in grids([exposed(bright, gain) for gain in gains])) < 0.1
    moving = [with_square(64 * n) for n in range(4)]
    hunting = grids([exposed(image, gain) for image, gain in zip(moving, gains, strict=True)])
    for grid, steady in zip(hunting[1:], grids(moving)[1:], strict=True):
        assert grid.cells.sum() == pytest.approx(steady.cells.sum(), rel=0.1)


def test_a_repeat_is_passed_over_even_when_encoded_again():
    again = cv2.imdecode(cv2.imencode(".jpg", with_square(64))[1], cv2.IMREAD_COLOR)
    result = grids([with_square(0), with_square(64), again, with_square(128)])
    assert [grid.repeated for grid in result] == [False, False, True, False]
    assert result[3].interval_s == 0.066


def test_a_still_scene_is_not_taken_for_repeats():
    result = grids([wall(), *[with_square(0)] * 8])
    assert not any(grid.repeated for grid in result[4:])
    assert result[-1].interval_s == 0.033
