"""Scores the body mask on real recordings against model-labelled references, as Markdown."""

import time
from pathlib import Path

import click
import cv2
import numpy as np
from _real import (
    ALSO_IN_DEVELOPMENT,
    RECORDINGS,
    REPORT,
    TUNING,
    Case,
    contact_sheet,
    load_case,
    score,
)
from _tables import Table

from selfsense_ros import api
from selfsense_ros.core.body.quality import MASK_IOU

COLUMNS = {
    "whole IoU": "{:.3f}",
    "arm IoU": "{:.3f}",
    "known": "{:.1%}",
    "quiet": "{:.1%}",
    "estimate": "{:.2f}",
}
ALWAYS = {"known": 0.95, "quiet": 0.97}
FOLDER = click.Path(file_okay=False, path_type=Path)


def length_s(bag: Path) -> float:
    """Without the gaps between episodes."""
    stamps = [sample.time_ns for sample in api.Recording(bag) if isinstance(sample, api.Frame)]
    return len(stamps) * float(np.median(np.diff(stamps))) / 1e9


def measure(case: Case, hints: bool, sheets: Path | None, models: Path | None) -> dict[str, float]:
    path, figures = models and models / f"{case.name}{'.hinted' * hints}.learned.model", {}
    if path and path.exists():
        model = api.load_model(path)
    else:
        started = time.perf_counter()
        model = api.learn(case.learning, hints=case.hints if hints else None)
        figures["learning / length"] = (time.perf_counter() - started) / length_s(case.learning)
        if path:
            api.save_model(model, path)

    alone = (result.agency for result in api.BodyMonitor(model).run(api.Recording(case.learning)))
    figures["quiet"] = float(np.mean([each.clear and not each.external for each in alone]))
    images, masks, known = {}, {}, []
    for result in api.BodyMonitor(model).run(api.Recording(case.test)):
        known.append(result.agency.known)
        if (stamp := result.frame.time_ns) in case.stamps:
            images[stamp], masks[stamp] = result.frame.image, result.self_mask
    if sheets:
        sheets.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(sheets / f"{case.name}.png"), contact_sheet(case, images, masks))
    return (
        score(case, masks)
        | figures
        | {
            "known": float(np.mean(known)),
            "estimate": model.quality[MASK_IOU],
        }
    )


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*REPORT, *TUNING]))
@click.option("--tuning", is_flag=True, help="Without NAMES: the tuning set, not the report set.")
@click.option("--hints", is_flag=True, help="Learn with each recording's clicks on one frame.")
@click.option("--sheets", type=FOLDER, help="Draw the outlines into this folder.")
@click.option("--models", type=FOLDER, help="Keep models here, and reuse those that are here.")
@click.option("--recordings", type=FOLDER, default=RECORDINGS, help="Holds g1, franka and droid.")
def main(
    names: tuple[str, ...],
    tuning: bool,
    hints: bool,
    sheets: Path | None,
    models: Path | None,
    recordings: Path,
) -> None:
    if not recordings.is_dir():
        click.echo(f"Left out: needs the real recordings in {recordings}.")
        return
    table = Table("Recording", {"whole IoU": COLUMNS["whole IoU"]} if hints else COLUMNS)
    chosen = names or (TUNING if tuning else REPORT)

    def add_rows(names: list[str], prefix: str, least: dict[str, float]) -> list[float]:
        table.targets({"whole IoU": 0.9} if hints else ALWAYS | least)
        whole_ious = []
        for name in names:
            try:
                figures = measure(load_case(name, recordings), hints, sheets, models)
            except api.SelfsenseError as refusal:
                table.refused(prefix + name, refusal)
            else:
                table.add(prefix + name, figures)
                whole_ious.append(figures["whole IoU"])
        return whole_ious

    if robots := [name for name in chosen if name in ALSO_IN_DEVELOPMENT]:
        add_rows(robots, "", {"arm IoU": 0.85})
    if clips := [name for name in chosen if name not in robots]:
        whole_ious = add_rows(clips, "droid/", {"whole IoU": 0.6})
        if len(whole_ious) > 1 and not hints:
            table.targets({"whole IoU": 0.8})
            table.add("Mean of those learned", {"whole IoU": np.mean(whole_ious)})


if __name__ == "__main__":
    main()
