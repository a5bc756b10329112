"""How long a model takes from two minutes of a work cell: by the command, and live.

Run it on a quiet machine. Live, the time counts from the end of the two minutes.
"""

import tempfile
import time
from pathlib import Path

import click
from _tables import Table
from cells.assets import INSTALL, installed
from cells.takes import CellTake
from speed import COMMAND, process_s
from std_msgs.msg import String

from selfsense_ros import api
from selfsense_ros.nodes.graph import body_nodes
from support.feed import Feed
from support.live import LiveGraph

TAKE = CellTake("kinova3-103", "babble")


def live_wait_s() -> float:
    samples = list(api.Recording(TAKE.bag()))
    with (
        tempfile.TemporaryDirectory() as folder,
        LiveGraph(folder, body_nodes(), None, True) as live,
    ):
        feed, models = Feed(live, samples), live.collect(String, "model", latched=True)
        feed.wait_for_readers()
        feed.until(lambda: feed.laps, deadline_s=2 * TAKE.seconds)
        ended_s = time.monotonic()
        live.call("forward_model/learn")
        feed.until(lambda: models, "the model", deadline_s=600)
        return time.monotonic() - ended_s


@click.command(help=__doc__)
def main() -> None:
    if not installed():
        click.echo(f"Left out: needs `{INSTALL}`.")
        return
    with tempfile.TemporaryDirectory() as folder:
        command_s = process_s(*COMMAND, "learn", TAKE.bag(), "-o", Path(folder, "robot.model"))
    table = Table("Learning", {"time": "{:.0f} s", "target": "≤{:.0f} s"})
    for name, spent_s, most_s in (
        ("`selfsense learn`", command_s, 0.6 * TAKE.seconds),
        ("Live", live_wait_s(), 30),
    ):
        table.add(name, {"time": spent_s, "target": most_s}, most={"time": most_s})


if __name__ == "__main__":
    main()
