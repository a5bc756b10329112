"""Whole robots before a mirror: who is known, and which marks get no reach."""

import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.experiments.body_mirror import MirrorSession


def recognised(scene="mirror-nao", **settings):
    session = MirrorSession(scene, 3, fps=10, **settings)
    assert session.until(lambda each: each.verdict != "undecided").verdict == "self"
    return session


def test_another_robot_knows_itself_in_ten_seconds_and_notices_a_swap():
    session = recognised("mirror-arms3")
    assert session.elapsed_s <= 10
    session.change(partner="stranger")
    assert "self" not in [each.verdict for each in session.run(12)][3:]
    with pytest.raises(SelfsenseError, match="not known to be me"):
        session.touch()


def test_a_mark_on_a_twin_beside_the_reflection_gets_no_reach():
    session = recognised(beside="twin")
    session.change(marked=True)
    assert not any(each.marked for each in session.run(3))
    with pytest.raises(SelfsenseError, match="not on me"):
        session.touch()


def test_a_mark_where_the_shoulder_curves_away_gets_no_reach():
    session = recognised()
    session.stage.mark_spot = (0.04, 0.12)
    session.change(marked=True)
    assert session.until(lambda each: each.marked).marked
    with pytest.raises(SelfsenseError, match="curves away"):
        session.touch()


def test_a_stopped_babbler_ends_a_reach_and_a_high_mark_is_out_of_reach():
    session = recognised()
    session.stage.mark_spot = (0.0, 0.212)
    session.change(marked=True)
    assert session.until(lambda each: each.marked).marked
    session.babbler.stop(session.robot.time_ns)
    assert session.touch() is None
    assert "is the babbler started" in session.test.reach.reason
    session.babbler.start(session.robot.time_ns)
    assert session.touch() is None
    assert "out of my reach" in session.test.reach.reason
