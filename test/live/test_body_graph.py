"""The four body nodes as processes, with a model given."""

import signal

import numpy as np
import pytest
from sensor_msgs.msg import Image
from std_msgs.msg import Bool

from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.body.working_size import shrink
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io.body_messages import to_agency
from selfsense_ros.io.messages import to_ns
from selfsense_ros.io.model_file import save_model
from selfsense_ros.msg import Agency, Prediction
from selfsense_ros.nodes.graph import body_nodes
from support.bags import body_model, changed, paper_model, visit
from support.feed import Drivers, Feed
from support.live import LiveGraph
from support.live_models import start_body

MODELS = {"paper": paper_model, "learned": body_model}
PICTURES = {
    "self_mask": "self_mask",
    "external_mask": "external_mask",
    "held_mask": "held_mask",
    "presence_mask": "presence_mask",
    "enhanced/image": "enhanced",
}


@pytest.mark.parametrize("method", MODELS)
def test_live_nodes_give_what_analyze_gives(tmp_path, method):
    model, samples = MODELS[method](), visit()
    expected = list(BodyMonitor(model).run(samples))
    with LiveGraph(tmp_path) as live:
        verdicts = live.collect(Agency, "agency")
        pictures = {topic: live.collect(Image, topic) for topic in (*PICTURES, "enhanced/age")}
        drivers = Drivers(live)
        start_body(live, model, use_sim_time=True, silence_s=3600)
        drivers.wait_for_readers()
        clock = live.clock(readers=4)
        frames = 0
        for sample in samples:
            clock(sample.received_ns)
            drivers.send(sample)
            frames += isinstance(sample, Frame)
            live.wait(lambda sent=frames: min(map(len, pictures.values())) >= sent, "pictures")
        live.wait(lambda: to_ns(verdicts[-1].header.stamp) == expected[-1].agency.stamp_ns)

    judged = [to_agency(each) for each in verdicts if each.header.frame_id == "camera"]
    assert judged == [result.agency for result in expected]
    assert len({each.external_score for each in judged}) > len(judged) / 2
    assert method == "paper" or any(each.external for each in judged)
    for topic, field in PICTURES.items():
        for message, result in zip(pictures[topic], expected, strict=True):
            assert bytes(message.data) == getattr(result, field).tobytes(), topic
    ages = np.frombuffer(pictures["enhanced/age"][-1].data, np.float32)
    assert ages.size == expected[-1].self_mask.size
    assert ages.min() == 0 < ages.max()


def small_visit(**changes):
    small = changed(visit(), Frame, image=lambda image: shrink(image, (80, 60)))
    return changed(small, Frame, **changes)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A graph that was started back to front, with the camera already going.

    Nodes are killed here, so the camera has the profile that docs/nodes.md asks for. Its frames
    are small, so that what the dead readers hold never fills its shared memory. bench/soak.py
    kills nodes under full frames.
    """
    folder = tmp_path_factory.mktemp("body")
    save_model(body_model(), folder / "body.model")
    with LiveGraph(folder, big_images=True) as live:
        feed, verdicts = Feed(live, small_visit()), live.collect(Agency, "agency")
        for spec in reversed(body_nodes(model=str(folder / "body.model"))):
            live.start(spec)
            feed.until(lambda name=spec.name: name in live.status, spec.name)
        yield live, feed, verdicts


def judges_again(feed, verdicts):
    seen = len(verdicts)
    feed.until(lambda: sum(each.known for each in verdicts[seen:]) >= 5, "verdicts")


def cannot_judge(feed, verdicts, reason):
    verdicts.clear()
    feed.until(lambda: verdicts and reason in verdicts[-1].reason, reason)
    assert not verdicts[-1].known
    assert not verdicts[-1].external


@pytest.mark.parametrize(
    ("kind", "node", "topic", "reason"),
    [
        (Frame, "motion_grid", "image", "no frames arrive"),
        (JointSample, "forward_model", "joint_states", "stale joints"),
    ],
)
def test_a_stream_that_stops_is_named_and_nothing_is_judged(running, kind, node, topic, reason):
    live, feed, verdicts = running
    judges_again(feed, verdicts)
    feed.cut.add(kind)
    cannot_judge(feed, verdicts, reason)
    feed.until(lambda: f"/{live.namespace}/{topic} is silent" in live.complaint(node), topic)
    feed.cut.clear()
    judges_again(feed, verdicts)


def test_clear_is_true_only_while_frames_are_judged(running):
    """Comes before any node is killed, since DDS lists a killed one for 20 s more."""
    live, feed, verdicts = running
    clear = live.collect(Bool, "clear")

    def becomes(value):
        clear.clear()
        feed.until(lambda: clear and clear[-1].data is value, f"clear to be {value}")

    becomes(True)
    assert live.call("attenuation/accept_scene").success
    feed.cut.add(Frame)
    cannot_judge(feed, verdicts, "no frames arrive")
    late = live.collect(Bool, "clear")
    feed.until(lambda: len(late) >= 2, "a late subscriber to hear")
    assert not any(each.data for each in late)
    feed.cut.clear()
    becomes(True)
    spec = live.specs["agency"]
    assert live.stop("agency") == 0
    live.wait(
        lambda: not live.node.count_publishers(f"/{live.namespace}/clear") and not clear[-1].data
    )
    clear.clear()
    live.start(spec)
    live.wait(lambda: clear, "the restart")
    assert not clear[0].data


@pytest.mark.parametrize("spec", body_nodes(), ids=lambda spec: spec.name)
def test_any_node_can_be_killed_and_restarted(running, spec):
    live, feed, verdicts = running
    judges_again(feed, verdicts)
    live.stop(spec.name, signal.SIGKILL)
    live.start(spec)  # Without the `model` parameter, so the others must supply it.
    feed.until(lambda: spec.name in live.status, "the restart")
    judges_again(feed, verdicts)


def test_a_blind_camera_is_named_on_diagnostics(running):
    live, feed, verdicts = running
    dark = Feed(live, small_visit(image=np.zeros_like))
    cannot_judge(dark, verdicts, "blind")
    dark.until(lambda: "blind" in live.complaint("motion_grid"), "the warning")
    judges_again(feed, verdicts)


def test_a_controller_that_holds_still_shows_up_a_moving_arm(running):
    state_type = pytest.importorskip("control_msgs.msg").JointTrajectoryControllerState
    live, feed, _ = running
    predictions = live.collect(Prediction, "prediction")
    controller = live.publisher(state_type, "controller_state", readers=1)
    state = state_type(joint_names=body_model().joint_names)
    state.reference.positions = [0.0] * len(state.joint_names)

    def hold_still():
        state.header.stamp = live.node.get_clock().now().to_msg()
        controller.publish(state)
        return feed.step()

    live.wait(lambda: any(x.commanded == x.COMMANDED_NO for x in predictions), meanwhile=hold_still)


def test_images_without_stamps_are_judged_by_arrival(running):
    live, _, verdicts = running
    feed = Feed(live, small_visit(stamp_ns=lambda stamp: 0))
    feed.until(lambda: "stamped zero" in live.complaint("forward_model"), "the warning")
    judges_again(feed, verdicts)


def test_a_camera_of_another_shape_is_refused_by_name(running):
    live, _, verdicts = running
    cannot_judge(Feed(live, small_visit(image=lambda image: image[:45])), verdicts, "80x45")
