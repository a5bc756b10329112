"""Memory and time of `learn` and `analyze` on a short and a long 640x480, 30 fps recording.

Both bags repeat the same JPEG frames of the simulated Nao under new stamps. The commands run as
their own processes, with default settings.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import click
from _tables import Table

from selfsense_ros.core.streams.clock import to_ns
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.messages import compressed_image_message, header_message
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings

LAP_S = 60
COLUMNS = {"time": "{:.0f} s", "times the short one": "{:.1f}", "memory": "{:.0f} MB"}
SCENE = SceneSettings(width=640, height=480, fps=30, visitors=0.1)


def write_bags(paths, lap_s):
    """`paths` gives each bag's number of laps. Laps are a second apart, like episodes."""
    lap = []
    for sample in record(open_scene("nao", 0, SCENE), lap_s):
        if isinstance(sample, Frame):
            lap.append((sample.stamp_ns, compressed_image_message(bag_message, sample.image, None)))
        elif isinstance(sample, Sample):
            lap.append((sample.received_ns, sample))
    for path, laps in paths.items():
        with BagWriter(path) as bag:
            for shift_ns in (number * to_ns(lap_s + 1) for number in range(laps)):
                for time_ns, item in lap:
                    time_ns += shift_ns
                    if isinstance(item, Sample):
                        stamp_ns = item.stamp_ns and item.stamp_ns + shift_ns
                        bag.write_sample(replace(item, stamp_ns=stamp_ns, received_ns=time_ns))
                    else:
                        item.header = header_message(bag_message, time_ns, "camera")
                        bag.write("/camera/image_raw/compressed", item, time_ns)


def measure(*arguments):
    """Seconds on the clock, seconds of processor time, and peak resident megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "selfsense_ros.cli", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"selfsense {arguments[0]} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


@click.command(help=__doc__)
@click.option("--minutes", default=30.0, show_default=True, help="The short bag has a tenth.")
@click.option("--method", default="learned", show_default=True)
def main(minutes, method):
    lap_s = min(LAP_S, 6 * minutes)
    short_laps = round(6 * minutes / lap_s)
    table, short_s = Table("Command, minutes", COLUMNS), {}
    table.targets(most={"times the short one": 11, "memory": 1500})
    with tempfile.TemporaryDirectory() as folder:
        bags = {Path(folder, "short"): short_laps, Path(folder, "long"): 10 * short_laps}
        # In a child, because a process's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_bags, bags, lap_s).result()
        for bag, laps in bags.items():
            model, results = bag.with_suffix(".model"), Path(folder, "results")
            for arguments in (
                ("learn", bag, "-o", model, "--method", method),
                ("analyze", bag, "--model", model, "-o", results),
            ):
                wall_s, processor_s, peak_mb = measure(*arguments)
                figures = {"time": wall_s, "memory": peak_mb, "processor seconds": processor_s}
                if arguments[0] in short_s:
                    figures["times the short one"] = wall_s / short_s[arguments[0]]
                short_s.setdefault(arguments[0], wall_s)
                table.add(f"`{arguments[0]}`, {laps * lap_s / 60:g}", figures)
            report_mb = (results / "report.html").stat().st_size / 1e6
            shutil.rmtree(results)
    click.echo(f"\nThe long recording's report is {report_mb:.1f} MB.")


if __name__ == "__main__":
    main()
