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

from selfsense_ros import api
from selfsense_ros.core.body.quality import MASK_IOU

COLUMNS = {
    "whole IoU": ".3f",
    "arm IoU": ".3f",
    "can in mask": ".1%",
    "known": ".1%",
    "quiet": ".1%",
    "learning / length": ".2f",
    "own mask IoU": ".3f",
}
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
            "own mask IoU": model.quality[MASK_IOU],
        }
    )


def print_row(name: str, figures: dict[str, float], refusal: str = "") -> None:
    cells = [format(figures[key], form) if key in figures else "" for key, form in COLUMNS.items()]
    click.echo(f"| {' | '.join([name, *cells, refusal])} |")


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
    click.echo(f"| Recording | {' | '.join(COLUMNS)} | refusal |")
    click.echo(f"|---|{'--:|' * len(COLUMNS)}---|")
    clips = []
    for name in names or (TUNING if tuning else REPORT):
        is_clip = name not in ALSO_IN_DEVELOPMENT
        label = f"droid {name}" if is_clip else f"{name} (also used in development)"
        try:
            figures = measure(load_case(name, recordings), hints, sheets, models)
        except api.SelfsenseError as refusal:
            print_row(label, {}, " ".join(str(refusal).replace("|", r"\|").split()))
            continue
        print_row(label, figures)
        if is_clip:
            clips.append(figures)
    if len(clips) > 1:
        means = {
            key: float(np.mean([figures[key] for figures in clips]))
            for key in set.intersection(*map(set, clips))
        }
        print_row(f"Mean of the {len(clips)} droid clips learned", means)


if __name__ == "__main__":
    main()
