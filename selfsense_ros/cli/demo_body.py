"""The Nao demo: babble, learn, then watch while visitors come, stay and go, and it holds a box."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import click
from rclpy.parameter import Parameter

from selfsense_ros.cli.progress import print_facts, progress_bars
from selfsense_ros.core.body.agency import in_words, is_holding
from selfsense_ros.core.body.results import Agency
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.io.body_messages import to_agency
from selfsense_ros.io.images import decode_image, decode_mask
from selfsense_ros.io.messages import to_ns
from selfsense_ros.nodes import graph
from selfsense_ros.nodes.attenuation import ENHANCED, OVERLAY, SURPRISE
from selfsense_ros.nodes.composition import Composition
from selfsense_ros.nodes.topics import AGENCY, HELD_MASK, IMAGE, RESIDUAL, Topic
from selfsense_ros.report.facts import model_facts
from selfsense_ros.report.page import Report, clock
from selfsense_ros.sim.scenes import joint_ranges, open_scene

SCENE = "nao"
BABBLING_S, WATCHING_S = 60.0, 40.0
BOX_FROM_S = 26.0
VISITED_SHARE, STAY_S = 0.45, 2.5
PANELS = (IMAGE, OVERLAY, ENHANCED)
PARTS = (*PANELS, HELD_MASK, RESIDUAL, AGENCY)
SETTLED_S = 0.3


def run(folder: Path, seed: int) -> None:
    with Composition(_graph(folder / "nao.model", seed)) as live:
        with progress_bars() as progress:
            model = live.learn("forward_model", BABBLING_S, progress)
        print_facts(model_facts(model))
        click.echo(f"\nWatching for {WATCHING_S:.0f} s. Who causes the motion in the picture?")
        watch = _Watch(live)
        live.spin_until(lambda: watch.elapsed_s >= (BOX_FROM_S if watch.clear else WATCHING_S))
        click.echo(f"  {clock(watch.elapsed_s)}  (the visits end, and it is given a box)")
        changes = [Parameter("visitors", value=0.0), Parameter("carried", value=True)]
        live.nodes["simulator"].set_parameters_atomically(changes)
        live.spin_until(lambda: watch.elapsed_s >= WATCHING_S)
    chart = watch.report.write(
        folder / "report.html",
        title="Live demo on the simulated Nao",
        threshold=watch.threshold,
        sections={"Model": model_facts(model)},
    )
    click.echo(f"\n{len(chart.events)} external events; {chart.known_share:.0%} of frames judged.")


def _graph(model_path: Path, seed: int) -> graph.Graph:
    joints = {
        joint.name: {
            "low": joint.low,
            "high": joint.high,
            "max_speed": joint.max_speed,
            "max_acceleration": joint.max_acceleration,
        }
        for joint in joint_ranges(open_scene(SCENE, seed))
    }
    nodes = (
        graph.SIMULATOR.having(scene=SCENE, seed=seed, visitors=VISITED_SHARE, stay_s=STAY_S),
        graph.BABBLER.having(joints=joints, until_covered=False, seed=seed, **graph.SIMULATED),
        *graph.body_nodes(learn_after_s=BABBLING_S, save_to=str(model_path), topic_only=True),
    )
    return graph.with_parameters(nodes, use_sim_time=True)


class _Watch:
    """Joins each frame's live outputs for the report, and prints verdicts that last."""

    def __init__(self, live: Composition) -> None:
        self.report = Report(WATCHING_S)
        self.elapsed_s, self.clear = 0.0, False
        self.threshold: float | None = None
        self._start_ns = 0
        self._parts: defaultdict[int, dict[Topic, Any]] = defaultdict(dict)
        self._verdict = self._printed = ""
        self._since_s = 0.0
        for topic in PARTS:
            live.listen(topic, partial(self._take, topic))
        live.listen(SURPRISE, self._take_surprise)

    def _take_surprise(self, message: Any) -> None:
        self.report.add_surprise(self.elapsed_s, message.description)
        click.echo(f"  {clock(self.elapsed_s)}  surprise: {message.description}")

    def _take(self, topic: Topic, message: Any) -> None:
        stamp_ns = to_ns(message.header.stamp)
        self._parts[stamp_ns][topic] = message
        if len(self._parts[stamp_ns]) < len(PARTS):
            return
        parts = self._parts.pop(stamp_ns)
        self._start_ns = self._start_ns or stamp_ns
        self.elapsed_s = (stamp_ns - self._start_ns) / SECOND_NS
        self.threshold = parts[RESIDUAL].calibration.threshold
        agency = to_agency(parts[AGENCY])
        self.clear = agency.clear
        panels = [decode_image(parts[each]) for each in PANELS]
        holding = is_holding(decode_mask(parts[HELD_MASK]))
        self.report.add(self.elapsed_s, agency, panels, holding)
        self._announce(agency, holding)

    def _announce(self, agency: Agency, holding: bool) -> None:
        verdict = in_words(agency) + (f": {agency.reason}" if agency.reason else "")
        verdict += ", holding something" * (holding and verdict == "only me")
        if verdict != self._verdict:
            self._verdict, self._since_s = verdict, self.elapsed_s
        if verdict != self._printed and self.elapsed_s - self._since_s >= SETTLED_S:
            self._printed = verdict
            click.echo(f"  {clock(self._since_s)}  {verdict}")
