from dataclasses import astuple, replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.body import results
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.health import Faults
from selfsense_ros.core.streams.joint_history import JointHistory
from selfsense_ros.core.streams.samples import Command, JointSample
from selfsense_ros.io import body_messages, messages
from selfsense_ros.io.bag_types import bag_message, typestore
from selfsense_ros.io.images import decode_image

STAMP_NS = 1_750_000_000_123_456_789
RANDOM = np.random.default_rng(0)
CELLS = RANDOM.random(results.GRID_SHAPE, np.float32)
LOOK = RANDOM.integers(0, 256, (6, 8, 3), np.uint8)
PREDICTION = results.Prediction(
    STAMP_NS,
    True,
    "",
    0.1 / 3,
    RANDOM.random(2),
    RANDOM.random(2),
    results.Commanded.NO,
    results.Expectation(CELLS, LOOK[..., 0], LOOK, np.float32(0.25), RANDOM.random(3)),
)
NOTHING = np.empty(0)


@pytest.fixture(params=["rosbags", "rclpy"])
def wire(request):
    """Builds a message with either library, and gives it back as a subscriber would get it."""
    if request.param == "rosbags":

        def through_bag(build, *arguments):
            message = build(bag_message, *arguments)
            data = typestore().serialize_cdr(message, message.__msgtype__)
            return typestore().deserialize_cdr(data, message.__msgtype__)

        return through_bag
    pytest.importorskip("selfsense_ros.msg", reason="needs ROS 2 and the built package")
    from rclpy.serialization import deserialize_message, serialize_message

    def through_ros(build, *arguments):
        message = build(messages.live_message, *arguments)
        return deserialize_message(serialize_message(message), type(message))

    return through_ros


@pytest.mark.parametrize(
    ("result", "read"),
    [
        (results.MotionGrid(STAMP_NS, 5, CELLS, 1 / 30, True, False), body_messages.to_motion_grid),
        (PREDICTION, body_messages.to_prediction),
        (
            replace(PREDICTION, reason="stale: é", pose=NOTHING, movement=NOTHING, expected=None),
            body_messages.to_prediction,
        ),
        (
            results.Residual(
                STAMP_NS, True, "", CELLS, 0.1, -2, results.Calibration(0, 1, 2, 3), "shaken", True
            ),
            body_messages.to_residual,
        ),
        (
            results.Agency(STAMP_NS, np.True_, "", np.True_, 1.5, 0.9, 0.1, "visitor", np.True_),
            body_messages.to_agency,
        ),
    ],
)
def test_results_survive_exactly(wire, result, read):
    message = wire(body_messages.result_message, result, "eye")
    assert message.header.frame_id == "eye"
    np.testing.assert_equal(astuple(read(message)), astuple(result))


def test_prediction_names_its_model(wire):
    assert wire(body_messages.result_message, PREDICTION, "", "c0ffee").model_id == "c0ffee"


def test_grid_of_another_size_is_a_clear_error(wire):
    message = wire(body_messages.result_message, results.MotionGrid(1, 1, CELLS[:5], 0.1, False))
    with pytest.raises(SelfsenseError, match="100 values"):
        body_messages.to_motion_grid(message)


@pytest.mark.parametrize(
    ("sample", "read"),
    [
        (JointSample(STAMP_NS, 7, ("a", "b"), np.array([0.1, np.nan])), messages.to_joint_sample),
        (Command(0, 7, ("a", "b"), np.array([0.5, 2.25]), np.eye(2)), messages.to_command),
        (Command(0, 7, ("a", "b"), NOTHING, np.empty((0, 2))), messages.to_command),
    ],
)
def test_samples_survive_exactly(wire, sample, read):
    np.testing.assert_equal(
        astuple(read(wire(messages.sample_message, sample), 7)), astuple(sample)
    )


def test_trajectory_without_positions(wire):
    command = Command(0, 7, ("a", "b"), np.ones(1), np.empty((1, 0)))
    with pytest.raises(SelfsenseError, match="position"):
        messages.to_command(wire(messages.sample_message, command), 7)


@pytest.mark.parametrize("encode", [messages.image_message, messages.compressed_image_message])
def test_masks_survive_exactly(wire, encode):
    mask = (LOOK[..., 0] > 127) * np.uint8(255)
    message = wire(lambda make: encode(make, mask, messages.header_message(make, 1)))
    np.testing.assert_array_equal(decode_image(message)[..., 0], mask)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(-(2**31), 2**31 - 1) | st.integers(0, 2),
            st.integers(0, 2**32 - 1),
            st.lists(st.sampled_from(["a", "b", ""]), max_size=4),
            st.lists(st.floats(), max_size=4),
        ),
        max_size=6,
    )
)
def test_arbitrary_joint_states_are_taken_or_skipped(states):
    history = JointHistory(("a", "b"), Faults())
    for received_ns, (sec, nanosec, names, positions) in enumerate(states, 1):
        header = SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec))
        message = SimpleNamespace(header=header, name=names, position=positions)
        history.add(messages.to_joint_sample(message, received_ns))
    never_named = {"a", "b"}.difference(*(names for _, _, names, _ in states))
    assert never_named <= set(history.missing())
