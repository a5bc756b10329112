"""Scores tracking and surprise on peekaboo trials."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import cv2
import numpy as np

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.sim.peekaboo import Event
from selfsense_ros.sim.robot import Truth

LONGEST_HIDDEN_S = 1.0
SEEN_FOR_S = 0.3
"""A pass counts once the ball has been in plain view this long, so that it has a speed."""
SEARCH_RADII = 4


@dataclass
class Pass:
    """From the last plain view of a rolling ball to the next."""

    identity: int | None
    hidden_s: float = 0.0
    drawn: list[bool] = field(default_factory=list)


class PeekabooScorer:
    def __init__(self) -> None:
        self.surprised: dict[Event, dict[int, bool]] = defaultdict(dict)
        """Whether each trial raised surprise."""
        self.drawn: list[bool] = []
        self.identity_kept: list[bool] = []
        self._pass: Pass | None = None
        self._seen_s = 0.0
        self._stamp_ns = 0
        self._last_ball_trial = -1

    def add(self, objects: Objects, enhanced: Image, truth: Truth) -> None:
        seconds, self._stamp_ns = (truth.stamp_ns - self._stamp_ns) / 1e9, truth.stamp_ns
        facts = truth.facts
        if "trial" not in facts:
            return
        trial, event, present = int(facts["trial"]), Event(int(facts["event"])), "ball_x" in facts
        surprises = objects.surprises
        if present:
            self._last_ball_trial = trial
        # Surprise before the impossible has happened would be right for the wrong reason.
        if event.impossible and (present or self._last_ball_trial != trial):
            surprises = ()
        self.surprised[event][trial] = self.surprised[event].get(trial, False) or bool(surprises)
        if present and event in (Event.ROLLS_THROUGH, Event.ROLLS_PAST_MOVING_BODY):
            self._follow(objects, enhanced, truth, seconds)
        else:
            self._pass, self._seen_s = None, 0.0

    def figures(self) -> dict[str, float]:
        trials: dict[bool, list[bool]] = {True: [], False: []}
        for event, surprised in self.surprised.items():
            trials[event.impossible] += surprised.values()
        shares = {
            "drawn in place": self.drawn,
            "identity kept": self.identity_kept,
            "surprised by impossible": trials[True],
            "surprised by possible": trials[False],
        }
        counts = {"passes": len(self.identity_kept), "trials": sum(map(len, trials.values()))}
        return {name: float(np.mean(hits)) for name, hits in shares.items() if hits} | counts

    def _follow(self, objects: Objects, enhanced: Image, truth: Truth, seconds: float) -> None:
        x, y, radius = (truth.facts[f"ball_{name}"] for name in ("x", "y", "radius"))
        ball = truth.pictures["ball"] > 0
        height, width = ball.shape
        if not (radius < x < width - radius and radius < y < height - radius and ball.any()):
            self._pass, self._seen_s = None, 0.0
            return
        covered = (truth.pictures["body"][ball] > 0).mean()
        if covered >= 0.5 and self._pass:
            self._pass.hidden_s += seconds
            self._pass.drawn.append(_drawn_in_place(enhanced, truth))
        if covered > 0:
            self._seen_s = 0.0
            return
        near = (t.identity for t in objects.tracks if math.dist((t.x, t.y), (x, y)) < radius)
        identity = next(near, None)
        if self._pass and self._pass.drawn:
            if self._pass.hidden_s <= LONGEST_HIDDEN_S + 1e-6:
                self.drawn += self._pass.drawn
                self.identity_kept.append(identity is not None and identity == self._pass.identity)
            self._pass = None
        self._seen_s += seconds
        if self._seen_s >= SEEN_FOR_S:
            self._pass = Pass(identity)


def _drawn_in_place(enhanced: Image, truth: Truth) -> bool:
    """Most of a ball's worth of its colours is in the image, centred within a radius of it."""
    x, y, radius = (truth.facts[f"ball_{name}"] for name in ("x", "y", "radius"))
    behind, ball = truth.pictures["behind"], truth.pictures["ball"] > 0
    low, high = np.percentile(behind[ball], (10, 90), axis=0) + np.array([[-20], [20]])
    lookalikes = cv2.inRange(behind, low, high).astype(bool) & ~ball
    rows, columns = np.nonzero(cv2.inRange(enhanced, low, high).astype(bool) & ~lookalikes)
    near = np.hypot(columns - x, rows - y) < SEARCH_RADII * radius
    if near.sum() < 0.6 * ball.sum():
        return False
    return math.dist((columns[near].mean(), rows[near].mean()), (x, y)) <= radius
