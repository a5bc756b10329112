"""One step of the learned mirror test: find the face, read it, weigh, and conclude."""

import math
from collections import deque
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np
from scipy.special import expit

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.face.expressions import Expression, differ
from selfsense_ros.core.face.learned import marks
from selfsense_ros.core.face.learned.evidence import MIRROR, TWIN, Evidence
from selfsense_ros.core.face.learned.imagination import Imagination
from selfsense_ros.core.face.learned.reader import Reader
from selfsense_ros.core.face.learned.timing import Delay, Stopwatch
from selfsense_ros.core.face.locator import locate
from selfsense_ros.core.face.pictures import Place, cut, paste
from selfsense_ros.core.face.results import SHOWN, Recognition, Verdict
from selfsense_ros.core.face.settings import MirrorTestSettings
from selfsense_ros.core.face.watcher import Glance
from selfsense_ros.core.model import Model

LEAST_TO_OBJECT, LEAST_TO_ACCEPT = 3, 4
LONGEST_PAUSE = 3
PATIENCE = 8
"""After this many expressions a motor that shows nothing, as if broken, is not waited for."""
SIDE_NEEDED = math.log(200)
OPPOSED = -7.0
SURPRISE = -5.0
"""A loss that one misread motor can't cause. It withdraws a verdict at once."""
FOLLOWING, COPYING = 0.75, 0.62
"""Correlations above which a delay counts, and is named of a known stranger."""
MOST_READ = 18
CANDIDATES = 8


class LearnedJudge:
    _verdict: Verdict
    _still: int
    """Expressions in a row during which nothing has moved."""

    def __init__(self, model: Model, settings: MirrorTestSettings) -> None:
        self._model, self._settings = model, settings
        self._imagine, self._read = Imagination(model.arrays), Reader(model.arrays)
        self._face_share, self._read_share = model.arrays["shares"].tolist()
        self._forget()

    def step(self, expression: Expression) -> Recognition:
        ends = expression.before, expression.after
        imagined = [self._imagine(glance.pose) for glance in ends]
        sighting = locate([glance.image for glance in ends], imagined, self._face_share)
        change = expression.after.pose - expression.before.pose
        if sighting.anything_moved or differ(expression.glances[0], expression.before):
            self._weigh(expression, change, sighting.place.scaled(self._read_share))
        elif self._evidence.is_telling(change):
            self._still += 1
            # A stranger may pause, but a mirror never does.
            if self._verdict in ("self", "twin") or self._still >= LONGEST_PAUSE:
                self._forget()

        self._verdict, reason = self._conclude()
        seen = cut(expression.after.image, sighting.place, SHOWN)
        face = cv2.resize(imagined[1], SHOWN)
        result = Recognition(
            self._verdict,
            self._p_self(),
            reason,
            seen=seen,
            imagined=np.ascontiguousarray(face[..., :3]),
            figures={"evidence": self._evidence.stakes.max(), "delay_s": self._delay.seconds},
        )
        if (
            self._verdict == "other"
            or not sighting.anything_moved
            or self._evidence.gains[MIRROR] < -1
        ):
            return result
        found = marks.find_marks(seen, face)
        self._marked.append(bool(found.any()))
        return self._with_marks(result, found, sighting.place, expression.after)

    def next_pose(self, pose: Array, rng: np.random.Generator) -> Array:
        """The most telling of a few random poses: it can't be foreseen, and hides no motor."""
        poses = np.vstack([pose, rng.uniform(-0.95, 0.95, (CANDIDATES, len(pose)))])
        faces = [np.ascontiguousarray(self._imagine(pose)[..., :3]) for pose in poses]
        middle = (len(faces[0]) - 1) / 2
        place = Place(middle, middle, len(faces[0]) * self._read_share)
        readings = np.array([self._read(face, place)[MIRROR] for face in faces])
        evidence = self._evidence
        wanted = evidence.unconfirmed | evidence.sideways & (abs(evidence.side) < SIDE_NEEDED)
        return poses[1 + np.argmax(evidence.clarity(readings[1:] - readings[0]) @ (1 + 2 * wanted))]

    def _forget(self) -> None:
        arrays = self._model.arrays
        self._evidence = Evidence(arrays, self._settings.error_rate)
        weights = arrays["reading_slope"] / (np.square(arrays["reading_noise"]) + 0.04)
        self._stopwatch = Stopwatch(arrays["responses_s"], weights)
        self._delay = Delay(0.0, 0.0)
        self._verdict = "undecided"
        self._count = self._still = 0
        self._marked: deque[bool] = deque(maxlen=3)

    def _weigh(self, expression: Expression, change: Array, place: Place) -> None:
        glances = expression.glances[:: -math.ceil(len(expression.glances) / MOST_READ)][::-1]
        readings = np.stack([self._read(glance.image, place) for glance in glances])
        self._evidence.add(change, readings[-1] - self._read(expression.before.image, place))
        self._delay = self._stopwatch.step(
            expression, np.array([g.time_s for g in glances]), readings
        )
        self._count, self._still = self._count + 1, 0

    def _conclude(self) -> tuple[Verdict, str]:
        if not self._count:
            return "undecided", "Nothing in the picture moves when I do."
        if self._count >= LEAST_TO_OBJECT and (objection := self._objection()):
            return "other", objection
        if self._count < LEAST_TO_ACCEPT:
            return "undecided", "Something moves; I need more expressions."
        evidence = self._evidence
        if evidence.gains[evidence.view] < SURPRISE:
            return "undecided", "Its last expression was not mine."
        # A verdict is harder to reach than to keep, so that one misreading does not flicker it.
        keep = 0.5 if self._verdict in ("self", "twin") else 1.0
        enough = evidence.stakes[evidence.view] >= keep * evidence.needed
        opposed = evidence.motors[evidence.view].min() < OPPOSED
        if not enough or opposed or self._delay.correlation < FOLLOWING:
            return "undecided", "The evidence is not yet enough either way."
        if keep == 1 and self._count < PATIENCE and evidence.unconfirmed.any():
            return (
                "undecided",
                f"I have yet to see it follow my {self._names(evidence.unconfirmed)}.",
            )
        if not evidence.sideways.any():
            return "self", (
                "It moves as I do, when I do. No motor of mine moves sideways, "
                "so I can't tell a mirror from a twin with the same commands."
            )
        sideways = self._names(evidence.sideways)
        if evidence.view == MIRROR and evidence.side >= keep * SIDE_NEEDED:
            return "self", f"It moves as I do, when I do, and mirrors my {sideways}."
        if evidence.view == TWIN and evidence.side <= -keep * SIDE_NEEDED:
            return "twin", f"It moves as I do, but unlike a mirror it reverses my {sideways}."
        return "undecided", f"It is me or my twin; a sideways move of my {sideways} would tell."

    def _objection(self) -> str | None:
        evidence, delay = self._evidence, self._delay
        # A copy that is far out of step is located less well, and so read less well.
        copies = delay.correlation >= (COPYING if self._verdict == "other" else FOLLOWING)
        if copies and abs(delay.seconds) > self._settings.latest_s + 1e-6:
            when = "later" if delay.seconds > 0 else "earlier"
            return (
                f"It copies me with a delay: {abs(delay.seconds):.2f} s {when} than my mirror did."
            )
        opposed = evidence.motors < OPPOSED
        lost = 0.0 if self._verdict == "other" else -evidence.needed
        if ((evidence.stakes <= lost) | opposed.any(axis=1)).all():
            if delay.correlation >= FOLLOWING and opposed[evidence.view].any():
                return f"It goes the other way from my {self._names(opposed[evidence.view])}."
            return "Its movements do not follow mine."
        return None

    def _p_self(self) -> float:
        """From even odds, except that a face that has not moved starts from none."""
        evidence = self._evidence
        if not self._count:
            return 0.0
        if not evidence.sideways.any():
            chance = expit(evidence.stakes.max())
        else:
            chance = expit(evidence.stakes[MIRROR]) * expit(evidence.side)
        return float(min(chance, self._settings.error_rate) if self._verdict == "other" else chance)

    def _with_marks(
        self, result: Recognition, found: Mask, place: Place, glance: Glance
    ) -> Recognition:
        """A mark counts once the face is known to be mine, and has shown in two expressions."""
        if result.verdict != "self" or not self._marked[-1] or sum(self._marked) < 2:
            return result
        mask = cv2.resize(paste(found, place, glance.image.shape), glance.size)
        return replace(
            result,
            seen_mark=found,
            mark_mask=cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY)[1],
            reason=f"{result.reason} There is a mark on my face.",
        )

    def _names(self, motors: Array) -> str:
        return " and ".join(compress(self._model.joint_names, motors))


open_judge = LearnedJudge
