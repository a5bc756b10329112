"""The live graph's latency beside a bare relay's, and what each node costs.

Run it on a quiet machine. The nodes are separate processes; this one is camera, joints and viewer.
"""

import sys
import tempfile
import time
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from _tables import Table
from sensor_msgs.msg import Image
from speed import FPS, MODELS_OPTION, ROBOTS, SIZES, model_of, recording, size_name

from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io.messages import to_ns
from selfsense_ros.io.model_file import save_model
from selfsense_ros.msg import Agency, MotionGrid, Prediction, Residual
from selfsense_ros.nodes.graph import NodeSpec, body_nodes
from support.feed import Feed
from support.live import LiveGraph, qos
from support.live_models import start_body

HEADLINE = ("7 joints", (640, 480))
SMALL_AND_LARGE = (320, 240), (1280, 720)
CASES = [*((robot, HEADLINE[1]) for robot in ROBOTS), *((HEADLINE[0], x) for x in SMALL_AND_LARGE)]
LAP_S, WARM_UP_FRAMES = 10, 30
LATENCY = {"median": "{:.1f} ms", "ratio": "{:.1f}", "processed": "{:.1%}"}
COST = {"start-up": "{:.1f} s", "memory": "{:.0f} MB", "core": "{:.0%}", "at 1 kHz": "{:.0%}"}
OUTPUTS = {
    "motion_grid": (MotionGrid, "motion_grid"),
    "forward_model": (Prediction, "prediction"),
    "attenuation": (Residual, "residual"),
    "agency": (Agency, "agency"),
}


def arrivals(live, message_type, topic):
    """When each stamp arrived. The messages themselves are not kept."""
    times_s = {}

    def note(message):
        times_s.setdefault(to_ns(message.header.stamp), time.monotonic())

    live.node.create_subscription(message_type, topic, note, qos(depth=10))
    return times_s


def play(feed, outputs, laps, lag_s=0.0):
    """For each frame after the warm-up: its wait for joints, and from then to its last output."""
    feed.until(lambda: all(len(each) >= WARM_UP_FRAMES for each in outputs), "the warm-up")
    feed.sent.clear()
    end_s = time.monotonic() + laps * LAP_S
    feed.until(lambda: time.monotonic() > end_s + 0.5, deadline_s=laps * LAP_S + 10)
    joints = [(stamp_ns, sent_s) for kind, stamp_ns, sent_s in feed.sent if kind is JointSample]
    waits_s, latencies_s = [], []
    for kind, stamp_ns, sent_s in feed.sent:
        if kind is Frame and sent_s < end_s:
            ready_s = max(sent_s, joints[bisect_left(joints, (stamp_ns - lag_s * 1e9,))][1])
            waits_s.append(ready_s - sent_s)
            latencies_s.append(max(each.get(stamp_ns, np.inf) for each in outputs) - ready_s)
    return np.array(waits_s), np.array(latencies_s)


def relay_latency_s(samples):
    with tempfile.TemporaryDirectory() as folder, LiveGraph(folder, big_images=True) as live:
        script = Path(__file__).with_name("_relay.py")
        live.start(NodeSpec("relay"), command=[sys.executable, script])
        outputs = [arrivals(live, Image, "relayed")]
        return np.median(play(Feed(live, samples), outputs, 0.5, lag_s=np.inf)[1])


def graph_latency(model, samples, laps):
    """Waits for joints, latencies, and each node's share of a core and megabytes."""
    with tempfile.TemporaryDirectory() as folder, LiveGraph(folder, big_images=True) as live:
        outputs = [arrivals(live, Image, "enhanced/image"), arrivals(live, Agency, "agency")]
        feed = Feed(live, samples)
        start_body(live, model)
        before, started_s = {name: live.usage(name)[0] for name in OUTPUTS}, time.monotonic()
        waits_s, latencies_s = play(feed, outputs, laps, model.lag_s)
        span_s = time.monotonic() - started_s
        usage = {name: live.usage(name) for name in OUTPUTS}
    costs = {name: ((cpu_s - before[name]) / span_s, mb) for name, (cpu_s, mb) in usage.items()}
    return waits_s, latencies_s, costs


def start_ups_s(model, samples):
    """From starting each node, with its inputs flowing, to its first message."""
    times_s = {}
    with tempfile.TemporaryDirectory() as folder, LiveGraph(folder, big_images=True) as live:
        save_model(model, live.folder / "body.model")
        feed = Feed(live, samples)
        for spec in body_nodes(model=str(live.folder / "body.model")):
            output, started_s = live.collect(*OUTPUTS[spec.name]), time.monotonic()
            live.start(spec)
            feed.until(output.__len__, spec.name)
            times_s[spec.name] = time.monotonic() - started_s
    return times_s


def at_one_kilohertz(samples):
    joints = [each for each in samples if isinstance(each, JointSample)]
    known_ns = [each.stamp_ns for each in joints]
    stamps_ns = range(known_ns[0], known_ns[-1], 1_000_000)
    columns = np.transpose([each.positions for each in joints])
    poses = np.transpose([np.interp(stamps_ns, known_ns, column) for column in columns])
    fast = [
        replace(joints[0], stamp_ns=stamp_ns, received_ns=stamp_ns, positions=pose)
        for stamp_ns, pose in zip(stamps_ns, poses, strict=True)
    ]
    others = [each for each in samples if not isinstance(each, JointSample)]
    return sorted(fast + others, key=lambda each: each.received_ns)


def latency_figures(waits_s, latencies_s, relay_s):
    return {
        "median": 1000 * np.median(latencies_s),
        "ratio": np.median(latencies_s) / relay_s,
        "processed": np.isfinite(latencies_s).mean(),
        "95th percentile, ms": 1000 * np.percentile(latencies_s, 95, method="lower"),
        "wait for joints, ms": 1000 * waits_s.mean(),
        "relay, ms": 1000 * relay_s,
    }


@click.command(help=__doc__)
@click.option("--method", default="learned", show_default=True)
@click.option("--seed", default=101, show_default=True)
@click.option("--headline", is_flag=True, help="Only 7 joints at 640x480.")
@MODELS_OPTION
def main(method, seed, headline, models):
    latencies, nodes = Table("At 30 Hz", LATENCY), {}
    latencies.targets({"processed": 0.995}, {"ratio": 3})
    cases = [HEADLINE] if headline else CASES
    for robot in ROBOTS:
        for learning_size, sizes in SIZES.items():
            sizes = [size for size in sizes if (robot, size) in cases]
            if not sizes:
                continue
            settings = BodyLearningSettings(method=method)
            model = model_of(robot, seed, learning_size, settings, models)
            for size in sizes:
                samples = list(recording(robot, seed, LAP_S, size, take=1, fps=FPS, visitors=0.5))
                is_headline = (robot, size) == HEADLINE
                relay_s = relay_latency_s(samples)
                *timings, costs = graph_latency(model, samples, 3 if is_headline else 1)
                name = f"{size_name(size)}, {robot}"
                latencies.add(name, latency_figures(*timings, relay_s))
                if is_headline:
                    *timings, fast = graph_latency(model, at_one_kilohertz(samples), 1)
                    latencies.add(f"{name} at 1 kHz", latency_figures(*timings, relay_s))
                    for node, start_s in start_ups_s(model, samples).items():
                        share, mb = costs[node]
                        nodes[node] = start_s, mb, share, fast[node][0]
    table = Table("Node", COST)
    for node, figures in nodes.items():
        table.add(f"`{node}`", dict(zip(COST, figures, strict=True)))


if __name__ == "__main__":
    main()
