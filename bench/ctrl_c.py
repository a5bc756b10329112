"""How soon each node ends after Ctrl-C, while frames and joint states flow."""

import tempfile

import click
from _tables import Table

from selfsense_ros.nodes.graph import body_nodes
from support.feed import Feed
from support.live import LiveGraph, end_together
from support.puppet import record, wander

TARGET_S = 5.0


@click.command(help=__doc__)
@click.option("--tries", default=200, show_default=True, help="Each ends the four body nodes.")
def main(tries):
    endings = []
    with tempfile.TemporaryDirectory() as folder, LiveGraph(folder) as live:
        feed = Feed(live, record(wander(1), 2))
        for _ in range(tries):
            for name, (status, seconds) in end_together(live, body_nodes(), feed.step).items():
                endings.append((status, seconds))
                if status:
                    click.echo(f"{name} ended with {status}:\n{live.log(name)[-2000:]}", err=True)
    statuses, times_s = zip(*endings, strict=True)
    table = Table("After Ctrl-C", {"ended cleanly": "{:.1%}", "slowest": "{:.1f} s"})
    table.targets({"ended cleanly": 1}, {"slowest": TARGET_S})
    figures = {"ended cleanly": statuses.count(0) / len(endings), "slowest": max(times_s)}
    table.add(f"{len(endings)} nodes", figures)


if __name__ == "__main__":
    main()
