"""The paper's two findings, on fewer frames than `selfsense reproduce` takes."""

import cv2
import numpy as np
import pytest
from rich.console import Console

from selfsense_ros.core.progress import silent
from selfsense_ros.experiments import agency, permanence
from selfsense_ros.experiments.elbow_setup import learn_elbow

SEED = 3


@pytest.fixture(scope="module")
def model():
    return learn_elbow(SEED, silent, frames=600)


def printed(table):
    console = Console(width=120, record=True)
    console.print(table)
    return console.export_text()


def test_error_is_higher_with_a_visitor_in_all_seven_behaviours(model):
    trials = [agency.run_trial(model, SEED, number, frames=40) for number in range(7)]
    assert [trial.supports_finding for trial in trials] == [True] * 7
    assert [trial.alone.max() for trial in trials[5:]] == [0, 0]
    assert "4.60±3.70" in printed(agency.table(trials))


def test_the_ball_is_seen_more_often_in_the_enhanced_image(model, tmp_path):
    trials = [permanence.run_trial(model, SEED, 0, position, frames=80) for position in range(3)]
    real, enhanced = np.mean([trial.percentages for trial in trials], axis=0)
    assert enhanced > real
    assert "71% → 87%" in printed(permanence.table(np.full((5, 3, 2), real)))
    permanence.draw_figure(tmp_path / "figure.png", trials[0])
    assert cv2.imread(str(tmp_path / "figure.png")).std() > 20
