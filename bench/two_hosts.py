"""AUROC of the live graph on one host, and split over two with packet loss and unequal clocks.

The hosts are network namespaces, so this needs root. The robot's side plays one simulated
recording in real time, commands included, with every stamp ahead of the workstation's clock.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import _lossy_link as lossy_link
import click
import numpy as np
from _tables import Table
from speed import learn

from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.experiments.scoring import Labeller, detection_figures
from selfsense_ros.io.messages import to_ns
from selfsense_ros.io.model_file import save_model
from selfsense_ros.msg import Agency
from selfsense_ros.nodes.environment import host_environment
from selfsense_ros.nodes.graph import NAMESPACE, body_nodes, with_parameters
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings
from support.feed import Feed
from support.live import LiveGraph

LOSS, CLOCK_OFFSET_S, TOLERANCE = 0.02, 0.3, 0.01
LESSON_S, LEAD_IN_S = 90, 4
COLUMNS = {
    **dict.fromkeys(("AUROC", "difference"), "{:.4f}"),
    **dict.fromkeys(("found", "false alarms", "judged"), "{:.1%}"),
    "median delay": "{:.0f} ms",
}


def prepare(folder, scene, seed, seconds, method, width):
    """Writes the model and the recording, and returns each frame's label."""
    size = {"width": width, "height": width * 3 // 4}
    lesson = record(open_scene(scene, seed, SceneSettings(**size)), LESSON_S, seed)
    save_model(learn(lesson, BodyLearningSettings(method=method)), folder / "body.model")
    settings = SceneSettings(take=1, visitors=0.4, truth="all", **size)
    samples, labels, labeller = [], [], Labeller()
    for each in record(open_scene(scene, seed, settings), seconds, seed):
        if isinstance(each, Sample):
            samples.append(each)
        else:
            labels.append(labeller.label(each))
    (folder / "samples").write_bytes(pickle.dumps(samples))
    return labels


def robot(folder, split):
    """Plays the recording once, and notes the stamp that each frame was given."""
    samples = pickle.loads((folder / "samples").read_bytes())
    with LiveGraph(folder, namespace=NAMESPACE, big_images=True) as live:
        feed = Feed(live, samples, CLOCK_OFFSET_S * split, compressed=split, depth=5)
        feed.wait_for_readers()
        ready_s = time.monotonic() + LEAD_IN_S
        live.wait(lambda: time.monotonic() > ready_s)
        feed.until(lambda: feed.laps, deadline_s=3600)
    stamps_ns = [stamp_ns for kind, stamp_ns, _ in feed.sent if kind is Frame]
    (folder / "stamps").write_bytes(pickle.dumps(stamps_ns))


def workstation(folder, split):
    """Runs its share of the graph until the robot is done, and notes the verdicts."""
    nodes = body_nodes(model=str(folder / "body.model"))
    nodes = with_parameters(nodes, image_transport="compressed" if split else "raw")
    verdicts = {}

    def note(message):
        stamp_ns = to_ns(message.header.stamp)
        delay_s = time.time() - stamp_ns / 1e9 + CLOCK_OFFSET_S * split
        verdicts[stamp_ns] = (message.external_score, message.external, message.known, delay_s)

    with LiveGraph(folder, nodes, NAMESPACE) as live:
        live.node.create_subscription(Agency, "agency", note, 100)
        live.wait((folder / "stamps").exists, deadline_s=3600)
    (folder / "verdicts").write_bytes(pickle.dumps(verdicts))


def run(folder, split):
    """Each frame's score, flag, `known` and delay. A lost frame counts as not judged."""
    (folder / "stamps").unlink(missing_ok=True)
    sides = [
        subprocess.Popen(
            [
                *lossy_link.on(host) * split,
                sys.executable,
                __file__,
                "--side",
                host,
                folder,
                str(split),
            ]
        )
        for host in ("robot", "workstation")
    ]
    if sides[0].wait():
        (folder / "stamps").touch()
    if any(side.wait() for side in reversed(sides)):
        sys.exit(1)
    stamps_ns, verdicts = (pickle.loads((folder / n).read_bytes()) for n in ("stamps", "verdicts"))
    return np.transpose([verdicts.get(each, (0, 0, 0, np.nan)) for each in stamps_ns])


def play_side(host, folder, split):
    if split:
        # Within namespaces that have no way out, discovery may use the link.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
        os.environ.pop("ROS_LOCALHOST_ONLY", None)
        os.environ.update(host_environment(host))
    {"robot": robot, "workstation": workstation}[host](folder, split)


@click.command(help=__doc__)
@click.option("--scene", default="nao5", show_default=True)
@click.option("--seed", default=101, show_default=True)
@click.option("--seconds", default=90, show_default=True)
@click.option("--width", default=320, show_default=True)
@click.option("--method", default="learned", show_default=True)
@click.option("--side", type=(str, Path, bool), hidden=True)
def main(scene, seed, seconds, width, method, side):
    if side:
        play_side(*side)
        return
    if not lossy_link.can_make_hosts():
        click.echo("Left out: two hosts need root, iproute2 and /dev/net/tun.")
        return
    with tempfile.TemporaryDirectory() as name:
        labels = prepare(Path(name), scene, seed, seconds, method, width)
        results = {"One": run(Path(name), False)}
        with lossy_link.two_hosts(LOSS) as packets:
            results["Two"] = run(Path(name), True)

    table, aurocs = Table("Hosts", COLUMNS), []
    table.targets(most={"difference": TOLERANCE})
    for title, (scores, flags, known, delays_s) in results.items():
        figures = detection_figures(labels, scores, flags) | {
            "arrived": np.isfinite(delays_s).mean(),
            "judged": known.mean(),
            "median delay": 1000 * np.nanmedian(delays_s),
        }
        if aurocs:
            figures["difference"] = abs(figures["AUROC"] - aurocs[0])
        aurocs.append(figures["AUROC"])
        table.add(title, figures)
    click.echo(
        f"\nThe link lost {packets['lost']} of {packets['lost'] + packets['carried']} packets and "
        f"carried {8 * packets['bytes'] / seconds / 1e6:.1f} Mbit/s."
    )


if __name__ == "__main__":
    main()
