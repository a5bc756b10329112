"""A long live run in which a node is killed or a stream is cut every minute.

The simulated Nao babbles and learns live. Where the machine allows it, /dev/shm is held to 64 MB.
"""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from _tables import Table
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.msg import Agency
from selfsense_ros.nodes.graph import remapped
from support.launches import launched_nodes
from support.live import LiveGraph, qos

SMALL_SHM = 64 << 20
CUT_S, TARGET_S, SETTLED_S, GROWTH_LIMIT_MB = 5.0, 5.0, 50.0, 20.0
DEAD_S = 2.0
"""Long enough for what was under way to arrive, so that it can't pass for a recovery."""
STREAMS = {"image": Image, "joint_states": JointState}
FPS = 10


def shrink_shared_memory():
    """Start again in a mount namespace with a /dev/shm of its own."""
    mount = f"mount -t tmpfs -o size={SMALL_SHM} shm /dev/shm"
    unshare = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0), "sh", "-c"]
    if shutil.disk_usage("/dev/shm").total <= SMALL_SHM:
        return
    if shutil.which("unshare") and not subprocess.run([*unshare, mount], check=False).returncode:
        os.execvp("unshare", [*unshare, f'{mount} && exec "$@"', "sh", *sys.orig_argv])


def start_up_cost(pid):
    running_ns, queued_ns, _ = map(int, Path(f"/proc/{pid}/schedstat").read_text().split())
    return f" (ran {running_ns / 1e9:.1f} s, waited {queued_ns / 1e9:.1f} s for a processor)"


class Soak:
    def __init__(self, live, method):
        self.live = live
        self.cut = set()
        self.known = False
        self.counts = dict.fromkeys(("verdicts", "images", "commands"), 0)
        self.shm_bytes = 0
        self.started_s = {}
        self.memory_mb = {}
        """By name and process, once it has settled."""
        for topic, message_type in STREAMS.items():
            self._relay(topic, message_type)
        self._count("images", Image, "enhanced/image")
        self._count("commands", JointTrajectory, "joint_trajectory")
        live.node.create_subscription(Agency, "agency", self._on_verdict, qos())
        for spec in launched_nodes("nao", method=method):
            if spec.name == "simulator":
                drivers = {topic: f"driver/{topic}" for topic in STREAMS}
                (spec,) = remapped([spec.having(real_time=True, fps=FPS)], drivers)
            self._start(spec)

    def fault(self, name):
        """Seconds from the restart until verdicts, images and, after the babbler, commands flow."""
        if name in STREAMS:
            self.cut.add(name)
            self.pause(CUT_S)
            assert not self.known, f"agency kept judging without {name}"
            assert any(f"/{name} is silent" in self.live.complaint(n) for n in self.live.processes)
            self.cut.clear()
        else:
            self.live.stop(name, signal.SIGKILL)
            self.pause(DEAD_S)
            self._start(self.live.specs[name])
        restarted_s = time.monotonic()
        awaited = ("verdicts", "images", *["commands"] * (name == "babbler"))
        self.counts.update(dict.fromkeys(awaited, 0))
        self.live.wait(
            lambda: all(self.counts[each] for each in awaited), name, meanwhile=self._watch_shm
        )
        return time.monotonic() - restarted_s

    def pause(self, seconds):
        end_s = time.monotonic() + seconds
        self.live.wait(lambda: time.monotonic() > end_s, deadline_s=seconds + 60)

    def weigh(self):
        for name, process in self.live.processes.items():
            if time.monotonic() - self.started_s[name] > SETTLED_S:
                self.memory_mb.setdefault((name, process.pid), []).append(self.live.usage(name)[1])

    def _watch_shm(self):
        self.shm_bytes = max(self.shm_bytes, shutil.disk_usage("/dev/shm").used)

    def _start(self, spec):
        self.live.start(spec)
        self.started_s[spec.name] = time.monotonic()

    def _relay(self, topic, message_type):
        publisher = self.live.publisher(message_type, topic, depth=10)

        def relay(data):
            if topic not in self.cut:
                publisher.publish(data)

        self.live.node.create_subscription(message_type, f"driver/{topic}", relay, 20, raw=True)

    def _count(self, name, message_type, topic):
        def count(_):
            self.counts[name] += 1

        self.live.node.create_subscription(message_type, topic, count, 5, raw=True)

    def _on_verdict(self, message):
        self.known = message.known
        self.counts["verdicts"] += message.known


@click.command(help=__doc__)
@click.option("--minutes", default=20, show_default=True, help="One fault in each.")
@click.option("--period", default=60.0, show_default=True, help="Seconds between faults.")
@click.option("--method", default="learned", show_default=True)
def main(minutes, period, method):
    shrink_shared_memory()
    recoveries_s = {}
    with tempfile.TemporaryDirectory() as folder, LiveGraph(folder, big_images=True) as live:
        soak, models = Soak(live, method), live.collect(String, "model", latched=True)
        live.wait(lambda: soak.known, "a model to be learned", deadline_s=1200)
        faults = itertools.cycle([*STREAMS, *live.processes])
        for name in itertools.islice(faults, minutes):
            end_s = time.monotonic() + period
            recoveries_s.setdefault(name, []).append(soak.fault(name))
            spent = start_up_cost(live.processes[name].pid) if name in live.processes else ""
            click.echo(f"{name}: {recoveries_s[name][-1]:.1f} s{spent}", err=True)
            soak.pause(max(end_s - time.monotonic(), 0))
            soak.weigh()
        assert len({each.data for each in models}) == 1, "the live model was not taken up again"

    columns = {"slowest recovery": "{:.1f} s", "memory": "{:.0f} MB", "growth": "{:.1f} MB"}
    table = Table("Killed or cut", columns)
    table.targets(most={"slowest recovery": TARGET_S, "growth": GROWTH_LIMIT_MB})
    for name, times_s in recoveries_s.items():
        figures = {"slowest recovery": max(times_s)}
        if lives := [mb for (node, _), mb in soak.memory_mb.items() if node == name]:
            figures["memory"] = max(map(max, lives))
            figures["growth"] = max(life[-1] - life[0] for life in lives)
        table.add(f"`{name}`", figures)
    total_mb = shutil.disk_usage("/dev/shm").total >> 20
    table.add(f"`/dev/shm`, of {total_mb} MB", {"memory": soak.shm_bytes >> 20})


if __name__ == "__main__":
    main()
