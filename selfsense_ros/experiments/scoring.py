"""The measures that score a body method against a simulated scene's ground truth."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import SupportsInt

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.body.monitor import FrameResult
from selfsense_ros.core.body.objects.results import Objects
from selfsense_ros.sim.robot import Truth

VISIBLE_SHARE = 80 / (320 * 240)
ONSET_S, AFTERMATH_S = 0.2, 0.5
TOLERANCE_LEVELS = 40
KEPT_SHARE = 0.7
SEEN_SHARE = 0.9
FIXTURE_SHARE = 0.95
EXTERNAL, ALONE, LEFT_OUT = 1, 0, -1
NO_OBJECTS = Objects(0)
CAUSES = {
    "visiting": "visitor",
    "ball_moving": "visitor",
    "arm_pushed": "uncommanded",
    "robot_pushed": "shaken",
    "wrong_joints": "mismatch",
}
"""The facts that mean that the robot is not alone, and the right `cause` of each."""


@dataclass(frozen=True)
class Outcome:
    """What a method made of one frame."""

    image: Image
    external_score: float
    external: bool
    known: bool
    self_mask: Mask
    enhanced: Image
    objects: Objects = NO_OBJECTS
    present: bool = False
    cause: str = ""

    @classmethod
    def of(cls, result: FrameResult) -> "Outcome":
        agency = result.agency
        verdict = agency.external_score, agency.external, agency.known
        pictures = result.self_mask, result.enhanced
        return cls(
            result.frame.image, *verdict, *pictures, result.objects, agency.present, agency.cause
        )


def fixtures(learning_truths: Iterable[Truth]) -> Array:
    """The pixels that the robot all but never left while it learned, which arm IoU leaves out."""
    covered, frames = np.zeros(()), 0
    for truth in learning_truths:
        covered, frames = covered + (truth.pictures["body"] > 0), frames + 1
    return covered >= FIXTURE_SHARE * frames


def detection_figures(
    labels: Sequence[int], scores: Sequence[float], flagged: Sequence[bool]
) -> dict[str, float]:
    """AUROC, found and false alarms, each where the frames that define it exist."""
    label, score, flag = np.array(labels), np.array(scores), np.array(flagged)
    figures = {
        name: float(flag[label == kind].mean())
        for name, kind in (("found", EXTERNAL), ("false alarms", ALONE))
        if (label == kind).any()
    }
    if len(figures) == 2:
        figures["AUROC"] = roc_auc_score(label[label != LEFT_OUT], score[label != LEFT_OUT])
    return figures


class Labeller:
    """Says of each frame in turn whether it should be called external."""

    def __init__(self) -> None:
        self._began_s = math.inf
        self._ended_s = -math.inf
        self._body: Array | None = None

    def label(self, truth: Truth) -> int:
        time_s, facts, body = truth.stamp_ns / 1e9, truth.facts, truth.pictures["body"]
        moved = 0 if self._body is None else int(np.count_nonzero(body != self._body))
        self._body = body
        if not any(facts.get(cause) for cause in CAUSES):
            self._began_s = math.inf
            return ALONE if time_s - self._ended_s > AFTERMATH_S + 1e-6 else LEFT_OUT
        self._ended_s = time_s
        moving = facts.get("visitor_moving", True)
        pixels = int(np.count_nonzero(truth.pictures["visitor"])) if moving else 0
        if facts.get("arm_pushed") or facts.get("wrong_joints"):
            pixels += moved
        if pixels < VISIBLE_SHARE * body.size and not facts.get("robot_pushed"):
            return LEFT_OUT
        self._began_s = min(self._began_s, time_s)
        return EXTERNAL if time_s - self._began_s >= ONSET_S - 1e-6 else LEFT_OUT


class PresenceScorer:
    """Follows each visit from start to end, and counts identities and surprises."""

    def __init__(self) -> None:
        self._present: list[bool] = []
        self._came_s = self._left_s = math.inf
        self._noticed_s: list[float] = []
        self._cleared_s: list[float] = []
        self._identities: set[int] = set()
        self._surprises = 0
        self._noticed = False

    def add(self, outcome: Outcome, truth: Truth) -> None:
        self._identities |= {track.identity for track in outcome.objects.tracks}
        self._surprises += len(outcome.objects.surprises)
        time_s, visitor = truth.stamp_ns / 1e9, truth.pictures["visitor"]
        if (
            truth.facts.get("visiting")
            and cv2.countNonZero(visitor) >= VISIBLE_SHARE * visitor.size
        ):
            if math.isinf(self._came_s):
                self._came_s, self._noticed = time_s, False
                self._noticed_s.append(0.0)
            if not self._noticed:
                self._noticed_s[-1], self._noticed = time_s - self._came_s, outcome.present
            if time_s - self._came_s >= ONSET_S - 1e-6:
                self._present.append(outcome.present)
            self._left_s = time_s
        elif math.isfinite(self._left_s):
            if math.isfinite(self._came_s):
                self._cleared_s.append(0.0)
            self._came_s, self._cleared_s[-1] = math.inf, time_s - self._left_s
            if outcome.known and not outcome.present:
                self._left_s = math.inf

    def figures(self) -> dict[str, float]:
        figures = {"identities": len(self._identities), "surprises": float(self._surprises)}
        if self._present:
            figures |= {
                "present": float(np.mean(self._present)),
                "present after": max(self._noticed_s),
            }
        return figures | ({"clear after": max(self._cleared_s)} if self._cleared_s else {})


class Scorer:
    """Pools the figures over frames. Truth without a ball or a load gives none for that."""

    def __init__(self, fixtures: Array) -> None:
        self.labels: list[int] = []
        self._scores: list[float] = []
        self._flagged: list[bool] = []
        self._labeller = Labeller()
        self._moving = ~fixtures
        self._hits: Counter[str] = Counter()
        self._chances: Counter[str] = Counter()
        self._ball_seen: Array | None = None
        self._old_place: Array | None = None
        self._old_place_seen = False
        self._presence = PresenceScorer()

    def add(self, outcome: Outcome, truth: Truth) -> None:
        self.labels.append(self._labeller.label(truth))
        self._scores.append(outcome.external_score)
        self._flagged.append(outcome.external and outcome.known)
        self._count("unknown", not outcome.known)
        self._presence.add(outcome, truth)
        if self.labels[-1] == ALONE:
            self._count("quiet", outcome.known and not (outcome.external or outcome.present))
        elif self.labels[-1] == EXTERNAL and self._flagged[-1]:
            right = [cause for fact, cause in CAUSES.items() if truth.facts.get(fact)]
            self._count("right cause", outcome.cause in right)

        body, visitor = truth.pictures["body"] > 0, truth.pictures["visitor"] > 0
        mask = outcome.self_mask > 0
        overlap, union = mask & body, mask | body
        self._count("whole IoU", overlap.sum(), union.sum())
        self._count("arm IoU", (overlap & self._moving).sum(), (union & self._moving).sum())
        if np.count_nonzero(visitor) >= VISIBLE_SHARE * visitor.size:
            alike = _alike(outcome.enhanced, outcome.image, visitor)
            self._count("visitor kept", alike.sum(), alike.size)
        if "load" in truth.pictures and (load := truth.pictures["load"] > 0).any():
            alike = _alike(outcome.enhanced, outcome.image, load)
            self._count("load kept", alike.sum(), alike.size)
            self._count("load in mask", mask[load].sum(), alike.size)
        if "ball" in truth.pictures:
            self._score_ball(outcome.enhanced, truth, body, visitor)

    def figures(self) -> dict[str, float]:
        shares = {name: self._hits[name] / count for name, count in self._chances.items() if count}
        return (
            detection_figures(self.labels, self._scores, self._flagged)
            | shares
            | self._presence.figures()
        )

    def _count(self, name: str, hits: SupportsInt, chances: SupportsInt = 1) -> None:
        self._hits[name] += int(hits)
        self._chances[name] += int(chances)

    def _score_ball(self, enhanced: Image, truth: Truth, body: Array, visitor: Array) -> None:
        if truth.facts.get("ball_moving"):
            if self._ball_seen is not None:
                self._old_place, self._old_place_seen = self._ball_seen, False
            self._ball_seen = None
            return
        ball = truth.pictures["ball"] > 0
        disc = math.pi * truth.facts.get("ball_radius", math.inf) ** 2
        if np.count_nonzero(ball & ~body) >= SEEN_SHARE * disc:
            self._ball_seen = ball
        if self._old_place is not None:
            covered = float((body | visitor)[self._old_place].mean())
            self._old_place_seen |= covered <= 1 - SEEN_SHARE
        for name, place, seen in (
            ("ball kept", ball, self._ball_seen is not None),
            ("no ghost", self._old_place, self._old_place_seen),
        ):
            if seen and place is not None and place.any() and body[place].mean() >= 0.5:
                alike = _alike(enhanced, truth.pictures["behind"], place)
                self._count(name, alike.mean() >= KEPT_SHARE)


def _alike(first: Image, second: Image, where: Array) -> Array:
    return cv2.absdiff(first[where], second[where]).max(axis=1) <= TOLERANCE_LEVELS
