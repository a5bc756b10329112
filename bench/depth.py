"""Cuts the robot out of the work cells' depth, and times the node beside the live graph."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from _tables import Figures, Table
from cells.assets import INSTALL, installed
from cells.cell import CELLS, REPORT, TUNING
from cells.depth_camera import capture
from cells.near_hand import NEAR_HAND
from cells.scripts import perform
from cells.stage import Label
from cells.takes import CellTake
from sensor_msgs.msg import Image, PointCloud2
from work_cells import FOLDER, Bench

from selfsense_ros import api
from selfsense_ros.core.body.trust import mask_doubt
from selfsense_ros.core.depth.depth_filter import DepthFilter
from selfsense_ros.core.depth.pairing import ColourFrame, DepthFrame, Masks
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io.depth_messages import to_depth_frame
from selfsense_ros.io.messages import header_message, live_message
from selfsense_ros.nodes.graph import DEPTH_FILTER
from support.depth_scenes import depth_message
from support.feed import Feed
from support.live import LiveGraph, qos
from support.live_models import start_body

FPS, LAP_FRAMES, TIMED_S = 30, 120, 12
FORMS = {"depth": (Image, "16UC1"), "points": (PointCloud2, "cloud")}
LEAST = {"robot removed": 0.995, "cube kept": 0.9, "hand kept": 0.9, "room kept": 0.995}
PACE = {"sent": "{:.1f} Hz", "published": "{:.1%}", "share of a core": "{:.0%}"}


def accuracy(model: api.Model, cell: str) -> Figures:
    """Pooled over every fifth frame of the cell's work, without and with a hand near."""
    rng, frames, filtered = np.random.default_rng(0), 0, 0
    pixels, masked, removed = np.zeros((3, len(Label)))
    for take in (CellTake(cell, "work"), CellTake(cell, NEAR_HAND)):
        results = api.BodyMonitor(model).run(api.Recording(take.bag()))
        depth_filter = DepthFilter()
        for still in take.stills():
            result = next(each for each in results if each.frame.number == still["number"])
            depth, labels = capture(still["depth"], still["labels"], rng)
            doubt = mask_doubt(result.agency)
            masks = Masks(result.self_mask, result.held_mask, result.presence_mask)
            depth_filter.add(
                ColourFrame(result.frame.stamp_ns, "", None if doubt else masks, doubt)
            )
            depth_filter.add(DepthFrame(result.frame.stamp_ns, "", depth))
            frames += 1
            for _, robot in depth_filter.take_ready():
                filtered += 1
                for counts, chosen in ((pixels, 1), (masked, masks.body), (removed, robot)):
                    counts += np.bincount(labels[(depth > 0) & (chosen > 0)], minlength=len(Label))
    gone = removed / pixels
    return {
        "robot in the mask": masked[Label.ROBOT] / pixels[Label.ROBOT],
        "robot removed": gone[Label.ROBOT],
        "cube kept": 1 - gone[Label.LOAD],
        "hand kept": 1 - gone[Label.VISITOR],
        "room kept": 1 - gone[Label.SCENE],
        "published": filtered / frames,
    }


class DepthFeed(Feed):
    """Sends a depth frame with each colour frame."""

    def __init__(self, live: LiveGraph, samples: list[Sample], depths: list, topic: str) -> None:
        super().__init__(live, samples)
        kind, form = FORMS[topic]
        self._publisher = live.publisher(kind, topic, depth=5)
        self._message = depth_message(depths[0] / 1000, 1, form, make=live_message)
        self._values = to_depth_frame(self._message, 0).depth
        self._depths = [each / np.float32(1000) if form == "cloud" else each for each in depths]
        self.frames = 0

    def send(self, sample: Sample) -> float:
        sent_s = super().send(sample)
        if isinstance(sample, Frame):
            self._values[:] = self._depths[self.frames % len(self._depths)]
            self._message.header = header_message(live_message, sample.stamp_ns, "camera")
            self._publisher.publish(self._message)
            self.frames += 1
        return sent_s


def pace(model: api.Model, cell: str) -> Iterator[tuple[str, Figures]]:
    robot, rng = perform(CELLS[cell], "work"), np.random.default_rng(0)
    robot.settings = robot.settings.model_copy(update={"fps": FPS})
    samples, depths = [], []
    for _ in range(LAP_FRAMES):
        *sampled, truth = robot.advance()
        samples += sampled
        depths.append(capture(robot.stage.depth(), truth.pictures["labels"], rng)[0])
    for topic in FORMS:
        yield topic, timed(model, samples, depths, topic)


def timed(model: api.Model, samples: list[Sample], depths: list, topic: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder, LiveGraph(folder, big_images=True) as live:
        arrivals: list[None] = []
        output = FORMS[topic][0], f"{topic}/filtered", lambda _: arrivals.append(None)
        live.node.create_subscription(*output, qos(depth=5), raw=True)
        feed = DepthFeed(live, samples, depths, topic)
        live.start(DEPTH_FILTER)
        start_body(live, model)
        feed.until(lambda: len(arrivals) > FPS, "the warm-up")

        def counters() -> np.ndarray:
            used_s = {name: live.usage(name)[0] for name in live.processes}
            own_s = used_s.pop(DEPTH_FILTER.name)
            return np.array((len(arrivals), feed.frames, own_s, sum(used_s.values())))

        before, end_s = counters(), time.monotonic() + TIMED_S
        feed.until(lambda: time.monotonic() > end_s)
        published, sent, own_s, others_s = counters() - before
    return {
        "sent": sent / TIMED_S,
        "published": published / sent,
        "share of a core": own_s / TIMED_S,
        "other nodes' share": others_s / TIMED_S,
    }


@click.command(help=__doc__)
@click.argument("cells", nargs=-1, type=click.Choice(list(CELLS)))
@click.option("--tuning", is_flag=True, help="Without CELLS: the tuning set, not the report set.")
@click.option("--models", type=FOLDER, help="Keep models here, and reuse those that are here.")
@click.option("--only", type=click.Choice(["accuracy", "pace"]))
def main(cells: tuple[str, ...], tuning: bool, models: Path | None, only: str | None) -> None:
    if not installed():
        click.echo(f"Left out: needs `{INSTALL}`.")
        return
    cells = cells or tuple(cell.name for cell in (TUNING if tuning else REPORT))
    learned = {cell: Bench(models, None).learn(CellTake(cell, "babble")).model for cell in cells}
    if only != "pace":
        table = Table("Cell", dict.fromkeys(LEAST, "{:.2%}"))
        table.targets(LEAST)
        for cell in cells:
            table.add(cell, accuracy(learned[cell], cell))
    if only != "accuracy":
        table = Table("Topic", PACE)
        for topic, figures in pace(learned[cells[0]], cells[0]):
            table.add(topic, figures)


if __name__ == "__main__":
    main()
