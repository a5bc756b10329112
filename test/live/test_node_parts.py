"""The nodes' building blocks that need no running graph."""

import array
import fcntl
import os

import numpy as np
import pytest
import rclpy
from hypothesis import given
from hypothesis import strategies as st

from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.nodes import environment, graph
from selfsense_ros.nodes.attenuation import OVERLAY, AttenuationNode
from selfsense_ros.nodes.frame_matcher import FrameMatcher
from support.live import LiveGraph

PICTURE = np.zeros((2, 2, 3), np.uint8)
STEP_NS = 33_000_000


def grid_at(stamp_ns, stamped=True):
    return MotionGrid(stamp_ns, stamp_ns, np.zeros(1), 0.0, False, stamped)


@given(st.lists(st.sets(st.integers(1, 12)), min_size=3, max_size=3), st.randoms())
def test_frames_are_matched_in_order_however_the_streams_interleave(numbers, random):
    streams = [sorted(number * STEP_NS for number in each) for each in numbers]
    complete = sorted(set.intersection(*map(set, streams)))
    matcher, matched = FrameMatcher(), []
    adders = (
        lambda stamp_ns: matcher.add_frame(Frame(stamp_ns, stamp_ns, PICTURE)),
        lambda stamp_ns: matcher.add_grid(grid_at(stamp_ns)),
        lambda stamp_ns: matcher.add_prediction(stamp_ns, stamp_ns),
    )
    while choices := [index for index, stream in enumerate(streams) if stream]:
        index = random.choice(choices)
        adders[index](streams[index].pop(0))
        matched += [
            (frame.stamp_ns, grid.stamp_ns, own) for frame, grid, own in matcher.take_ready()
        ]
    assert matched == [(stamp_ns,) * 3 for stamp_ns in complete]


def test_unstamped_frames_are_matched_by_arrival():
    matcher = FrameMatcher()
    for number in range(3):
        matcher.add_frame(Frame(0, number * STEP_NS + 2_000_000, PICTURE + number))
    matcher.add_grid(grid_at(STEP_NS, stamped=False))
    matcher.add_prediction(STEP_NS, None)
    ((frame, _, _),) = matcher.take_ready()
    assert (frame.image.max(), frame.time_ns) == (1, STEP_NS)


def test_frames_do_not_pile_up_without_predictions():
    matcher = FrameMatcher()
    for number in range(1, 1001):
        matcher.add_frame(Frame(number * STEP_NS, number * STEP_NS, PICTURE))
    assert matcher.dropped > 900


@pytest.mark.parametrize("prefix", ["fastrtps", "fastdds"])
def test_only_the_segments_of_dead_processes_are_removed(tmp_path, prefix):
    dead, alive, starting = (tmp_path / f"{prefix}_{digit * 16}" for digit in "abc")
    for segment in (dead, alive, starting):
        segment.touch()
        segment.with_name(f"{segment.name}_el").touch()
    os.utime(f"{dead}_el", (0, 0))
    os.utime(f"{alive}_el", (0, 0))
    os.utime(f"{starting}_el", (2**32, 2**32))
    with alive.with_name(f"{alive.name}_el").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        environment.remove_dead_segments(tmp_path)
    assert [each.exists() for each in (dead, alive, starting)] == [False, True, True]


@pytest.mark.parametrize("text", ["10", "true", "a: b # c", "déjà vu/'x'.model", "a\nb", "1e3", ""])
def test_text_parameters_reach_a_node_as_text(tmp_path, text):
    with LiveGraph(tmp_path) as live:
        arguments = graph.ros_arguments(graph.AGENCY.having(note=text))
        node = rclpy.create_node("reader", context=live.node.context, cli_args=arguments)
        assert node.declare_parameter("note", "unset").value == text
        node.destroy_node()


def test_images_are_drawn_only_for_subscribers(tmp_path):
    with LiveGraph(tmp_path) as live:
        node = AttenuationNode(context=live.node.context, namespace=live.namespace)
        header, drawn = OVERLAY.type().header, []

        def publish():
            node.publish_image(OVERLAY, header, lambda: drawn.append(1) or PICTURE)

        publish()
        assert not drawn
        received = live.collect(OVERLAY.type, OVERLAY.name)
        live.wait(lambda: received, "the overlay", meanwhile=publish)
        assert received[0].data == array.array("B", PICTURE.tobytes())
        node.destroy_node()
