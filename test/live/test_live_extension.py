"""A model in use grows by what the node gathers, with its key frames labelled meanwhile."""

from pathlib import Path

from std_msgs.msg import String

from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.nodes.graph import FORWARD_MODEL
from selfsense_ros.nodes.learning.early_teacher import FIRST_S
from support.bags import babbling, body_model, paper_model
from support.feed import Feed
from support.live import LiveGraph


def node_with(model, folder, **parameters):
    save_model(model, folder / "first.model")
    paths = {"model": str(folder / "first.model"), "save_to": str(folder / "second.model")}
    return FORWARD_MODEL.having(**paths, **parameters)


def test_extend_adds_to_the_model_in_use_without_labelling_again(tmp_path):
    with LiveGraph(tmp_path, [node_with(body_model(), tmp_path, effort=0.1)]) as live:
        paths = live.collect(String, "model", latched=True)
        assert "Gathering anew" in live.call("forward_model/extend").message

        def seconds(fact):
            return float(live.facts("forward_model").get(fact, "0 s").split()[0])

        feed = Feed(live, babbling(), speed=4)
        feed.until(lambda: seconds("gathered") > FIRST_S)
        live.wait(lambda: seconds("labelled"), "key frames to be labelled", deadline_s=300)
        labelled_ns, more_s = max(stamp_ns for _, stamp_ns, _ in feed.sent), seconds("gathered") + 4
        later = Feed(live, babbling()[len(babbling()) // 2 :], offset_s=60, speed=4)
        later.until(lambda: seconds("gathered") > more_s)
        assert "Learning from" in live.call("forward_model/extend").message
        live.wait(lambda: Path(paths[-1].data).name == "second.model", "the model", deadline_s=300)

    first, second = (Dataset.stored_in(x) for x in (body_model(), load_model(paths[-1].data)))
    old, new = (set(x.frames.stamps_ns[list(x.key_frames)].tolist()) for x in (first, second))
    assert old < new and len(new - old) >= 10
    assert max(new) <= labelled_ns < second.frames.stamps_ns.max()


def test_a_model_without_frames_is_not_extended_and_missing_networks_are_named(tmp_path):
    node = node_with(paper_model(), tmp_path, networks=str(tmp_path))
    with LiveGraph(tmp_path, [node]) as live:
        assert "holds no frames" in live.call("forward_model/extend").message
        assert live.call("forward_model/learn").success
        Feed(live, babbling(), speed=4).until(
            lambda: "dinov2-small lacks" in live.complaint("forward_model"), "the advice"
        )
