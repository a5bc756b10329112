import numpy as np
import pytest

from selfsense_ros import api
from selfsense_ros.core.streams.samples import JointSample
from support.bag_forms import JPEG
from support.bags import (
    babbling,
    brief,
    changed,
    save,
)
from support.commands import selfsense


def test_learn_from_several_bags_with_a_file_of_settings(tmp_path, capsys):
    half = len(babbling()) // 2
    bags = (
        save(tmp_path / "b", babbling()[half:], JPEG),
        save(tmp_path / "a", babbling()[:half], JPEG),
    )
    (tmp_path / "settings.yaml").write_text("method: paper\nseed: 4\n")
    options = ["--config", tmp_path / "settings.yaml", "--seed", 5]
    names = ["--joint-names", "LElbowRoll, LElbowYaw"]
    assert selfsense("learn", *bags, "-o", tmp_path / "model", *options, *names) == 0
    model = api.load_model(tmp_path / "model")
    assert (model.method, model.settings["seed"]) == ("paper", 5)
    assert model.joint_names == ("LElbowRoll", "LElbowYaw")
    assert model.lag_s == pytest.approx(0.06, abs=0.03)
    assert "AUROC" in capsys.readouterr().out


def test_learn_checks_its_output_before_its_input(files, refusal):
    refusal(selfsense("learn", "no such bag", "-o", files / "nao.model"), "exists.*--force")


def test_a_recording_of_other_joints_does_not_extend_a_model(files, tmp_path, refusal):
    renamed = changed(babbling(), JointSample, names=lambda names: tuple(x.lower() for x in names))
    bag, model = save(tmp_path / "in", renamed, JPEG), files / "nao.model"
    refusal(selfsense("learn", bag, "--from", model, "-o", tmp_path / "out"), "lacks: LElbow")


def test_joints_played_backwards_are_unrelated(tmp_path, refusal):
    poses = [each.positions for each in babbling() if isinstance(each, JointSample)]
    samples = changed(babbling(), JointSample, positions=lambda _: poses.pop())
    bag = save(tmp_path / "in", samples, JPEG)
    refusal(selfsense("learn", bag, "-o", tmp_path / "model", "--method", "paper"), "unrelated")


@pytest.mark.parametrize(
    ("samples", "pattern"),
    [
        (brief, "too short"),
        (lambda: changed(babbling(), JointSample, positions=np.zeros_like), "never move"),
    ],
)
def test_nothing_to_learn(tmp_path, refusal, samples, pattern):
    bag = save(tmp_path / "in", samples(), JPEG)
    refusal(selfsense("learn", bag, "-o", tmp_path / "model"), pattern)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("bag", "pattern"),
    [("joints_only", "no image topic.*/joint_states"), ("wrist_camera/bag", "not in view")],
)
def test_real_recordings_that_teach_nothing(real, tmp_path, refusal, bag, pattern):
    refusal(selfsense("learn", real / bag, "-o", tmp_path / "model"), pattern)
    assert not list(tmp_path.iterdir())
