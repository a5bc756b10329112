"""The whole body's mirror test and the touch, in rooms that were not tuned on."""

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
from _tables import Table
from threadpoolctl import threadpool_limits

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.experiments.body_mirror import MirrorSession

ROBOTS = ("mirror-nao", "mirror-arms3", "mirror-arms6")
OTHERS, OTHER_S = ("stranger", "mimic", "replay", "person"), 15.0
CAMERA = {"fps": 10, "jpeg_quality": 70, "exposure_drift": 0.05, "lag_s": 0.1}
REACHABLE_M, OUT_OF_REACH_M, NEAR_M = 0.02, 0.05, 0.03
REACHABLE_PER_ROOM, OUT_OF_REACH_PER_ROOM = 5, 2
TOUCH_SEEDS = 20_000


class Rooms:
    """Each session has the next seed, and every other one a photograph for its room."""

    def __init__(self, first_seed: int, photos: list[str]) -> None:
        self._seeds, self._photos = count(first_seed), photos

    def open(self, scene: str, **settings: Any) -> MirrorSession:
        self.seed = next(self._seeds)
        photo = self._photos[self.seed // 2 % len(self._photos)] * (self.seed % 2)
        return MirrorSession(scene, self.seed, room_photo=photo, **CAMERA, **settings)


def recognition(rooms: Rooms, scene: str, trials: int, **settings: str) -> dict[str, float]:
    verdicts, times_s, overlaps = [], [], []
    for _ in range(trials):
        session = rooms.open(scene, **settings)
        result = session.until(lambda each: each.verdict != "undecided")
        verdicts.append(result.verdict)
        times_s.append(session.elapsed_s)
        if result.reflection_mask is not None:
            true, found = session.stage.truth()[0]["partner"] > 0, result.reflection_mask > 0
            overlaps.append((true & found).sum() / (true | found).sum())
    if settings.get("partner") == "twin":
        return {"twin: `twin`": verdicts.count("twin") / trials}
    return {
        "trials": trials,
        "`self`": verdicts.count("self"),
        "median time": np.median(times_s),
        "mask IoU": np.median(overlaps or 0),
    }


def print_recognition(rooms: Rooms, trials: int, others: int) -> None:
    counts = dict.fromkeys(("trials", "`self`"), "{:.0f}")
    more = {"median time": "{:.1f} s", "twin: `twin`": "{:.0%}", "mask IoU": "{:.2f}"}
    table, fewer = Table("Scene", counts | more), max(trials // 5, 1)
    table.targets(most={"median time": 10})
    for scene in ROBOTS:
        mirror = recognition(rooms, scene, trials)
        table.add(scene, mirror | recognition(rooms, scene, fewer, partner="twin"))
    for beside in ("stranger", "twin"):
        table.add(f"{beside} beside", recognition(rooms, ROBOTS[0], fewer, beside=beside))
    table.add("mirror-arm", recognition(rooms, "mirror-arm", fewer))
    verdicts = [
        other_verdict(rooms, scene, partner)
        for partner in OTHERS
        for scene in islice(cycle(ROBOTS), others // len(OTHERS))
    ]
    figures = {"trials": len(verdicts), "`self`": verdicts.count("self")}
    table.add("others", figures | {"`other`": verdicts.count("other")}, most={"`self`": 0})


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


def print_touch(rooms: Rooms, sessions: int) -> None:
    """Each room has its own learning, and several marks."""
    outcomes: dict[str, list[float | str]] = {"reachable": [], "out of reach": [], "on a twin": []}
    strays = 0
    for _ in range(sessions):
        session = rooms.open("mirror-nao")
        session.until(lambda each: each.verdict == "self")
        for kind in spots(session, np.random.default_rng(rooms.seed)):
            outcomes[kind].append(try_touch(session))
            list(session.run(3.0))
        low, high = np.transpose(list(session.robot.ranges.values()))
        strays += sum(((c.positions < low) | (c.positions > high)).any() for c in session.commands)
        session = rooms.open("mirror-nao", beside="twin")
        session.until(lambda each: each.verdict == "self")
        outcomes["on a twin"].append(try_touch(session))
    table = Table("Mark", dict.fromkeys(("trials", "within 3 cm", "farther", "refused"), "{}"))
    for kind, ends in outcomes.items():
        gaps_m = np.array([end for end in ends if isinstance(end, float)])
        figures = {
            "trials": len(ends),
            "within 3 cm": (gaps_m <= NEAR_M).sum(),
            "farther": (gaps_m > NEAR_M).sum(),
            "refused": len(ends) - len(gaps_m),
        }
        figures |= Counter(end for end in ends if isinstance(end, str))
        figures |= {"median gap": np.median(gaps_m)} if len(gaps_m) else {}
        table.add(kind, figures, most={"farther": len(ends) // 10 * (kind == "reachable")})
    click.echo(f"Commands outside the ranges: {strays}", err=True)


@click.command()
@click.option("--trials", default=100, help="Before the mirror, for each robot.")
@click.option("--others", default=504, help="With other partners, in all.")
@click.option("--touch", is_flag=True, help="Score the touch instead.")
@click.option("--touch-rooms", default=10, help=f"Each has {REACHABLE_PER_ROOM} reachable marks.")
@click.option("--first-seed", default=600_000, help="Lower seeds are for development.")
def main(trials: int, others: int, touch: bool, touch_rooms: int, first_seed: int) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    with TemporaryDirectory() as folder:
        photos = photographs.rooms(REPORT_ONLY, Path(folder))
        if touch:
            print_touch(Rooms(first_seed + TOUCH_SEEDS, photos), touch_rooms)
        else:
            print_recognition(Rooms(first_seed, photos), trials, others)


if __name__ == "__main__":
    main()
