"""The face demo: learn in a mirror, find a mark, then meet a twin, a mimic and a stranger."""

from pathlib import Path
from typing import Any

from selfsense_ros.cli.demo_acts import play_act
from selfsense_ros.cli.progress import print_facts, progress_bars
from selfsense_ros.io.config import read_yaml
from selfsense_ros.io.resources import share_path
from selfsense_ros.nodes import graph
from selfsense_ros.nodes.composition import Composition
from selfsense_ros.report.facts import model_facts
from selfsense_ros.report.mirror import MirrorReport

BABBLING_S = 270.0
EXPRESSIONS_PER_ACT = 12
ACTS: dict[str, dict[str, Any]] = {
    "Before the mirror": {"partner": "mirror"},
    "A mark is put on its face": {"marked": True},
    "The mirror is swapped for a stranger": {"partner": "stranger", "marked": False},
    "Then for a twin with the same commands": {"partner": "twin"},
    "Then for a mimic, one expression late": {"partner": "mimic"},
}


def run(folder: Path, seed: int) -> None:
    report = MirrorReport()
    with Composition(_graph(folder / "face.model", seed)) as live:
        with progress_bars() as progress:
            model = live.learn("self_recognition", BABBLING_S, progress)
        print_facts(model_facts(model))
        test = live.nodes["self_recognition"].test
        for title, changes in ACTS.items():
            play_act(live, test, report, title, changes, EXPRESSIONS_PER_ACT)
    sections = {"Model": model_facts(model)}
    report.write(
        folder / "report.html", "Live demo on the simulated face", test.conclusion, sections
    )


def _graph(model_path: Path, seed: int) -> graph.Graph:
    servos = read_yaml(share_path("config") / "face.yaml")["/**/babbler"]["ros__parameters"]
    nodes = (
        graph.SIMULATOR.having(scene="face", seed=seed, fps=10.0),
        graph.BABBLER.having(
            strategy="expressions", autostart=True, joints_measured=False, seed=seed, **servos
        ),
        graph.SELF_RECOGNITION.having(learn_after_s=BABBLING_S, save_to=str(model_path)),
    )
    return graph.with_parameters(nodes, use_sim_time=True, silence_s=60.0)
