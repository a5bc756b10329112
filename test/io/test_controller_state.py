import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from selfsense_ros import api
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.controller_state import read_controller_state
from selfsense_ros.io.messages import CONTROLLER_STATE, to_setpoint
from support.bags import as_messages, save_messages
from support.damage import damaged
from support.puppet import record, wander

POINT = "trajectory_msgs/msg/JointTrajectoryPoint"


def serialized(names, positions, ros1=False, little_endian=True):
    """Laid out as in every release as far as the reference, with more behind it."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    fields = "std_msgs/Header header, string[] joint_names, {0} reference, {0} feedback, float64 x"
    store.register(get_types_from_msg(fields.format(POINT).replace(", ", "\n"), CONTROLLER_STATE))
    types, none = store.types, np.empty(0)
    stamp = types["builtin_interfaces/msg/Time"](100, 7)
    header = types["std_msgs/msg/Header"](*[9] * ros1, stamp, "base")
    duration = types["builtin_interfaces/msg/Duration"](0, 0)
    points = [
        types[POINT](np.array(x, float), none, none, none, duration) for x in (positions, [5])
    ]
    message = types[CONTROLLER_STATE](header, names, *points, 1.0)
    if ros1:
        return bytes(store.serialize_ros1(message, CONTROLLER_STATE))
    return bytes(store.serialize_cdr(message, CONTROLLER_STATE, little_endian=little_endian))


@pytest.mark.parametrize("form", [{}, {"little_endian": False}, {"ros1": True}])
@pytest.mark.parametrize("names", [["a", "élbow"], ["a", "b"]])
def test_the_reference_is_read_in_any_encoding(form, names):
    message = read_controller_state(serialized(names, [0.5, -2], **form), "ros1" in form)
    setpoint = to_setpoint(message, 3)
    assert (setpoint.stamp_ns, setpoint.names) == (100 * 10**9 + 7, tuple(names))
    assert setpoint.positions.tolist() == [[0.5, -2]]


def test_a_controller_without_a_target_gives_no_point():
    message = read_controller_state(serialized(["a"], []), False)
    assert to_setpoint(message, 3).positions.shape == (0, 1)


WHOLE = serialized(["a", "b"], [1, 2])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(damaged(WHOLE, 4), st.booleans())
def test_damage_gives_a_setpoint_or_a_clear_error(data, is_ros1):
    try:
        setpoint = to_setpoint(read_controller_state(data, is_ros1), 3)
    except SelfsenseError:
        return
    assert setpoint.positions.shape == (len(setpoint.times_s), len(setpoint.names))


def test_a_bag_gives_its_controllers_state_as_setpoints(tmp_path):
    messages = list(as_messages(record(wander(0), 0.2)))
    messages.append(("/arm/controller_state", (CONTROLLER_STATE, WHOLE), messages[-1][2] + 1))
    recording = api.Recording(save_messages(tmp_path / "bag", messages))
    *_, last = recording
    assert isinstance(last, api.Setpoint) and last.positions.tolist() == [[1, 2]]
    assert not recording.warnings()
