from functools import cache

import numpy as np
import pytest

from selfsense_ros import api
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.messages import to_ns
from support.bags import as_messages, body_model, brief, save_messages
from support.commands import selfsense
from support.depth_scenes import before_the_room, depth_message, missing

LATER_NS = 10_000_000


@cache
def results():
    return list(api.BodyMonitor(body_model()).run(brief()))


def analyze(folder, files, *options, **form):
    """With depth at half the camera's rate and size, stamped a little after it."""
    messages = list(as_messages(brief()))
    for result in results()[::2]:
        stamp_ns = result.frame.stamp_ns + LATER_NS
        metres = before_the_room(result.self_mask[::2, ::2])
        messages.append(("/depth", depth_message(metres, stamp_ns, **form), stamp_ns))
    bag = save_messages(folder / "bag", sorted(messages, key=lambda each: each[2]))
    return selfsense("analyze", bag, "--model", files / "nao.model", "-o", folder / "out", *options)


@pytest.mark.parametrize(("form", "topic"), [("16UC1", "depth"), ("cloud", "points")])
def test_filtered_depth_is_added_to_the_bag(tmp_path, files, capsys, form, topic):
    assert analyze(tmp_path, files, "--depth", "/depth", form=form) == 0
    assert "Withheld 1 of" in capsys.readouterr().err
    bag = Bag(tmp_path / "out/bag")
    topics = [each for each in bag.topics if each.name == f"/selfsense/{topic}/filtered"]
    for (found, _, data), result in zip(bag.records(topics), results()[2::2], strict=True):
        message = bag.message(found, data)
        assert to_ns(message.header.stamp) == result.frame.stamp_ns + LATER_NS
        assert np.mean(missing(message) != (result.self_mask[::2, ::2] > 0)) < 0.002


@pytest.mark.parametrize(
    ("topic", "frame_id", "cause"),
    [
        ("/depth", "other", "not aligned"),
        ("/absent", "camera", "no depth topic.*/depth"),
        ("/camera/image_raw", "camera", "not depth"),
    ],
)
def test_depth_that_cannot_be_filtered_is_refused(tmp_path, files, refusal, topic, frame_id, cause):
    refusal(analyze(tmp_path, files, "--depth", topic, frame_id=frame_id), cause)
    assert not (tmp_path / "out").exists()
