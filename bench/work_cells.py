"""Learns each work cell's arm from its babbling and scores it at work, as Markdown."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
from _tables import Table
from cells.assets import INSTALL, installed
from cells.cell import CELLS, REPORT, TUNING
from cells.scores import score
from cells.scripts import SCRIPTS, take_names
from cells.takes import CellTake

from selfsense_ros import api
from selfsense_ros.core.body.quality import MASK_IOU

ALONE = {
    "whole IoU": "{:.3f}",
    "arm IoU": "{:.3f}",
    "quiet": "{:.1%}",
    "surprises": "{:.0f}",
    "load kept": "{:.0%}",
    "estimate": "{:.2f}",
}
VISITED = {
    "found": "{:.0%}",
    "present": "{:.0%}",
    "present after": "{:.1f} s",
    "clear after": "{:.1f} s",
}
VISITS = {"person_still", "follower", "follower_same_colours", "creeping_box"}
LEAST = {"whole IoU": 0.92, "quiet": 0.99, "load kept": 0.95, "found": 0.9, "present": 0.99}
MOST = {"surprises": 0, "present after": 3, "clear after": 1}
FOLDER = click.Path(file_okay=False, path_type=Path)

Rows = Iterator[tuple[str, dict[str, float]]]


@dataclass(frozen=True)
class Learned:
    name: str
    model: api.Model
    pace: float
    """Learning time over the length of the recordings."""


@dataclass(frozen=True)
class Bench:
    models: Path | None
    pictures: Path | None
    knock: float = 0.0

    def learn(self, *takes: CellTake, base: Learned | None = None) -> Learned:
        name = "+".join(take.name for take in takes)
        name = f"{base.name}.then.{name}" if base else f"{takes[0].cell}.{name}"
        path = self.models and self.models / f"{name}.model"
        if path and path.exists():
            pace = json.loads(path.with_suffix(".json").read_text())["pace"]
            return Learned(name, api.load_model(path), pace)
        bags = [take.bag() for take in takes]
        began = time.perf_counter()
        model = api.learn(*bags, base=base.model) if base else api.learn(*bags)
        pace = (time.perf_counter() - began) / sum(take.seconds for take in takes)
        if path:
            path.with_suffix(".json").write_text(json.dumps({"pace": pace}))
            api.save_model(model, path)
        return Learned(name, model, pace)

    def figures(self, learned: Learned, take: CellTake) -> dict[str, float]:
        sheet = self.pictures and self.pictures / f"{learned.name}.on.{take.name}.png"
        return score(learned.model, take, sheet, self.knock) | {
            "learning / length": learned.pace,
            "estimate": learned.model.quality[MASK_IOU],
        }

    def at_work(self, cell: str, takes: tuple[str, ...]) -> Rows:
        if chosen := [CellTake(cell, name) for name in take_names(CELLS[cell]) if name in takes]:
            learned = self.learn(CellTake(cell, "babble"))
            for take in chosen:
                yield take.name, self.figures(learned, take)

    def stations(self, cell: str) -> Rows:
        if not CELLS[cell].extended:
            return
        works = CellTake(cell, "work"), CellTake(cell, "station2_work")
        first, second = (take.learning for take in works)
        ways = {
            "added": self.learn(second, base=self.learn(first)),
            "together": self.learn(first, second),
        }
        for take in works:
            for way, learned in ways.items():
                yield f"{take.name}, {way}", self.figures(learned, take)


@click.command(help=__doc__)
@click.argument("cells", nargs=-1, type=click.Choice(list(CELLS)))
@click.option("--tuning", is_flag=True, help="Without CELLS: the tuning set, not the report set.")
@click.option(
    "--take",
    "takes",
    type=click.Choice(list(SCRIPTS)),
    multiple=True,
    default=("work",),
    help="Score on this take, in the cells that have it.",
)
@click.option("--knock", default=0.0, help="Shift the picture by this share of its width, at 5 s.")
@click.option("--stations", is_flag=True, help="Add a second station, and learn both together.")
@click.option("--models", type=FOLDER, help="Keep models here, and reuse those that are here.")
@click.option("--pictures", type=FOLDER, help="Write contact sheets of outlines here.")
@click.option("--render-only", is_flag=True, help="Record all the cells' takes and score nothing.")
def main(
    cells: tuple[str, ...],
    tuning: bool,
    takes: tuple[str, ...],
    knock: float,
    stations: bool,
    models: Path | None,
    pictures: Path | None,
    render_only: bool,
) -> None:
    if not installed():
        click.echo(f"Left out: needs `{INSTALL}`.")
        return
    cells = cells or tuple(cell.name for cell in (TUNING if tuning else REPORT))
    if render_only:
        for cell in cells:
            for name in take_names(CELLS[cell]):
                click.echo(CellTake(cell, name).bag())
        return

    for folder in filter(None, (models, pictures)):
        folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(models, pictures, knock)
    if stations:
        table = Table("Cell, take", {"whole IoU": ALONE["whole IoU"]})
    else:
        table = Table("Cell, take", VISITED if VISITS.issuperset(takes) else ALONE)
        table.targets(LEAST, MOST)
    for cell in cells:
        try:
            for take, figures in bench.stations(cell) if stations else bench.at_work(cell, takes):
                table.add(cell if take == "work" else f"{cell}, {take}", figures)
        except api.SelfsenseError as error:
            table.refused(cell, error)


if __name__ == "__main__":
    main()
