"""The whole body's mirror test and the touch, in rooms that were not tuned on, as Markdown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count, cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import _photographs as photographs
import av
import click
import cv2
import numpy as np
from _real import RECORDINGS, REPORT_ONLY
from threadpoolctl import threadpool_limits

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.experiments.body_mirror import MirrorSession

ROBOTS = ("mirror-nao", "mirror-arms3", "mirror-arms6")
OTHERS, OTHER_S = ("stranger", "mimic", "replay", "person"), 15.0
CAMERA = {"fps": 10, "jpeg_quality": 70, "exposure_drift": 0.05, "lag_s": 0.1}
REACHABLE_M, OUT_OF_REACH_M, NEAR_M = 0.02, 0.05, 0.03
REACHABLE_PER_ROOM, OUT_OF_REACH_PER_ROOM = 5, 2


class Rooms:
    """Each session has the next seed, and every other one a photograph for its room."""

    def __init__(self, first_seed: int, photos: list[str]) -> None:
        self._seeds, self._photos = count(first_seed), photos

    def open(self, scene: str, **settings: Any) -> MirrorSession:
        self.seed = next(self._seeds)
        photo = self._photos[self.seed // 2 % len(self._photos)] * (self.seed % 2)
        return MirrorSession(scene, self.seed, room_photo=photo, **CAMERA, **settings)


def recognition_row(rooms: Rooms, scene: str, trials: int, right: str, **settings: str) -> str:
    verdicts, times_s, overlaps = Counter[str](), [], []
    for _ in range(trials):
        session = rooms.open(scene, **settings)
        result = session.until(lambda each: each.verdict != "undecided")
        verdicts[result.verdict] += 1
        times_s.append(session.elapsed_s)
        if result.reflection_mask is not None:
            true, found = session.stage.truth()[0]["partner"] > 0, result.reflection_mask > 0
            overlaps.append((true & found).sum() / (true | found).sum())
    iou = f"{np.median(overlaps):.2f}" if overlaps else ""
    title = ", ".join([f"`{scene}`", *(f"{name} {value}" for name, value in settings.items())])
    others = ", ".join(f"{number} {each}" for each, number in verdicts.items() if each != right)
    return (
        f"| {title} | {verdicts[right]}/{trials} | {others} | {np.median(times_s):.1f} s | {iou} |"
    )


def recognition_lines(rooms: Rooms, trials: int) -> Iterator[str]:
    yield "| Scene | Right | Otherwise | Median time | Mask IoU |\n|---|--:|---|--:|--:|"
    fewer = max(trials // 5, 1)
    for scene in ROBOTS:
        yield recognition_row(rooms, scene, trials, "self")
        yield recognition_row(rooms, scene, fewer, "twin", partner="twin")
    for beside in ("stranger", "twin"):
        yield recognition_row(rooms, ROBOTS[0], fewer, "self", beside=beside)
    yield recognition_row(rooms, "mirror-arm", fewer, "self")


@cache
def people() -> list[Image]:
    with av.open(RECORDINGS / "people" / "one-by-one-person-detection.mp4") as video:
        frames = video.decode(video=0)
        return [frame.to_ndarray(format="bgr24", width=320, height=240) for frame in frames]


def other_verdict(rooms: Rooms, scene: str, partner: str) -> str:
    """A person is a stretch of real video."""
    session = rooms.open(scene, partner="nobody" if partner == "person" else partner)
    if partner == "person":
        video = islice(cycle(people()), rooms.seed * 97 % len(people()), None)
        session.see = lambda frame: replace(frame, image=next(video))
    return session.until(lambda each: each.verdict == "self", OTHER_S).verdict


def other_lines(rooms: Rooms, trials: int) -> Iterator[str]:
    yield f"\n| Partner | After {OTHER_S:g} s, or at the first `self` |\n|---|---|"
    for partner in OTHERS:
        scenes = islice(cycle(ROBOTS), trials // len(OTHERS))
        verdicts = Counter(other_verdict(rooms, scene, partner) for scene in scenes)
        yield f"| {partner} | {', '.join(f'{n} {each}' for each, n in verdicts.items())} |"


def reaching_poses(session: MirrorSession) -> Array:
    """A grid over each arm's ranges, finest along its first joint."""
    names, joints = list(session.stage.limits), list(session.robot.ranges.items())
    poses = []
    for arm in (joints[: len(joints) // 2], joints[len(joints) // 2 :]):
        steps = (np.linspace(*span, n) for (_, span), n in zip(arm, (20, 3, 3), strict=False))
        for positions in product(*steps):
            poses.append(session.stage.home.copy())
            poses[-1][[names.index(name) for name, _ in arm[:3]]] = positions
    return np.array(poses)


def spots(session: MirrorSession, rng: np.random.Generator) -> Iterator[str]:
    """Moves the mark over the head and chest, and says whether a hand could get there."""
    wanted = {"reachable": REACHABLE_PER_ROOM, "out of reach": OUT_OF_REACH_PER_ROOM}
    poses = reaching_poses(session)
    while any(wanted.values()):
        session.stage.mark_spot = tuple(rng.uniform((-0.045, -0.02), (0.045, 0.21)))
        best_m = session.stage.gaps_m(poses).min()
        kind = "reachable" if best_m < REACHABLE_M else "out of reach"
        if wanted[kind] and not REACHABLE_M <= best_m < OUT_OF_REACH_M:
            wanted[kind] -= 1
            yield kind


def try_touch(session: MirrorSession) -> float | str:
    """The gap that is left, or why it does not reach."""
    session.change(marked=True)
    session.until(lambda each: each.marked, 4.0)
    try:
        gap_m = session.touch()
    except SelfsenseError as error:
        return str(error)
    finally:
        session.change(marked=False)
    return session.test.reach.reason if gap_m is None else gap_m


def touch_lines(rooms: Rooms, sessions: int) -> Iterator[str]:
    """Each room has its own learning, and several marks."""
    outcomes, gaps_m, strays = Counter[tuple[str, str]](), [], 0
    for _ in range(sessions):
        session = rooms.open("mirror-nao")
        session.until(lambda each: each.verdict == "self")
        for kind in spots(session, np.random.default_rng(rooms.seed)):
            outcome = try_touch(session)
            if isinstance(outcome, float):
                gaps_m += [outcome] * (kind == "reachable")
                outcome = "within 3 cm" if outcome <= NEAR_M else "farther"
            outcomes[kind, outcome] += 1
            list(session.run(3.0))
        low, high = np.transpose(list(session.robot.ranges.values()))
        strays += sum(((c.positions < low) | (c.positions > high)).any() for c in session.commands)
        session = rooms.open("mirror-nao", beside="twin")
        session.until(lambda each: each.verdict == "self")
        outcomes["on a twin beside", str(try_touch(session))] += 1
    yield "\n| Mark | Outcome | Trials |\n|---|---|--:|"
    yield from (f"| {kind} | {what} | {n} |" for (kind, what), n in sorted(outcomes.items()))
    yield f"\nMedian gap {np.median(gaps_m) * 100:.1f} cm. Commands outside the ranges: {strays}."


@click.command()
@click.option("--trials", default=100, help="Before the mirror, for each robot.")
@click.option("--others", default=504, help="With other partners, in all.")
@click.option("--touch-rooms", default=10, help=f"Each has {REACHABLE_PER_ROOM} reachable marks.")
@click.option("--first-seed", default=600_000, help="Lower seeds were used in development.")
def main(trials: int, others: int, touch_rooms: int, first_seed: int) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    with TemporaryDirectory() as folder:
        rooms = Rooms(first_seed, photographs.rooms(REPORT_ONLY, Path(folder)))
        for lines, number in (
            (recognition_lines, trials),
            (other_lines, others),
            (touch_lines, touch_rooms),
        ):
            for line in lines(rooms, number) if number else ():
                click.echo(line)


if __name__ == "__main__":
    main()
