from collections import Counter

import pytest
from rosbags.highlevel import AnyReader

from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.io.recording import Recording
from support.commands import selfsense

SMALL = ("--seconds", 2, "--fps", 5, "--width", 96, "--height", 64)


def test_a_simulated_bag_opens_with_no_options_and_keeps_its_truth_apart(tmp_path):
    assert selfsense("simulate", "arm3", "-o", tmp_path / "bag", *SMALL) == 0
    samples = list(Recording(tmp_path / "bag"))
    counts = Counter(map(type, samples))
    assert (counts[Frame], counts[JointSample]) == (10, 100)
    assert counts[Command] > 0
    assert {s.image.shape for s in samples if isinstance(s, Frame)} == {(64, 96, 3)}
    with AnyReader([tmp_path / "bag"]) as bag:
        truth = {name: topic.msgcount for name, topic in bag.topics.items() if "truth" in name}
    pictures = [f"/truth/{name}/compressed" for name in ("body", "visitor", "ball", "behind")]
    assert truth == dict.fromkeys([*pictures, "/truth/facts"], 10)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [(("noa",), "nao5"), (("nao", "--joints", "Knee"), "HeadYaw"), (("nao", "--fps", 0), "fps")],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, capsys, arguments, hint):
    assert selfsense("simulate", "-o", tmp_path / "bag", *arguments) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert hint in line
    assert not any(tmp_path.iterdir())
