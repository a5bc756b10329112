"""Scores presence on a film of real people with a rendered robot laid over it, as Markdown.

The robot learns before the film's empty room. A person is where the film differs strongly from it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, cycle, islice, tee
from pathlib import Path

import click
import cv2
import numpy as np
from _real import RECORDINGS
from _tables import Table
from cells.assets import INSTALL, installed
from cells.cell import CELLS
from cells.motions import work
from cells.scripts import SCRIPTS, Script
from cells.stage import Label
from cells.takes import CellTake

from selfsense_ros import api
from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.experiments.scoring import Outcome, Scorer
from selfsense_ros.sim.robot import Truth

FILM = RECORDINGS / "people" / "one-by-one-person-detection.mp4"
FPS, EMPTY_FRAMES = 10, 45
DELAYS_S = (0, 4, 8, 12, 16)
COLUMNS = np.s_[:, 192:]
SIZE = (640, 480)
PERSON_LEVELS, SHADOW_LEVELS, MOTION_LEVELS, MOVING_PIXELS = 70, 25, 30, 320
FIGURES = {
    "AUROC": "{:.3f}",
    **dict.fromkeys(("found", "quiet", "present"), "{:.1%}"),
    "clear after": "{:.1f} s",
}
SCRIPTS["long_work"] = Script(work, 139)


def film() -> Iterator[Image]:
    video = cv2.VideoCapture(str(FILM))
    while (image := video.read()[1]) is not None:
        yield cv2.resize(image[COLUMNS], SIZE)


def empty_room() -> list[Image]:
    return list(islice(film(), EMPTY_FRAMES))


def waiting() -> Iterator[Image]:
    rooms = empty_room()
    return cycle(rooms + rooms[::-1])


def laid_over(take: CellTake, rooms: Iterator[Image]) -> Iterator[tuple]:
    """The take's samples, each frame with its room and its robot's mask."""
    for sample in api.Recording(take.bag()):
        if not isinstance(sample, api.Frame):
            yield sample, None, None
        elif (room := next(rooms, None)) is not None:
            robot = cv2.inRange(take.labels(sample.stamp_ns), int(Label.ROBOT), int(Label.ROBOT))
            yield replace(sample, image=cv2.copyTo(sample.image, robot, room.copy())), room, robot


def learned(cell: str) -> api.Model:
    builder = DatasetBuilder()
    for sample, *_ in laid_over(CellTake(cell, "babble"), waiting()):
        builder.add(sample)
    return learn_body(builder)


def trial(take: CellTake, delay_s: int) -> Iterator[tuple]:
    """The take's samples over the film, each frame with its truth."""
    empty = before = np.median(empty_room(), axis=0).astype(np.uint8)
    for sample, room, robot in laid_over(take, chain(islice(waiting(), FPS * delay_s), film())):
        if room is None:
            yield sample, None
            continue
        gain = np.median(empty[::8, ::8] / (room[::8, ::8] + 0.5), axis=(0, 1))
        room = cv2.transform(room, np.diag(gain))
        person, shadow = (_differs(room, empty, x) for x in (PERSON_LEVELS, SHADOW_LEVELS))
        moving = cv2.countNonZero(_differs(room, before, MOTION_LEVELS) & ~robot) > MOVING_PIXELS
        facts = {"visiting": cv2.countNonZero(shadow) > 8 * MOVING_PIXELS, "visitor_moving": moving}
        yield sample, Truth(sample.stamp_ns, {"body": robot, "visitor": person & ~robot}, facts)
        before = room


def _differs(first: Image, second: Image, levels: int) -> np.ndarray:
    differs = ~cv2.inRange(cv2.absdiff(first, second), (0, 0, 0), (levels,) * 3)
    return cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))


@click.command(help=__doc__)
@click.argument("cell", type=click.Choice(list(CELLS)), default="ur5e-101")
@click.option("--model", "path", type=Path, help="Keep the model here, or reuse the one that is.")
def main(cell: str, path: Path | None) -> None:
    if not (installed() and FILM.exists()):
        click.echo(f"Left out: needs `{INSTALL}` and {FILM}.")
        return
    model = api.load_model(path) if path and path.exists() else learned(cell)
    if path:
        api.save_model(model, path, force=True)
    table = Table("Film delayed by", FIGURES)
    for delay_s in DELAYS_S:
        inputs, answers = tee(trial(CellTake(cell, "long_work"), delay_s))
        results = api.BodyMonitor(model).run(sample for sample, _ in inputs)
        scorer = Scorer(np.zeros(SIZE[::-1], bool))
        for result, truth in zip(results, (truth for _, truth in answers if truth), strict=True):
            scorer.add(Outcome.of(result), truth)
        table.add(f"{delay_s} s", scorer.figures())


if __name__ == "__main__":
    main()
