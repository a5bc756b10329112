"""A 640x480 frame's time in the work cells, with every output drawn, over that of MOG2."""

from pathlib import Path

import click
from _tables import Table
from cells.assets import INSTALL, installed
from cells.cell import REPORT
from cells.takes import CellTake
from speed import frame_costs_s
from work_cells import FOLDER, Bench

from selfsense_ros import api


@click.command(help=__doc__)
@click.option("--models", type=FOLDER, help="Keep models here, and reuse those that are here.")
def main(models: Path | None) -> None:
    if not installed():
        click.echo(f"Left out: needs `{INSTALL}`.")
        return
    table = Table("Cell", {"frame": "{:.1f} ms", "over MOG2": "{:.2f}"})
    for cell in REPORT:
        model = Bench(models, None).learn(CellTake(cell.name, "babble")).model
        ours_s, mog2_s = frame_costs_s(
            model, list(api.Recording(CellTake(cell.name, "work").bag()))
        )
        figures = {"frame": 1000 * ours_s, "over MOG2": ours_s / mog2_s}
        table.add(cell.name, figures, most={"over MOG2": 1 if cell.head else 0.5})


if __name__ == "__main__":
    main()
