"""Time and joint states as real drivers and recorders produce them."""

import numpy as np
import pytest

from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import MAX_JOINTS
from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.health import Faults
from selfsense_ros.core.streams.joint_history import JointHistory
from selfsense_ros.core.streams.samples import Frame, JointSample
from support.puppet import blank_model, wall

STILL = wall()
WALL_S = 1.7e9


def frame(stamp_s, received_s=None):
    return Frame(to_ns(stamp_s), to_ns(stamp_s if received_s is None else received_s), STILL)


def joints(stamp_s, received_s=None, **positions):
    received_ns = to_ns(stamp_s if received_s is None else received_s)
    return JointSample(
        to_ns(stamp_s), received_ns, tuple(positions), np.array([*positions.values()], float)
    )


def pair(samples, names=("a",), lag_s=0.0):
    model, detector, predictions = ForwardModel(blank_model(names, lag_s)), MotionDetector(), []
    for sample in samples:
        model.add(detector.step(sample) if isinstance(sample, Frame) else sample)
        predictions += model.take_ready(sample.received_ns)
    return predictions + model.flush(), model.health()


def first_joint(predictions, field="pose"):
    return [getattr(each, field)[0] if len(each.pose) else None for each in predictions]


def warnings_in(health):
    return {key.removeprefix("warning: ") for key in health if key.startswith("warning")}


def test_pose_is_interpolated_at_the_stamp_less_the_lag():
    samples = [
        joints(10.0, a=0),
        joints(10.1, a=0.1),
        frame(10.1),
        joints(10.2, a=0.3),
        frame(10.2),
    ]
    predictions, health = pair(samples, lag_s=0.05)
    assert first_joint(predictions) == pytest.approx([0.05, 0.2])
    assert predictions[1].movement == pytest.approx([0.15])
    assert not warnings_in(health)


@pytest.mark.parametrize("frames_first", [False, True])
def test_looped_bag_clears_frame_and_joints_but_keeps_the_model(frames_first):
    samples = []
    for index, stamp_s in enumerate([10.0, 10.1, 10.2, 10.0, 10.1]):
        both = [joints(stamp_s, 50 + index / 10, a=index / 20), frame(stamp_s, 50 + index / 10)]
        samples += both[::-1] if frames_first else both
    predictions, health = pair(samples)
    assert first_joint(predictions) == pytest.approx([0, 0.05, 0.1, 0.15, 0.2])
    assert [each.known for each in predictions] == [False, True, True, False, True]
    assert health["backward jumps"] == "1"


@pytest.mark.parametrize("jumper", ["camera", "joints"])
def test_one_clock_alone_jumping_back_is_survived(jumper):
    samples = []
    for time_s in np.arange(100, 106, 0.1):
        jumped_s = time_s - 50 * (time_s > 102)
        stamps_s = (jumped_s, time_s) if jumper == "camera" else (time_s, jumped_s)
        samples += [joints(stamps_s[1], time_s, a=time_s / 10), frame(stamps_s[0], time_s)]
    predictions, health = pair([*samples, joints(stamps_s[1] + 0.1, 106, a=10.6)])
    assert first_joint(predictions[-30:]) == pytest.approx(np.arange(103, 106, 0.1) / 10)
    assert warnings_in(health) == {"backward jumps", "unrelated clocks"}


def test_images_stamped_zero_pair_by_arrival():
    samples = []
    for index in range(3):
        samples += [
            joints(100 + index / 10, 7 + index / 10, a=index / 20),
            frame(0, 7 + index / 10),
        ]
    predictions, health = pair(samples)
    assert first_joint(predictions) == pytest.approx([0, 0.05, 0.1])
    assert [each.stamp_ns for each in predictions] == [to_ns(7), to_ns(7.1), to_ns(7.2)]
    assert warnings_in(health) == {"zero image stamps"}


@pytest.mark.parametrize("arrival_s", [1.0, 5.0, 900.0])
def test_one_stray_zero_is_no_loop(arrival_s):
    samples = []
    for index, stamp_s in enumerate([5.0, 0, 5.2]):
        received_s = arrival_s + index / 10
        samples += [joints(5 + index / 10, received_s, a=index / 20), frame(stamp_s, received_s)]
    predictions, health = pair(samples)
    assert [each.known for each in predictions] == [False, True, True]
    assert first_joint(predictions, "movement") == pytest.approx([0, 0.05, 0.05])
    assert warnings_in(health) == {"zero image stamps"}


def test_joints_stamped_zero_pair_by_arrival():
    samples = [joints(0, 7.0, a=0), frame(300, 7.0), joints(0, 7.1, a=0.05), frame(300.1, 7.1)]
    predictions, health = pair(samples)
    assert first_joint(predictions) == pytest.approx([0, 0.05])
    assert "zero joint stamps" in warnings_in(health)


def test_unrelated_clocks_pair_by_arrival_without_its_jitter():
    rng, samples = np.random.default_rng(0), []
    for time_s in np.arange(10, 14, 0.05):
        late_s = rng.choice([0, 0.03], p=[0.85, 0.15])
        samples += [joints(time_s, a=time_s), frame(time_s + WALL_S, time_s + late_s)]
    predictions, health = pair([*samples, joints(14, a=14)])
    assert first_joint(predictions[20:]) == pytest.approx(np.arange(11, 14, 0.05), abs=1e-5)
    assert "receive time" in health["warning: unrelated clocks"]


def test_a_simulator_that_stalls_between_joints_and_image_is_still_paired_by_stamp():
    samples = []
    for index in range(4):
        stamp_s, received_s = 10 + index / 10, WALL_S + 5 * index
        samples += [joints(stamp_s, received_s, a=index / 20), frame(stamp_s, received_s + 4)]
    predictions, health = pair(samples)
    assert first_joint(predictions) == pytest.approx([0, 0.05, 0.1, 0.15])
    assert not warnings_in(health)


def test_a_gap_is_never_one_frame_step():
    times_s = [10.0, 10.1, 10.2, 10.3, 15.3, 15.4]
    predictions, _ = pair([each for t in times_s for each in (joints(t, a=t / 20), frame(t))])
    assert [each.known for each in predictions] == [False, True, True, True, False, True]
    assert predictions[4].movement == [0]


def test_a_dropped_frame_lengthens_the_movement():
    samples = [joints(t, a=t) for t in np.arange(10, 10.5, 0.02)]
    samples += [frame(t, 10.5) for t in (10.0, 10.1, 10.3)]
    assert pair(samples)[0][2].movement == pytest.approx([0.2])


def test_a_hole_in_the_joints_is_not_bridged():
    times_s = [*np.arange(10, 10.21, 0.02), *np.arange(10.6, 10.81, 0.02)]
    samples = [joints(t, a=0) for t in times_s] + [frame(t / 10, 10.8) for t in range(101, 108)]
    predictions, _ = pair(samples)
    assert [each.known for each in predictions] == [False, True, False, False, False, False, True]
    assert predictions[3].reason == "stale joints: a"


def test_the_wait_for_silent_joints_is_bounded():
    model = ForwardModel(blank_model(["a"]))
    model.add(joints(10.0, a=0))
    model.add(MotionDetector().step(frame(10.1)))
    assert model.take_ready(to_ns(10.55)) == []
    (prediction,) = model.take_ready(to_ns(10.65))
    assert (prediction.known, prediction.expected) == (False, None)
    assert model.health()["warning: joints"] == "stale joints: a"


def test_joints_are_found_by_name():
    samples = [joints(10.0, a=1, b=2), frame(10.0), joints(10.1, b=2, a=1), frame(10.1)]
    prediction = pair(samples, ("a", "b"))[0][1]
    assert (prediction.pose.tolist(), prediction.movement.tolist()) == ([1, 2], [0, 0])


def test_split_publishers_merge_and_the_silent_one_is_named():
    samples = []
    for time_s in np.arange(10, 12, 0.1):
        samples += [joints(time_s, left=time_s), frame(time_s + 0.02)]
        samples += [joints(time_s + 0.05, right=-time_s - 0.05)] * int(time_s < 11)
    predictions, _ = pair(samples, ("left", "right"))
    assert predictions[5].pose == pytest.approx([10.52, -10.52])
    assert predictions[15].reason == "stale joints: right"


def test_missing_joints_are_named_and_extra_ones_ignored():
    samples = [joints(10.0, a=1, wheel=np.nan), frame(10.0)]
    assert pair(samples, ("a", "b", "c"))[0][0].reason == "missing joints: b, c"
    predictions, health = pair(samples)
    assert first_joint(predictions) == [1]
    assert not warnings_in(health)


@pytest.mark.parametrize(("step_s", "apart_s"), [(0, 0), (0.02, 0), (0.02, 0.007)])
def test_rival_publishers_are_reported_and_not_believed(step_s, apart_s):
    samples = []
    for index in range(50):
        stamp_s, received_s = 22.6 + index * step_s, 22.6 + index * 0.02
        samples += [joints(stamp_s, received_s, a=1), joints(stamp_s + apart_s, received_s, a=0)]
        samples += [frame(received_s)] * (index % 3 == 0)
    predictions, health = pair(samples)
    assert not any(each.known for each in predictions)
    assert "conflicting joint states" in warnings_in(health)


def test_a_publisher_that_repeats_itself_or_a_fast_joint_is_no_conflict():
    positions = [0, 0, 1.2, 1.2, 0, 0, 1.2, 1.2]
    samples = [joints(10 + index // 2 / 5, a=position) for index, position in enumerate(positions)]
    assert not warnings_in(pair(samples)[1])


@pytest.mark.parametrize("positions", [[], [np.nan, 0.0], [1.0], [np.inf, 0.0]])
def test_unusable_joint_states_are_skipped_and_counted(positions):
    bad = JointSample(to_ns(10.05), to_ns(10.05), ("a", "b"), np.array(positions))
    samples = [joints(10.0, a=0, b=0), frame(10.0), bad, frame(10.05), joints(10.1, a=0.1, b=0)]
    predictions, health = pair(samples, ("a", "b"))
    assert predictions[1].pose == pytest.approx([0.05, 0])
    assert health["unusable joint states"] == "1"


@pytest.mark.parametrize(
    ("before", "after", "moved"),
    [(3.14, -3.14, 0.0032), (0.01, 6.27, -0.0232), (2.0, -2.0, -4.0), (100.0, 106.28, 6.28)],
)
def test_only_continuous_joints_go_the_short_way_round(before, after, moved):
    samples = [joints(10.0, a=before), frame(10.0), frame(10.1), joints(10.2, a=after), frame(10.2)]
    movements = first_joint(pair(samples)[0], "movement")
    assert movements[1:] == pytest.approx([moved / 2] * 2, abs=1e-4)


def test_joint_history_is_bounded():
    history = JointHistory((), Faults())
    for index in range(5000):
        history.add(joints(10 + index / 10, a=0))
    assert len(history.sources[0].track.times_ns) < 600
    with pytest.raises(SelfsenseError, match="past the limit"):
        history.add(joints(600, **{f"j{index}": 0 for index in range(MAX_JOINTS)}))
