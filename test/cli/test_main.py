import re
import subprocess
import sys

import pytest

from selfsense_ros.cli.main import COMMANDS
from support.bags import (
    body_model,
)
from support.commands import SELFSENSE, selfsense


def test_info(files, capsys):
    assert selfsense("info", files / "visit") == selfsense("info", files / "nao.model") == 0
    printed = capsys.readouterr().out
    for pattern in (
        r"/camera/image_raw/compressed +sensor_msgs/msg/CompressedImage, 150 messages, 15\.\d Hz",
        "Commands +/joint_trajectory",
        "Image size +320x240",
        f"Model +body, {body_model().method} method",
    ):
        assert re.search(pattern, printed)


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ("analyse", "No such command 'analyse'"),
        ("learn bag", "Missing option.*--output.*selfsense learn --help"),
        ("learn bag -o model --kind face --threads 0", "threads.*greater than or equal to 1"),
        ("learn bag -o model --config absent.yaml", "absent.yaml: No such file"),
        ("learn bag -o model --gan-steps 3", "--gan-steps does not apply to --kind body"),
        ("analyze bag --model absent -o out", "no model file absent"),
        ("reproduce everything", "agency.*permanence.*mirror.*peekaboo"),
    ],
)
def test_mistakes_get_one_line(tmp_path, monkeypatch, refusal, arguments, pattern):
    monkeypatch.chdir(tmp_path)
    refusal(selfsense(*arguments.split()), pattern)


def test_help_lists_every_command_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *SELFSENSE[1:], "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"  {name} " in ran.stdout for name in COMMANDS)
    assert not re.search(r"numpy|torch|cv2|rich|pydantic", ran.stderr)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name, capsys):
    assert selfsense(name, "--help") == 0
    assert f"Usage: selfsense {name}" in capsys.readouterr().out


def test_reproduce_keeps_each_run_s_figures(tmp_path, monkeypatch, capsys, refusal):
    def experiment(output, seed, progress):
        (output / "figure.png").write_text(str(seed))
        return ["the table"]

    monkeypatch.setattr("selfsense_ros.experiments.agency.reproduce", experiment)
    monkeypatch.chdir(tmp_path)
    assert selfsense("reproduce", "agency") == selfsense("reproduce", "agency", "--seed", 7) == 0
    assert "the table" in capsys.readouterr().out
    refusal(selfsense("reproduce", "agency", "-o", "reproduce-agency"), "not empty.*--force")
    figures = {each.parent.name: each.read_text() for each in tmp_path.glob("*/figure.png")}
    assert figures == {"reproduce-agency": "0", "reproduce-agency-2": "7"}
