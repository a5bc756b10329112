"""Scores `export` in the work cells, and times it on a real data set beside SAM 2.1."""

import json
import os
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np
from _tables import Figures, Table
from cells.assets import INSTALL, installed
from cells.cell import CELLS, REPORT, TUNING
from cells.stage import Label
from cells.takes import CellTake
from work_cells import FOLDER, Bench

from selfsense_ros import api
from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.teacher.weights import SAM, weights_folder
from selfsense_ros.io.lerobot.data_set import DataSet
from support.commands import REPOSITORY, SELFSENSE

LEVELS, SHADOW_LEVELS = 20, 8
DATA_SET = REPOSITORY.parent / "shared/recordings/lerobot_v2"
SAM_FRAMES = 3
REGIONS = ("body and shadow", "body", "shadow", "first frame", "load")
SPEED = {"time over length": "{:.2f}", "CPU a frame": "{:.0f} ms", "memory": "{:.0f} MB"}


def distance(first: Array, second: Array) -> Array:
    return cv2.absdiff(first, second).max(axis=2)


def accuracy(model: api.Model, take: CellTake, folder: Path) -> Figures:
    """On every fifth frame. A pixel counts if one of those frames shows it bare."""
    api.export(take.bag(), model, folder)
    stills = list(take.stills())
    bodies = [still["labels"] == Label.ROBOT for still in stills]
    shaded = [distance(x["picture"], x["robot_free"]) > SHADOW_LEVELS for x in stills]
    bare = [np.uint8(~body & ~shade) for body, shade in zip(bodies, shaded, strict=True)]
    counts, uncovered, rays = np.zeros((5, 2)), None, None
    for still, body, shade in zip(stills, bodies, shaded, strict=True):
        if not np.array_equal(rays, rays := still["rays"]):
            uncovered = np.zeros_like(bare[0])
            for other, shown in zip(stills, bare, strict=True):
                homography = np.linalg.solve(rays, other["rays"])
                size = shown.shape[::-1]
                uncovered |= cv2.warpPerspective(shown, homography, size, flags=cv2.INTER_NEAREST)
        clean = cv2.imread(str(folder / f"clean/000000/{still['number']:06d}.png"))
        right = distance(clean, still["robot_free"]) <= LEVELS
        counted = (body | shade) & (uncovered > 0)
        load = still["labels"] == Label.LOAD
        regions = counted, counted & body, counted & ~body, counted & (still["number"] == 0), load
        counts += [(np.sum(right & region), region.sum()) for region in regions]
    return dict(zip(REGIONS, counts[:, 0] / counts[:, 1], strict=True))


def repeated(source: DataSet, times: int, folder: Path) -> Path:
    """A v2 data set that holds the source's first episode over and over."""
    lines = []
    for number, episode in enumerate(source.episodes[:1] * times):
        lines.append(json.dumps({"episode_index": number, "length": episode.length}))
        for name in (episode.table, *(clip.path for clip in episode.clips.values())):
            link = folder / name.replace(f"{episode.number:06d}", f"{number:06d}")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source.path / name)
    (folder / "meta").mkdir()
    (folder / "meta/episodes.jsonl").write_text("\n".join(lines))
    (folder / "meta/info.json").symlink_to(source.path / "meta/info.json")
    return folder


def timed(path: Path, model: Path, format_: str) -> tuple[str, Figures]:
    """Time and processor time over the video's length, and the largest process's megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*SELFSENSE, "export", path, "--model", model, "-o", folder, "--format", format_]
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        spent_s = time.perf_counter() - began
    assert status == 0, command
    source = DataSet(path)
    used_s, frames = usage.ru_utime + usage.ru_stime, source.duration_s * source.info.fps
    figures = spent_s / source.duration_s, 1000 * used_s / frames, usage.ru_maxrss / 1024
    return f"{len(source.episodes)}, {format_}", dict(zip(SPEED, figures, strict=True))


def sam_ms(path: Path) -> float:
    """Processor time for one click on each frame, at SAM's own size. It fills nothing in."""
    import torch
    from transformers import Sam2Model

    torch.set_num_threads(1)
    network = Sam2Model.from_pretrained(weights_folder(SAM, ""))
    frames = (each for each in api.Recording(path) if isinstance(each, api.Frame))
    times_s = []
    for frame in islice(frames, SAM_FRAMES):
        began = time.process_time()
        pixels = torch.tensor(cv2.resize(frame.image, (1024, 1024)) / np.float32(255) - 0.5)
        with torch.inference_mode():
            network(pixels.permute(2, 0, 1)[None], input_points=torch.full((1, 1, 1, 2), 512.0))
        times_s.append(time.process_time() - began)
    return 1000 * min(times_s)


def speed(models: Path, scratch: Path) -> None:
    model = models / f"{DATA_SET.name}.model"
    if not model.exists():
        subprocess.run([*SELFSENSE, "learn", DATA_SET, "-o", model], check=True)
    table = Table("Episodes, format", SPEED)
    table.targets(most={"time over length": 0.3})
    for format_ in ("lerobot", "png"):
        table.add(*timed(DATA_SET, model, format_))
    for times in (2, 20):
        path = repeated(DataSet(DATA_SET), times, scratch / f"{times} episodes")
        table.add(*timed(path, model, "lerobot"))
    table.add("SAM 2.1 tiny", {"CPU a frame": sam_ms(DATA_SET)})


@click.command(help=__doc__)
@click.argument("cells", nargs=-1, type=click.Choice(list(CELLS)))
@click.option("--tuning", is_flag=True, help="Without CELLS: the tuning set, not the report set.")
@click.option("--models", type=FOLDER, help="Keep models here, and reuse those that are here.")
@click.option("--only", type=click.Choice(["accuracy", "speed"]))
def main(cells: tuple[str, ...], tuning: bool, models: Path | None, only: str | None) -> None:
    if not (installed() and DATA_SET.exists()):
        click.echo(f"Left out: needs `{INSTALL}` and {DATA_SET}.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        # First, as a child's peak memory counts from its parent's.
        if only != "accuracy":
            speed(models or Path(scratch), Path(scratch))
        if only != "speed":
            table = Table("Cell", {REGIONS[0]: "{:.1%}"})
            table.targets({REGIONS[0]: 0.95})
            for cell in cells or [cell.name for cell in (TUNING if tuning else REPORT)]:
                model = Bench(models, None).learn(CellTake(cell, "babble")).model
                table.add(cell, accuracy(model, CellTake(cell, "work"), Path(scratch, cell)))


if __name__ == "__main__":
    main()
