"""The mirror demo: a Nao knows its reflection, touches a mark, then meets a twin and a stranger."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from selfsense_ros.cli.demo_acts import play_act
from selfsense_ros.io.config import read_yaml
from selfsense_ros.io.resources import share_path
from selfsense_ros.nodes import graph
from selfsense_ros.nodes.composition import Composition
from selfsense_ros.report.mirror import MirrorReport


def run(folder: Path, seed: int) -> None:
    report = MirrorReport("gesture")
    with Composition(_graph(seed)) as live:
        node = live.nodes["body_mirror"]
        play_act(live, node.test, report, "Before a mirror, for the first time", {}, 11)
        play_act(live, node.test, report, "A mark is put on it", {"marked": True}, 4)
        if node.test.conclusion.marked:
            _touch(live, node, report)
        twin = {"partner": "twin", "marked": False}
        play_act(live, node.test, report, "The mirror is swapped for a twin", twin, 18)
        play_act(live, node.test, report, "Then for a stranger", {"partner": "stranger"}, 24)
    report.write(
        folder / "report.html", "A simulated Nao before a mirror", node.test.conclusion, {}
    )


def _graph(seed: int) -> graph.Graph:
    sections = read_yaml(share_path("config") / "nao_mirror.yaml")
    babbler, mirror = (sections[f"/**/{n}"]["ros__parameters"] for n in ("babbler", "body_mirror"))
    nodes = (
        graph.SIMULATOR.having(scene="mirror-nao", seed=seed, fps=10.0),
        graph.BABBLER.having(**graph.SIMULATED, **babbler, strategy="gestures", seed=seed + 1),
        graph.BODY_MIRROR.having(**mirror),
    )
    return graph.with_parameters(nodes, use_sim_time=True, silence_s=60.0)


def _touch(live: Composition, node: Any, report: MirrorReport) -> None:
    click.echo("\nIt reaches for the mark:")
    report.begin_act("It reaches for the mark")
    node.touch()
    reach, state = node.test.reach, ""
    while not reach.finished:
        live.spin_until(lambda known=state: reach.state != known)  # type: ignore[misc]
        state = reach.state
        click.echo(f"  {state:<9} {reach.reason}")
        if state in ("reaching", "touching", "returning", "failed"):
            seen = {"seen": reach.frame.image, "stamp_ns": reach.frame.stamp_ns}
            report.add(replace(node.test.conclusion, reason=reach.reason, **seen))
