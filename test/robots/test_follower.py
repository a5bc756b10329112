import numpy as np
import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command
from selfsense_ros.robots.follower import Follower

S = 10**9
NOW = 1_800_000_000 * S


def command(name, times_s, positions, received_ns=NOW, stamp_ns=0):
    return Command(stamp_ns, received_ns, (name,), np.array(times_s), np.array(positions)[:, None])


def test_it_ramps_from_the_pose_and_falls_silent_after_the_last_point():
    follower = Follower()
    assert follower.take(NOW) == {}
    follower.follow(command("a", [1.0], [3.0]), {"a": 1.0, "b": 0.0})
    taken = [follower.take(NOW + time) for time in (0, S // 2, 2 * S, 3 * S)]
    assert taken == [{"a": 1.0}, {"a": 2.0}, {"a": 3.0}, {}]


def test_a_new_trajectory_takes_over_where_the_old_one_is():
    follower, pose = Follower(), {"a": 0.0, "b": 0.0}
    follower.follow(command("a", [2.0], [2.0]), pose)
    follower.follow(command("b", [4.0], [4.0]), pose)
    follower.follow(command("a", [1.0], [0.0], NOW + S), pose)
    assert follower.take(NOW + 3 * S // 2) == {"a": 0.5, "b": 1.5}


@pytest.mark.parametrize(
    "bad",
    [
        command("unheard", [1.0], [0.0]),
        command("a", [1.0], [np.nan]),
        command("a", [1.0, 1.0], [0.0, 1.0]),
        command("a", [], []),
        command("a", [1.0], [0.0], stamp_ns=NOW - 5 * S),
    ],
)
def test_a_bad_trajectory_moves_nothing(bad):
    follower = Follower()
    with pytest.raises(SelfsenseError):
        follower.follow(bad, {"a": 0.0})
    assert follower.take(NOW) == {}
